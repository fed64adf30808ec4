-- The folders of operations: those of VOXKILN_PATH, and one for each family. A file in one finds
-- that folder's own modules by `require "lib.NAME"`, so a folder works wherever it is copied.
local core = require("voxkiln.core")
local paths = require("voxkiln.base.paths")

local folders = {}

local HAS_MODULES = { lib = true, streamed = true, tunable = true }

---@class Folder
---@field path string
---@field family string
---@field require fun(name: string): any

-- By the `source` of each file that has run.
---@type table<string, Folder>
folders.of_source = {}

-- Runs a file with its folder's `require`, and the script's other globals.
---@param folder Folder
---@param path string
---@return any
function folders.run(folder, path)
  local globals = setmetatable({ require = folder.require }, { __index = _G, __newindex = _G })
  local chunk, problem = loadfile(path, "t", globals)
  folders.of_source["@" .. path] = folder
  return (chunk or error(problem, 0))()
end

---@param path string
---@param family string
---@return Folder
local function open(path, family)
  local folder, loaded = { path = path, family = family }, {}
  function folder.require(name)
    if not loaded[name] and HAS_MODULES[name:match("^(%a+)%.")] then
      local file = paths.join(path, name:gsub("%.", "/") .. ".lua")
      loaded[name] = core.file_info(file) and (folders.run(folder, file) or true)
    end
    return loaded[name] or require(name)
  end
  return folder
end

---@type Folder[]
local all = {}

-- Users' folders come first, so that a later release's new operation cannot displace theirs.
---@return Folder[]
function folders.all()
  if #all == 0 then
    for path in (os.getenv("VOXKILN_PATH") or ""):gmatch("[^:]+") do
      table.insert(all, open(path, "yours"))
    end
    for _, family in ipairs(assert(core.list_folder(paths.lua .. "/ops"))) do
      table.insert(all, open(paths.lua .. "/ops/" .. family, family))
    end
    table.insert(all, open(paths.lua .. "/front/ops", "interface"))
  end
  return all
end

---@param family string
---@return Folder
function folders.of_family(family)
  for _, folder in ipairs(folders.all()) do
    if folder.family == family then
      return folder
    end
  end
  error("there is no family " .. family)
end

-- The names of the Lua files in a folder, or in one of its own.
---@param folder Folder
---@param within string
---@return string[]
function folders.modules(folder, within)
  local names = {}
  for _, file in ipairs(core.list_folder(paths.join(folder.path, within)) or {}) do
    names[#names + 1] = file:match("^([%a_][%w_]*)%.lua$")
  end
  return names
end

return folders
