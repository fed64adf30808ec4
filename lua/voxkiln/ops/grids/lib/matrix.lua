-- Affine maps as users give and get them: rows of numbers.
local kit = require("voxkiln.kit")
local affine, vector = kit.affine, kit.vector

local matrix = {}

matrix.IDENTITY = affine.scaling({ 1, 1, 1 })

---@param text string
---@return any[]
local function parse(text)
  local rows = {}
  for row in text:gmatch("{([^{}]*)}") do
    rows[#rows + 1] = {}
    for word in row:gmatch("[^,%s]+") do
      table.insert(rows[#rows], tonumber(word) or false)
    end
  end
  return rows
end

-- The shell saves a fit as a data table of one row, which has the matrix as text.
---@param fit any
---@return any[]
function matrix.of_fit(fit)
  if kit.class.of(fit) == "data table" then
    for _, name in ipairs(fit.columns) do
      if name == "matrix" and #fit == 1 then
        return parse(tostring(fit:column(name)[1]))
      end
    end
  elseif type(fit.matrix) == "table" then
    return fit.matrix
  end
  return kit.fail("fit must come from register, and have a matrix; give rows as matrix=")
end

---@param rows any[]
---@param name string the option's
---@return Affine
function matrix.read(rows, name)
  local map = affine.from_rows(rows, name)
  local most = vector.length(map[1]) * vector.length(map[2]) * vector.length(map[3])
  local has_volume = math.abs(affine.determinant(map)) > 1e-9 * most
  if not has_volume then
    kit.fail("%s would flatten the volume: its determinant is 0", name)
  end
  return map
end

---@param map Affine
---@return number[][]
function matrix.rows(map)
  return { map[1], map[2], map[3], { 0, 0, 0, 1 } }
end

---@param map Affine
---@param point number[]
---@return Vector
function matrix.apply(map, point)
  return vector.add(affine.turn(map, point), { map[1][4], map[2][4], map[3][4] })
end

---@param map Affine
---@return Affine
function matrix.inverse(map)
  local transposed, shift = affine.of_normals(map), { map[1][4], map[2][4], map[3][4] }
  return affine.build(function(i, j)
    local row = { transposed[1][i], transposed[2][i], transposed[3][i] }
    return row[j] or -vector.dot(row, shift)
  end)
end

-- `map`, and then a shift.
---@param map Affine
---@param shift number[]
---@return Affine
function matrix.shifted(map, shift)
  return affine.compose(affine.scaling({ 1, 1, 1 }, shift), map)
end

-- The degrees by which it turns, about whatever axis. A slight stretch does not count.
---@param map Affine
---@return number
function matrix.angle(map)
  local skew = { map[3][2] - map[2][3], map[1][3] - map[3][1], map[2][1] - map[1][2] }
  local scale = math.abs(affine.determinant(map)) ^ (1 / 3)
  return math.deg(math.atan(vector.length(skew), map[1][1] + map[2][2] + map[3][3] - scale))
end

-- The grid whose voxels lie where `map` takes those of `g`.
---@param map Affine
---@param g Grid
---@return Grid
function matrix.move_grid(map, g)
  local edges, spacing = kit.grid.edges(g), {}
  for axis, edge in ipairs(edges) do
    edges[axis] = affine.turn(map, edge)
    spacing[axis] = vector.length(edges[axis])
  end
  local origin = matrix.apply(map, g.origin)
  return kit.grid.new({ origin = origin, spacing = spacing, direction = edges }, g)
end

return matrix
