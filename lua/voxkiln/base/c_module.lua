-- The Lua C module of a heavy library, which is loaded on first use and which a build may lack.
local errors = require("voxkiln.base.errors")
local paths = require("voxkiln.base.paths")

---@param name string such as hdf5
---@return any
return function(name)
  local key = "voxkiln." .. name
  if not package.loaded[key] then
    local open, problem = package.loadlib(paths.module(name), "luaopen_voxkiln_" .. name)
    if not open then
      errors.fail("this build of Voxkiln has no %s support (%s)", name:upper(), problem)
    end
    package.loaded[key] = assert(open)()
  end
  return package.loaded[key]
end
