-- Maps from one space to another, as three rows of four numbers: a matrix, then a shift.
local errors = require("voxkiln.base.errors")
local vector = require("voxkiln.base.vector")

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

-- The map that a user gave as rows.
---@param rows any[]
---@param name string the option's
---@return Affine
function affine.from_rows(rows, name)
  local width = type(rows[1]) == "table" and #rows[1]
  local fits = (#rows == 3 and width == 3) or ((#rows == 3 or #rows == 4) and width == 4)
  for i, row in ipairs(rows) do
    fits = fits and type(row) == "table" and #row == width
    for j = 1, fits and width or 0 do
      local is_finite = type(row[j]) == "number" and math.abs(row[j]) < math.huge
      fits = fits and is_finite and (i < 4 or row[j] == j // 4)
    end
  end
  if not fits then
    errors.fail("%s must be rows of numbers: 3 x 3, 3 x 4, or 4 x 4 ending in {0, 0, 0, 1}", name)
  end
  return affine.build(function(i, j)
    return rows[i][j] or 0
  end)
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

-- What the matrix alone does to a vector.
---@param map Affine
---@param v number[]
---@return Vector
function affine.turn(map, v)
  return vector.new(vector.dot(map[1], v), vector.dot(map[2], v), vector.dot(map[3], v))
end

-- How far from 0 one row of a map takes the points of a box.
---@param row number[]
---@param low number[]
---@param high number[]
---@return number
function affine.farthest(row, low, high)
  local middle, reach = row[4], 0
  for axis = 1, 3 do
    middle = middle + row[axis] * (low[axis] + high[axis]) / 2
    reach = reach + math.abs(row[axis]) * (high[axis] - low[axis]) / 2
  end
  return math.abs(middle) + reach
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
  local determinant, rows = affine.determinant(map), {}
  for i = 1, 3 do
    local normal = vector.cross(map[i % 3 + 1], map[(i + 1) % 3 + 1])
    rows[i] = { normal[1] / determinant, normal[2] / determinant, normal[3] / determinant, 0 }
  end
  return rows
end

-- From the voxel coordinates of a grid to the world.
---@param g Grid
---@return Affine
function affine.to_world(g)
  local origin, direction, spacing = g.origin, g.direction, g.spacing
  return affine.build(function(i, j)
    return j == 4 and origin[i] or direction[j][i] * spacing[j]
  end)
end

---@param g Grid
---@return Affine
function affine.to_voxels(g)
  local transposed, map = affine.of_normals(affine.to_world(g)), {}
  for i = 1, 3 do
    map[i] = { transposed[1][i], transposed[2][i], transposed[3][i] }
    map[i][4] = -vector.dot(map[i], g.origin)
  end
  return map
end

-- For a kernel that takes the Affine of templates/include/vector.cuh.
---@param map Affine
---@return {rows: number[][], shift: number[]}
function affine.fields(map)
  local rows, shift = {}, {}
  for i, row in ipairs(map) do
    rows[i], shift[i] = { row[1], row[2], row[3] }, row[4]
  end
  return { rows = rows, shift = shift }
end

return affine
