-- The module that scripts require. Every function in it is an operation, loaded on first use.
local registry = require("voxkiln.declare.registry")

require("voxkiln.base.settings").apply()

---@class Vox
---@field version string
---@field [string] function
local vox = {
  version = require("voxkiln.core").version,
  operation = require("voxkiln.declare.operation").declare,
}

return setmetatable(vox, {
  ---@param name any
  ---@return function?
  __index = function(_, name)
    local declaration = registry.find(name)
    return declaration and declaration.call
  end,
})
