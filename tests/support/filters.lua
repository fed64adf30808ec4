-- Slow, obvious filters on flat Lua lists.
local reference = {}

reference.BORDERS = { "nearest", "reflect", "mirror", "wrap", "constant" }

-- Steps back into the axis one bounce at a time. Nil stands for the constant.
local function inside(at, length, border)
  while at < 0 or at >= length do
    if border == "constant" then
      return nil
    elseif border == "nearest" or length == 1 then
      at = at < 0 and 0 or length - 1
    elseif border == "wrap" then
      at = at % length
    else
      local repeats = border == "reflect" and 1 or 0
      at = at < 0 and -at - repeats or 2 * (length - 1) + repeats - at
    end
  end
  return at
end

-- The offsets of a box, or of the ball within it.
function reference.offsets(r, shape)
  local offsets, a, b, c = {}, math.max(r[1], 1), math.max(r[2], 1), math.max(r[3], 1)
  for z = -r[3], r[3] do
    for y = -r[2], r[2] do
      for x = -r[1], r[1] do
        local square = (x * b * c) ^ 2 + (y * a * c) ^ 2 + (z * a * b) ^ 2
        offsets[#offsets + 1] = (shape ~= "ball" or square <= (a * b * c) ^ 2) and { x, y, z }
          or nil
      end
    end
  end
  return offsets
end

-- combine(the values at `offsets`) for each voxel.
function reference.filter(data, size, offsets, o, combine)
  local result, nx, ny = {}, size[1], size[2]
  for i = 0, #data - 1 do
    local values = {}
    for k, offset in ipairs(offsets) do
      local x = inside(i % nx + offset[1], nx, o.border)
      local y = inside(i // nx % ny + offset[2], ny, o.border)
      local z = inside(i // (nx * ny) + offset[3], size[3], o.border)
      values[k] = x and y and z and data[(z * ny + y) * nx + x + 1] or o.value or 0
    end
    result[i + 1] = combine(values)
  end
  return result
end

function reference.max(values)
  return math.max(table.unpack(values))
end

function reference.min(values)
  return math.min(table.unpack(values))
end

function reference.median(values)
  table.sort(values)
  return values[#values // 2 + 1]
end

function reference.gaussian(data, size, o)
  for axis, sigma in ipairs(o.sigma) do
    local radius = { 0, 0, 0 }
    radius[axis] = math.floor(4 * sigma + 0.5)
    data = sigma == 0 and data
      or reference.filter(data, size, reference.offsets(radius), o, function(values)
        local sum, total = 0, 0
        for k, value in ipairs(values) do
          local weight = math.exp(-(k - 1 - radius[axis]) ^ 2 / (2 * sigma ^ 2))
          sum, total = sum + weight * value, total + weight
        end
        return sum / total
      end)
  end
  return data
end

return reference
