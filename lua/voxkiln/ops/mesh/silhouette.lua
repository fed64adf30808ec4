local fit = require("lib.fit")
local kit = require("voxkiln.kit")
local measures_of = require("lib.measure")
local raster = require("lib.raster")
local vox = require("voxkiln")
local window = require("lib.planes")

-- The image's x and y, and the axis that is looked along.
local ORDERS = { x = { 2, 3, 1 }, y = { 1, 3, 2 }, z = { 1, 2, 3 } }

---@param g Grid
---@param order integer[]
---@return Grid
local function image_grid(g, order)
  local fields = { size = {}, spacing = {}, direction = {} }
  for i, axis in ipairs(order) do
    fields.size[i] = i < 3 and g.size[axis] or 1
    fields.spacing[i], fields.direction[i] = g.spacing[axis], g.direction[axis]
  end
  return kit.grid.new(fields, g)
end

vox.operation({
  name = "silhouette",
  summary = "The shadow of a mesh: the pixels whose centres any face covers.",
  description = "The image's x and y are the grid's other two axes, in order.",
  inputs = { "mesh" },
  options = fit.options({
    axis = { type = "axis", default = "z", help = "of the grid, to look along" },
  }),
  results = { { type = "volume", help = "a mask of one slice" } },
  cannot = { mixed_units = "refuse" },
  example = [[
    local m = vox.mesh{vertices={{0, 0, 0}, {2, 0, 5}, {0, 1, 0}}, faces={{0, 1, 2}}}
    assert(m:silhouette{resolution=8}:count() == 16)
  ]],
  ---@param m Mesh
  run = kit.mesh.whole(16, function(m, o)
    local order, measures = ORDERS[o.axis], measures_of(m)
    local g = image_grid(fit.grid(m, measures, o, order[3]), order)
    local out = kit.volume.zeros(g, "u8")
    if m.face_count > 0 then
      local r <close> = raster.new(m, measures, window(g), { axes = { 3, 1, 2 }, is_flat = true })
      r:draw(kit.kernels("mesh/raster").silhouette, out)
    end
    return out
  end),
})
