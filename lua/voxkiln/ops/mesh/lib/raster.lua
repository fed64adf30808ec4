-- A mesh in the fixed-point coordinates of a grid, cut into strips; see templates/mesh/raster.cuh.
local kit = require("voxkiln.kit")
local affine, array = kit.affine, kit.array

local raster = {}

local FINEST, COARSEST, ALL_BITS = 16, 4, 29

---@class Raster
---@field bits integer
---@field frame table the template's Frame
---@field shape Shape
---@field points Array
---@field faces Array
---@field starts? Array from the first `draw` on
local Raster = kit.memory.owner("points", "starts")

-- Launches a kernel that goes over the strips.
---@param k Kernel
---@param ... any its arguments after the first four
function Raster:draw(k, ...)
  if not self.starts then
    local count = self.frame.faces + 1
    self.starts = array.empty("u64", count)
    kit.kernels("mesh/raster").count_strips:launch({ over = count }, self.starts, self.frame,
      self.points, self.faces)
    kit.prefix_sum(self.starts, true)
  end
  k:launch(self.shape, self.frame, self.points, self.faces, self.starts, ...)
end

-- As many bits after the point as the grid and the mesh leave room for.
---@param measures Measures
---@param to_voxels Affine
---@param size integer[]
---@return integer
local function fraction_bits(measures, to_voxels, size)
  local reach = math.max(size[1], size[2], size[3])
  for _, row in ipairs(to_voxels) do
    reach = math.max(reach, affine.farthest(row, measures.low, measures.high))
  end
  for bits = FINEST, COARSEST, -1 do
    if reach + 1 < 1 << ALL_BITS - bits then
      return bits
    end
  end
  return kit.fail(
    "the mesh or the grid reaches %.3g voxels from the grid's origin, beyond the limit of 2^%d; "
    .. "are they in the same unit?", reach, ALL_BITS - COARSEST)
end

---@class View
---@field axes? integer[] the grid's axes that serve as x, y and z
---@field whole_voxels? boolean a triangle concerns each row that it touches, not only centres
---@field is_flat? boolean depth is of no interest

---@param m Mesh
---@param measures Measures
---@param w Window
---@param view View
---@return Raster
function raster.new(m, measures, w, view)
  local whole, to_voxels, size, first, last = affine.to_voxels(w.whole), {}, {}, {}, {}
  for i, axis in ipairs(view.axes or { 1, 2, 3 }) do
    to_voxels[i], size[i] = whole[axis], w.whole.size[axis]
    first[i] = axis == 3 and w.z or 0
    last[i] = first[i] + w.grid.size[axis] - 1
  end
  to_voxels[1] = view.is_flat and { 0, 0, 0, 0 } or to_voxels[1]
  local bits, faces, vertices =
    fraction_bits(measures, to_voxels, size), m.face_count, m.vertex_count
  local frame = {
    size = size,
    bits = bits,
    reach = view.whole_voxels and 1 << bits - 1 or 0,
    faces = faces,
    xs = { first = first[1], last = last[1] },
    zs = { first = first[3], last = last[3] },
  }
  local rows = size[2] * (last[3] - first[3] + 1)

  local kernels, parts = kit.kernels("mesh/raster"), kit.mesh.parts(m)
  local points = array.empty("i32", 3 * vertices)
  kernels.snap:launch({ over = vertices }, points, parts.vertices, vertices,
    affine.fields(to_voxels), frame)
  return setmetatable({
    bits = bits,
    frame = frame,
    -- Enough threads for many small triangles, and for a few that span the grid.
    shape = { over = math.min(2 * faces + rows // 4, 1 << 26), block = 128 },
    points = points,
    faces = parts.faces,
  }, Raster)
end

return raster
