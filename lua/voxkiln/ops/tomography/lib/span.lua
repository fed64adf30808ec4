-- Spans of rows, planes or views, as templates/tomography/image.cuh has them.
local span = {}

---@param first integer
---@param stop integer
---@return Span
function span.between(first, stop)
  return { first = first, count = math.max(stop - first, 0) }
end

---@param count integer
---@return Span
function span.all(count)
  return { first = 0, count = count }
end

-- The rows, of `height`, that bilinear samples from `low` to `high` read, in spite of f32 rounding.
---@param low number
---@param high number
---@param height integer
---@return Span
function span.sampled(low, high, height)
  local slack = 0.05 + 1e-5 * height
  local first = math.floor(math.min(math.max(low - slack, 0), height))
  return span.between(first, math.floor(math.min(math.max(high + slack + 2, 0), height)))
end

-- The least that holds both.
---@param a Span
---@param b Span
---@return Span
function span.union(a, b)
  if a.count == 0 or b.count == 0 then
    return a.count == 0 and b or a
  end
  return span.between(math.min(a.first, b.first), math.max(a.first + a.count, b.first + b.count))
end

-- `s` widened to multiples of `unit`, but not beyond `limit`.
---@param s Span
---@param unit integer
---@param limit integer
---@return Span
function span.aligned(s, unit, limit)
  local stop = math.min((s.first + s.count + unit - 1) // unit * unit, limit)
  return s.count == 0 and s or span.between(s.first // unit * unit, stop)
end

return span
