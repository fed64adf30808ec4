-- A result that is many volumes or meshes has a file for each: out.stl gives out_KEY.stl.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local paths = require("voxkiln.base.paths")

local parts = {}

---@param path string
---@return string stem
---@return string extension
local function split(path)
  local stem, extension = path:match("^(.*)(%.%w+%.gz)$")
  if not stem then
    return path:match("^(.*)(%.%w+)$")
  end
  return stem, extension
end

-- The items of `result` that `extension_of` gives an ending, by the file that each goes to.
---@param result table
---@param path string
---@param extension_of fun(item: any, usual: string): string?
---@return table<string, any>
function parts.by_file(result, path, extension_of)
  local found, keys, stem, usual = {}, {}, split(path)
  for key, item in pairs(result) do
    local extension = extension_of(item, usual)
    local name = extension
      and ("%s_%s%s"):format(stem, tostring(key):gsub("[^%w_.-]", "_"), extension)
    if name and found[name] then
      errors.fail("the parts '%s' and '%s' would both be written to %s", keys[name], key, name)
    elseif name then
      found[name], keys[name] = item, key
    end
  end
  return found
end

-- Refuses to write parts among the numbered ones of an earlier run, as for slices.
---@param files table<string, any>
---@param path string
function parts.check_alone(files, path)
  local stem, extension = split(path)
  local start, stale = paths.name(stem .. "_"), {}
  for _, name in ipairs(core.list_folder(paths.folder(path)) or {}) do
    if name:sub(1, #start) == start then
      local number, ending = name:sub(#start + 1):match("^(%d+)(.*)$")
      local file = ending == extension and ("%s_%s%s"):format(stem, number, extension)
      stale[#stale + 1] = file and not files[file] and file or nil
    end
  end
  if stale[1] then
    errors.fail("cannot write %d parts beside %s%s, which would be taken for one of them; remove "
      .. "what an earlier run left, or use another name", #errors.sorted_keys(files),
      paths.sort_naturally(stale)[1], stale[2] and (" and %d more"):format(#stale - 1) or "")
  end
end

return parts
