-- The options that reconstruction and the extrema share.
local kit = require("voxkiln.kit")

local shared = {}

---@param others? table<string, Parameter>
---@return table<string, Parameter>
function shared.neighbourhood(others)
  others = others or {}
  others.connectivity = kit.options.connectivity
  others.mask = {
    type = "aligned",
    optional = true,
    help = "voxels where this is 0 are ignored, as are NaN voxels",
  }
  return others
end

---@param meaning string
---@return table<string, Parameter>
function shared.with_h(meaning)
  return shared.neighbourhood({ h = { type = "finite", above = 0, help = meaning } })
end

return shared
