-- Slow, obvious reconstruction and extrema on flat Lua lists, straight from their definitions.
local reference = {}

-- For each voxel, the list of its neighbours that are inside. Voxels outside get none.
function reference.neighbours(size, connectivity, is_inside)
  local nx, ny, nz = table.unpack(size)
  local all = {}
  for i = 1, nx * ny * nz do
    local x, y, z, own = (i - 1) % nx, (i - 1) // nx % ny, (i - 1) // (nx * ny), {}
    for n = 0, 26 do
      local dx, dy, dz = n % 3 - 1, n // 3 % 3 - 1, n // 9 - 1
      local order, other = dx * dx + dy * dy + dz * dz, i + (dz * ny + dy) * nx + dx
      local exists = math.min(x + dx, y + dy, z + dz) >= 0
        and x + dx < nx
        and y + dy < ny
        and z + dz < nz
      if order >= 1 and order <= connectivity and exists and is_inside(other) then
        own[#own + 1] = other
      end
    end
    all[i] = is_inside(i) and own
  end
  return all
end

function reference.map(list, f)
  local mapped = {}
  for i, value in ipairs(list) do
    mapped[i] = f(value, i)
  end
  return mapped
end

-- By dilation: any voxel that can raise a neighbour does, until none can.
function reference.reconstruct(seed, limit, neighbours)
  local level, queue = {}, {}
  for i = 1, #seed do
    level[i], queue[i] = seed[i], i
  end
  for _, i in ipairs(queue) do
    for _, other in ipairs(neighbours[i] or {}) do
      local raised = math.min(level[i], limit[other])
      if raised > level[other] then
        level[other], queue[#queue + 1] = raised, other
      end
    end
  end
  return level
end

-- Walks each plateau, looking for a higher neighbour.
function reference.regional_maxima(f, neighbours)
  local marks = {}
  for start = 1, #f do
    if not marks[start] then
      local plateau, is_maximum = { start }, neighbours[start]
      marks[start] = 0
      for _, i in ipairs(plateau) do
        for _, other in ipairs(neighbours[i] or {}) do
          is_maximum = is_maximum and f[other] <= f[i]
          if f[other] == f[i] and not marks[other] then
            marks[other], plateau[#plateau + 1] = 0, other
          end
        end
      end
      for _, i in ipairs(plateau) do
        marks[i] = is_maximum and 1 or 0
      end
    end
  end
  return marks
end

local function extremes(f, neighbours)
  local low, high = math.huge, -math.huge
  for i, value in ipairs(f) do
    if neighbours[i] then
      low, high = math.min(low, value), math.max(high, value)
    end
  end
  return low, high
end

-- Every operation on maxima. lower(value) subtracts h.
function reference.maxima(f, lower, neighbours)
  local g = reference.map(f, lower)
  local r = reference.reconstruct(g, f, neighbours)
  local low, high = extremes(f, neighbours)
  return {
    suppress = reference.map(r, function(level, i)
      return neighbours[i] and level or f[i]
    end),
    h = reference.map(r, function(level, i)
      return neighbours[i] and level == g[i] and lower(high) >= low and 1 or 0
    end),
    extended = reference.regional_maxima(r, neighbours),
    ["local"] = reference.map(reference.regional_maxima(f, neighbours), function(mark)
      return low < high and mark or 0
    end),
  }
end

return reference
