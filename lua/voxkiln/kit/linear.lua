-- Small dense systems on the host, such as the normal equations of a fit.
local vector = require("voxkiln.base.vector")

local linear = {}

local SINGULAR = 1e-13 -- a pivot, once each row's largest coefficient is 1

---@param matrix number[][]
---@param rhs number[]
---@return number[][] rows with their right-hand sides at the end
local function scaled_rows(matrix, rhs)
  local rows = {}
  for i, given in ipairs(matrix) do
    local row, largest = table.move(given, 1, #rhs, 1, {}), 0
    for _, value in ipairs(row) do
      largest = math.max(largest, math.abs(value))
    end
    row[#rhs + 1] = rhs[i]
    for j, value in ipairs(row) do
      row[j] = value / largest
    end
    rows[i] = row
  end
  return rows
end

-- Gauss-Jordan elimination with partial pivoting.
---@param matrix number[][] a list of rows
---@param rhs number[]
---@return number[]? # nil if the matrix is singular, or not finite
function linear.solve(matrix, rhs)
  local rows, n = scaled_rows(matrix, rhs), #rhs
  for k = 1, n do
    for i = k + 1, n do
      if math.abs(rows[i][k]) > math.abs(rows[k][k]) then
        rows[i], rows[k] = rows[k], rows[i]
      end
    end
    local is_regular = math.abs(rows[k][k]) > SINGULAR
    if not is_regular then
      return nil
    end
    for i, row in ipairs(rows) do
      local factor = i == k and 0 or row[k] / rows[k][k]
      for j = k, n + 1 do
        row[j] = row[j] - factor * rows[k][j]
      end
    end
  end
  local solution = {}
  for k, row in ipairs(rows) do
    solution[k] = row[n + 1] / row[k]
  end
  return solution
end

-- The eigenvectors, by Jacobi's rotations of each pair of axes in turn. The largest component of
-- each is positive.
---@param form fun(a: Vector, b: Vector): number symmetric and bilinear
---@param basis Vector[] two or three unit vectors at right angles
---@return Vector[]
function linear.principal_axes(form, basis)
  local axes = { table.unpack(basis) }
  for turn = 0, 23 do
    local i, j = turn % #axes + 1, (turn + 1) % #axes + 1
    local a, b = axes[i], axes[j]
    local angle = form(a, b) == 0 and 0 or math.atan(2 * form(a, b) / (form(a, a) - form(b, b))) / 2
    axes[i] = vector.add(vector.scale(a, math.cos(angle)), b, math.sin(angle))
    axes[j] = vector.add(vector.scale(b, math.cos(angle)), a, -math.sin(angle))
  end
  for i, axis in ipairs(axes) do
    local is_positive = math.max(table.unpack(axis)) >= -math.min(table.unpack(axis))
    axes[i] = vector.scale(axis, is_positive and 1 or -1)
  end
  return axes
end

return linear
