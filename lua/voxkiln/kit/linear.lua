-- Small dense systems on the host, such as the normal equations of a fit.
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

return linear
