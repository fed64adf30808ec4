-- Finds operations by name. Each is the file NAME.lua in one of the folders of operations, and is
-- loaded when first asked for.
local class = require("voxkiln.base.class")
local errors = require("voxkiln.base.errors")
local folders = require("voxkiln.declare.folders")
local paths = require("voxkiln.base.paths")

local registry = {}
class.operations = registry

---@type table<string, Declaration>
local declared = {}

---@type table<string, Folder>?
local index

-- A user's folder may hold workflows too, which listing the operations must never run.
---@param path string
---@return boolean
local function declares_operation(path)
  return paths.contents(path):find("%.operation%f[^%w_]") ~= nil
end

-- The folder of each operation's file.
---@return table<string, Folder>
local function files()
  if not index then
    local found = {}
    for _, folder in ipairs(folders.all()) do
      for _, name in ipairs(folders.modules(folder, ".")) do
        local path = paths.join(folder.path, name .. ".lua")
        if not found[name] and (folder.family ~= "yours" or declares_operation(path)) then
          found[name] = folder
        end
      end
    end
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
  local folder = not declared[name] and files()[name]
  if folder then
    local path = paths.join(folder.path, name .. ".lua")
    folders.run(folder, path)
    if not declared[name] then
      errors.fail("%s must declare the operation %s with vox.operation", path, name)
    end
    declared[name].family = folder.family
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
