-- The share of each voxel that is inside a mesh; see templates/mesh/coverage.cu.
local kit = require("voxkiln.kit")
local raster = require("lib.raster")
local window = require("lib.planes")
local array, grid, volume = kit.array, kit.grid, kit.volume

local coverage = {}

-- Points of a voxel for sampled coverage. Point i is at i times the steps, modulo their number, so
-- each axis sees 64 different places.
local POINTS, STEPS = 64, { 1, 19, 27 }

-- The signs of exact coverage, over the whole grid, which show that parts overlap and it is wrong.
coverage.OVERLAPPING = 3

---@param s Solid
---@return boolean
function coverage.may_be_exact(s)
  return s.rule == "winding" and s.measures.is_closed
end

---@param s Solid
---@param w Window
---@return Volume
---@return integer signs a bit for each that the winding number has
function coverage.exact(s, w)
  local kernels, out = kit.kernels("mesh/coverage"), volume.zeros(w.grid, "f32")
  local r <close> = raster.new(s.mesh, s.measures, w, { axes = { 3, 1, 2 }, whole_voxels = true })
  local signs <close> = array.zeros("u32", 1)
  local rows = w.grid.size[1] * w.grid.size[2]
  r:draw(kernels.add_faces, out)
  kernels.sum_rows:launch({ over = rows }, out, rows, w.depth, signs)
  return out, array.get(signs, 0) --[[@as integer]]
end

---@param s Solid
---@param w Window
---@return Volume
function coverage.sampled(s, w)
  local add, out = kit.kernels("mesh/coverage").add_sample, volume.zeros(w.grid, "f32")
  for i = 0, POINTS - 1 do
    local point = kit.vector.build(function(axis)
      return (i * STEPS[axis] % POINTS + 0.5) / POINTS - 0.5
    end)
    local shifted = grid.new({ origin = grid.to_world(w.whole, point) }, w.whole)
    local inside <close> = s:mask(window(shifted, w))
    add:launch({ over = out.voxels }, out, inside, out.voxels, 1 / POINTS)
  end
  return out
end

return coverage
