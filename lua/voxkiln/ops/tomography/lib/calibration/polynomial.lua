-- Polynomials c1 p + c2 p^2 + ... of a line integral, as lists of their coefficients.
local polynomial = {}

-- No detector measures a transmission of exp(-HIGHEST).
local LOWEST, HIGHEST, RATIO = 1e-3, 100, 1.01

---@param coefficients number[]
---@param p number
---@return number
function polynomial.slope(coefficients, p)
  local slope = 0
  for power = #coefficients, 1, -1 do
    slope = slope * p + power * coefficients[power]
  end
  return slope
end

-- The line integral up to which it rises from 0, to within 1%. It may be infinite.
---@param coefficients number[]
---@return number
function polynomial.rises_until(coefficients)
  local reached, p = 0, LOWEST
  while polynomial.slope(coefficients, p) > 0 do
    if p > HIGHEST then
      return math.huge
    end
    reached, p = p, p * RATIO
  end
  return reached
end

-- The integral, from `low` to `high`, of the product of the second derivatives of p^i and p^j.
---@param i integer
---@param j integer
---@param low number
---@param high number
---@return number
function polynomial.bending(i, j, low, high)
  local power, factor = i + j - 3, i * (i - 1) * j * (j - 1)
  return factor == 0 and 0 or factor * (high ^ power - low ^ power) / power
end

return polynomial
