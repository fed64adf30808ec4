-- Maps from one space to another, as three rows of four numbers: a matrix, then a shift.
local vector = require("voxkiln.vector")

local affine = {}

---@alias Affine number[][]

-- The map whose entries are f(row, column).
---@param f fun(row: integer, column: integer): number
---@return Affine
function affine.build(f)
  local map = {}
  for i = 1, 3 do
    map[i] = { f(i, 1), f(i, 2), f(i, 3), f(i, 4) }
  end
  return map
end

---@param factors number[]
---@param shift? number[]
---@return Affine
function affine.scaling(factors, shift)
  return affine.build(function(i, j)
    return i == j and factors[i] or j == 4 and shift and shift[i] or 0
  end)
end

-- `second` after `first`.
---@param second Affine
---@param first Affine
---@return Affine
function affine.compose(second, first)
  return affine.build(function(i, j)
    local row = second[i]
    local sum = row[1] * first[1][j] + row[2] * first[2][j] + row[3] * first[3][j]
    return j == 4 and sum + row[4] or sum
  end)
end

---@param map Affine
---@param point number[]
---@return Vector
function affine.apply(map, point)
  return vector.build(function(i)
    return vector.dot(map[i], point) + map[i][4]
  end)
end

---@param map Affine
---@return number
function affine.determinant(map)
  return vector.dot(map[1], vector.cross(map[2], map[3]))
end

-- What `map` does to normals, but for their length: the transpose of its inverse.
---@param map Affine
---@return Affine
function affine.of_normals(map)
  local determinant = affine.determinant(map)
  return affine.build(function(i, j)
    return j == 4 and 0 or vector.cross(map[i % 3 + 1], map[(i + 1) % 3 + 1])[j] / determinant
  end)
end

-- From the voxel coordinates of a grid to the world.
---@param g Grid
---@return Affine
function affine.to_world(g)
  return affine.build(function(i, j)
    return j == 4 and g._origin[i] or g._direction[j][i] * g._spacing[j]
  end)
end

---@param g Grid
---@return Affine
function affine.to_voxels(g)
  local transposed, map = affine.of_normals(affine.to_world(g)), {}
  for i = 1, 3 do
    map[i] = { transposed[1][i], transposed[2][i], transposed[3][i] }
    map[i][4] = -vector.dot(map[i], g._origin)
  end
  return map
end

-- As the Affine of templates/mesh/geometry.cuh.
---@param map Affine
---@return string
function affine.pack(map)
  local x, y, z = map[1], map[2], map[3]
  return ("<ddddddddd"):pack(x[1], x[2], x[3], y[1], y[2], y[3], z[1], z[2], z[3])
    .. ("<ddd"):pack(x[4], y[4], z[4])
end

return affine
