-- A mesh in a report: pictures from opposite sides, with a colour bar if it has values.
local image = require("voxkiln.front.report.image")
local kit = require("voxkiln.kit")

local VIEWS = { { 30, 25 }, { 210, -25 } }
local SIZE = { 720, 720 }

---@class MeshItem
---@field mesh Mesh
---@field window? number[]
---@field colormap? string|any[]
---@field unit? string of its values
---@field views? any[]
---@field size? Vector
---@field caption? string

---@param item MeshItem
---@return string
return function(item)
  local figures, is_scaled = {}, item.window or item.colormap or not item.mesh.colors
  is_scaled = is_scaled and item.mesh.values ~= nil
  for i, view in ipairs(item.views or VIEWS) do
    if type(view) ~= "table" or #view ~= 2 then
      kit.fail("view %d must be {azimuth, elevation}, not %s", i, kit.class.describe(view))
    end
    local picture <close> = item.mesh:render({
      azimuth = view[1],
      elevation = view[2],
      size = item.size or SIZE,
      window = item.window,
      colormap = item.colormap,
      color_bar = is_scaled and (item.unit or true),
    })
    local from = ("From azimuth %g and elevation %g."):format(view[1], view[2])
    figures[i] = image({ picture = picture, caption = i == 1 and item.caption or from })
  end
  return table.concat(figures, "\n")
end
