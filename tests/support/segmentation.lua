-- Slow, obvious segmentation on flat Lua lists, straight from the definitions, and shapes to try.
local morphology = require("support.morphology")
local t = require("support.testing")
local vox = require("voxkiln")

local reference = {}

local function position(i, size)
  return (i - 1) % size[1], (i - 1) // size[1] % size[2], (i - 1) // (size[1] * size[2])
end
reference.position = position

function reference.noise(size, density)
  return t.volume(size, "u8", function()
    return math.random() < density and 1 or 0
  end)
end

-- A mask of where inside(x, y, z) holds, in world units about the volume's centre.
function reference.solid(size, spacing, inside)
  local m = t.volume(size, "u8", function(x, y, z)
    x, y, z = x - size[1] // 2, y - size[2] // 2, z - size[3] // 2
    return inside(x * spacing[1], y * spacing[2], z * spacing[3]) and 1 or 0
  end)
  return m:with({ spacing = spacing })
end

function reference.ball(radius, at)
  return function(x, y, z)
    return (x - (at or 0)) ^ 2 + y * y + z * z <= radius * radius
  end
end

-- Half-axes a, b and c, turned about z and then about x.
function reference.ellipsoid(a, b, c)
  return function(x, y, z)
    x, y = x * math.cos(0.5) - y * math.sin(0.5), x * math.sin(0.5) + y * math.cos(0.5)
    x, z = x * math.cos(0.7) - z * math.sin(0.7), x * math.sin(0.7) + z * math.cos(0.7)
    return (x / a) ^ 2 + (y / b) ^ 2 + (z / c) ^ 2 <= 1
  end
end

function reference.berea()
  return vox.read(t.data("volumes/berea.tif")):threshold({ at_most = 0 })
end

local function neighbours_in(mask, size, connectivity)
  return morphology.neighbours(size, connectivity, function(i)
    return mask[i] ~= 0
  end)
end

function reference.label(mask, size, connectivity)
  local neighbours, labels, count = neighbours_in(mask, size, connectivity), {}, 0
  for start = 1, #mask do
    if mask[start] ~= 0 and not labels[start] then
      local queue = { start }
      count = count + 1
      labels[start] = count
      for _, i in ipairs(queue) do
        for _, other in ipairs(neighbours[i]) do
          queue[#queue + 1] = not labels[other] and other or nil
          labels[other] = count
        end
      end
    end
    labels[start] = labels[start] or 0
  end
  return labels, count
end

local function square_between(i, j, size, spacing)
  local x, y, z = position(i, size)
  local u, v, w = position(j, size)
  return ((x - u) * spacing[1]) ^ 2 + ((y - v) * spacing[2]) ^ 2 + ((z - w) * spacing[3]) ^ 2
end

function reference.squared_distance(mask, size, spacing)
  local zeros = {}
  for i, value in ipairs(mask) do
    zeros[#zeros + 1] = value == 0 and i or nil
  end
  return morphology.map(mask, function(value, i)
    local least = value == 0 and 0 or math.huge
    for k = 1, value == 0 and 0 or #zeros do
      least = math.min(least, square_between(i, zeros[k], size, spacing))
    end
    return least
  end)
end

function reference.thickness(mask, size, spacing)
  local squares = reference.squared_distance(mask, size, spacing)
  return morphology.map(squares, function(best, i)
    for centre = 1, best == 0 and 0 or #squares do
      local square = squares[centre]
      if square > best and square_between(i, centre, size, spacing) < square * (1 - 1e-9) then
        best = square
      end
    end
    return 2 * math.sqrt(best)
  end)
end

-- The watershed --------------------------------------------------------------------------------

local HISTORY = 5 -- a neighbour's own place, and those of four ancestors

-- Negative, 0 or positive, as two lists of numbers sort.
local function compare(a, b)
  for k = 1, math.min(#a, #b) do
    if a[k] ~= b[k] then
      return a[k] - b[k]
    end
  end
  return 0
end

-- Each flooded voxel's {level, steps}.
local function places(relief, markers, neighbours)
  local heights = morphology.reconstruct(
    morphology.map(relief, function(value, i)
      return markers[i] ~= 0 and neighbours[i] and -value or -math.huge
    end),
    morphology.map(relief, function(value)
      return -value
    end),
    neighbours
  )
  local found, queue = {}, {}
  for steps = 0, 1 do
    for i, height in ipairs(heights) do
      local starts = steps == 0 and markers[i] ~= 0
      for _, other in ipairs(steps == 1 and neighbours[i] or {}) do
        starts = starts or heights[other] > height
      end
      if starts and height > -math.huge and not found[i] then
        found[i], queue[#queue + 1] = { -height, steps }, i
      end
    end
  end
  for _, i in ipairs(queue) do
    for _, other in ipairs(neighbours[i]) do
      if not found[other] and heights[other] == heights[i] then
        found[other], queue[#queue + 1] = { found[i][1], found[i][2] + 1 }, other
      end
    end
  end
  return found, queue
end

function reference.watershed(relief, markers, mask, size, connectivity)
  local neighbours = neighbours_in(mask, size, connectivity)
  local place, order = places(relief, markers, neighbours)
  table.sort(order, function(i, j)
    return compare(place[i], place[j]) < 0
  end)
  local history, labels = {}, morphology.map(relief, function()
    return 0
  end)
  for _, i in ipairs(order) do
    local best, label = nil, markers[i]
    for _, other in ipairs(markers[i] == 0 and neighbours[i] or {}) do
      local sign = history[other] and (best and compare(history[other], best) or -1) or 1
      if sign < 0 or (sign == 0 and labels[other] < label) then
        best, label = history[other], labels[other]
      end
    end
    labels[i] = label
    history[i] = table.move(best or {}, 1, 2 * HISTORY - 2, 3, { table.unpack(place[i]) })
  end
  return labels
end

return reference
