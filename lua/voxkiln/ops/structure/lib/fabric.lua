-- The ellipsoid of mean intercept lengths (Harrigan and Mann, 1984): the square of the rate of
-- crossings is a quadratic form of the direction.
local kit = require("voxkiln.kit")
local vector = kit.vector

local FLOOR = 0.1 -- of the mean; it bounds the weight of a direction that crosses almost nothing

---@alias BilinearForm fun(a: Vector, b: Vector): number

-- Axes at right angles that span the volume, or the plane of an image.
---@param g Grid
---@return Vector[]
local function basis_of(g)
  local x = g.direction[1]
  local z = vector.unit(vector.cross(x, g.direction[2]), "the grid's normal")
  local basis = { vector.copy(x), vector.cross(z, x) }
  if g.size.z > 1 then
    basis[3] = z
  end
  return basis
end

-- The terms of a symmetric form of two vectors.
---@param basis Vector[]
---@param a Vector
---@param b Vector
---@return number[]
local function terms(basis, a, b)
  local list = {}
  for i, p in ipairs(basis) do
    for j = 1, i do
      local q = basis[j]
      list[#list + 1] = vector.dot(a, p) * vector.dot(b, q) + vector.dot(a, q) * vector.dot(b, p)
    end
  end
  return list
end

-- Least squares of the relative error, as when a quadric is fitted to the intercepts' tips.
---@param found Intercept[]
---@param basis Vector[]
---@return BilinearForm
local function fit(found, basis)
  local mean, matrix, rhs = 0, {}, {}
  for _, line in ipairs(found) do
    mean = mean + line.rate ^ 2 / #found
  end
  for _, line in ipairs(found) do
    local row, square = terms(basis, line.direction, line.direction), line.rate ^ 2 / mean
    local weight = math.max(square, FLOOR) ^ -2
    for i, term in ipairs(row) do
      matrix[i], rhs[i] = matrix[i] or {}, (rhs[i] or 0) + weight * term * square
      for j, other in ipairs(row) do
        matrix[i][j] = (matrix[i][j] or 0) + weight * term * other
      end
    end
  end
  local solution = kit.linear.solve(matrix, rhs)
    or kit.fail("this grid has too few directions; resample it to cubic voxels") --[[@as number[] ]]
  return function(a, b)
    local sum = 0
    for i, term in ipairs(terms(basis, a, b)) do
      sum = sum + mean * solution[i] * term
    end
    return sum
  end
end

-- The ellipsoid's radii and their directions, the longest first.
---@param found Intercept[]
---@param g Grid
---@return {intercept: number, dx: number, dy: number, dz: number}[]
return function(found, g)
  local basis, rows = basis_of(g), {}
  local form = fit(found, basis)
  for i, axis in ipairs(kit.linear.principal_axes(form, basis)) do
    local dx, dy, dz = table.unpack(axis)
    rows[i] = { intercept = math.max(form(axis, axis), 0.0) ^ -0.5, dx = dx, dy = dy, dz = dz }
  end
  table.sort(rows, function(a, b)
    return a.intercept > b.intercept
  end)
  return rows
end
