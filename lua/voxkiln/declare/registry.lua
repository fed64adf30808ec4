-- Finds operations by name. Each is the file NAME.lua, in a family's folder under ops/ or in a
-- folder of VOXKILN_PATH, and is loaded when first asked for.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local paths = require("voxkiln.base.paths")

local registry = {}

---@type table<string, Declaration>
local declared = {}

---@class OperationFile
---@field path string
---@field family string

---@type table<string, OperationFile>?
local index

-- A user's folder may hold workflows too, which listing the operations must never run.
---@param path string
---@return boolean
local function declares_operation(path)
  local file <close> = io.open(path, "rb")
  return (file and file:read("a") or ""):find("%.operation%f[^%w_]") ~= nil
end

---@param files table<string, OperationFile>
---@param folder string
---@param family string
local function add_folder(files, folder, family)
  for _, file in ipairs(core.list_folder(folder) or {}) do
    local name = file:match("^([%a_][%w_]*)%.lua$")
    local path = paths.join(folder, file)
    if name and not files[name] and (family ~= "yours" or declares_operation(path)) then
      files[name] = { path = path, family = family }
    end
  end
end

-- Users' folders come first, so that a later release's new operation cannot displace theirs.
---@return table<string, OperationFile>
local function files()
  if not index then
    local found = {}
    for folder in (os.getenv("VOXKILN_PATH") or ""):gmatch("[^:]+") do
      add_folder(found, folder, "yours")
    end
    for _, family in ipairs(core.list_folder(paths.lua .. "/ops") or {}) do
      add_folder(found, paths.lua .. "/ops/" .. family, family)
    end
    add_folder(found, paths.lua .. "/front/ops", "interface")
    index = found
  end
  return index
end

---@param declaration Declaration
function registry.add(declaration)
  declared[declaration.name] = declaration
end

---@param name any
---@return Declaration?
function registry.find(name)
  local file = not declared[name] and files()[name]
  if file then
    local chunk, problem = loadfile(file.path, "t")
    if not chunk then
      error(problem, 0)
    end
    chunk()
    if not declared[name] then
      errors.fail("%s must declare the operation %s with vox.operation", file.path, name)
    end
    declared[name].family = file.family
  end
  return declared[name]
end

-- An operation's function exists only once it is loaded, so this loads nothing.
---@param f function
---@return Declaration?
function registry.of_function(f)
  for _, declaration in pairs(declared) do
    if declaration.call == f then
      return declaration
    end
  end
end

-- Loads nothing.
---@return string[]
function registry.names()
  local names = {}
  for _, source in ipairs({ files(), declared }) do
    for name in pairs(source) do
      names[name] = true
    end
  end
  return errors.sorted_keys(names)
end

-- Sorted by name. A file that fails to load is left out here, and fails when it is used.
---@return Declaration[]
function registry.all()
  local all = {}
  for _, name in ipairs(registry.names()) do
    local loads, declaration = pcall(registry.find, name)
    all[#all + 1] = loads and declaration or nil
  end
  return all
end

return registry
