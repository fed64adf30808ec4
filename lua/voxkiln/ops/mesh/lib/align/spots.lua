-- Points with normals, spread evenly over a mesh's surface: the Spots of templates/mesh/align.cu.
local kit = require("voxkiln.kit")
local array, vector = kit.array, kit.vector

local spots = {}

local TOTAL = 2 ^ 60 -- of all areas, as integers
local FOR_SHAPE = 2048

---@param m Mesh in memory
---@param measures Measures
---@param count integer
---@param map Affine that keeps angles
---@return Array
function spots.pick(m, measures, count, map)
  local kernels, parts = kit.kernels("mesh/align"), kit.mesh.parts(m)
  local starts <close>, out = array.empty("u64", m.face_count), array.empty("f32", 6 * count)
  kernels.weigh_faces:launch({ over = #starts }, starts, parts.vertices, parts.faces, #starts,
    TOTAL / measures.area)
  local total, outside = kit.prefix_sum(starts), measures.is_closed and measures.volume < 0 and -1
  kernels.pick_spots:launch({ over = count }, out, count, parts.vertices, parts.faces, starts,
    #starts, total, kit.affine.fields(map), outside or 1)
  return out
end

-- The centroid of the surface, and the root mean square of the distance from it.
---@param m Mesh in memory
---@param measures Measures
---@return Vector
---@return number
function spots.shape(m, measures)
  local middle = vector.scale(vector.add(measures.low, measures.high), 0.5)
  local picked <close> =
    spots.pick(m, measures, FOR_SHAPE, kit.affine.scaling({ 1, 1, 1 }, vector.scale(middle, -1)))
  local list, mean, squares = array.to_list(picked), vector.new(0, 0, 0), 0
  for i = 1, #list, 6 do
    for axis = 1, 3 do
      local value = list[i + axis - 1]
      mean[axis], squares = mean[axis] + value / FOR_SHAPE, squares + value ^ 2 / FOR_SHAPE
    end
  end
  return vector.add(middle, mean), math.sqrt(squares - vector.dot(mean, mean))
end

return spots
