-- The module that scripts require. Every function in it is an operation, loaded on first use.
local folders = require("voxkiln.declare.folders")
local registry = require("voxkiln.declare.registry")

require("voxkiln.base.settings").apply()
require("voxkiln.stream")

-- The manual of release 0.1 told users to copy sirt.lua and cgls.lua, which required these.
package.loaded["voxkiln.errors"] = require("voxkiln.base.errors")
for name, module in pairs({ iterate = "lib.iterative.iterate", options = "lib.options" }) do
  package.preload["voxkiln.tomography." .. name] = function()
    return folders.of_family("tomography").require(module)
  end
end

---@class Vox
---@field version string
---@field operation fun(fields: OperationFields): function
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
