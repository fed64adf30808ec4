-- Sets of directions over the sphere. Those that we make come in opposite pairs, which one sweep
-- serves together.
local kit = require("voxkiln.kit")

local directions = {}

directions.MOST = 65536
local GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))

---@param count integer
---@param place fun(i: integer): number, number the height and the longitude of pair i, from 0
---@return Vector[]
local function in_pairs(count, place)
  local all = {}
  for i = 1, count, 2 do
    local z, angle = place(i // 2)
    local radius = math.sqrt(1 - z * z)
    all[i] = kit.vector.new(radius * math.cos(angle), radius * math.sin(angle), z)
    all[i + 1] = i < count and kit.vector.new(-all[i].x, -all[i].y, -z) or nil
  end
  return all
end

-- The upper half of the spherical Fibonacci set, and its opposites.
---@param count integer
---@return Vector[]
function directions.fibonacci(count)
  return in_pairs(count, function(i)
    return 1 - (2 * i + 1) / count, i * GOLDEN_ANGLE
  end)
end

-- SplitMix64, so that the script's own math.random is left alone.
---@param count integer
---@param seed integer
---@return Vector[]
function directions.random(count, seed)
  local function uniform()
    seed = seed + 0x9e3779b97f4a7c15
    local z = (seed ~ seed >> 30) * 0xbf58476d1ce4e5b9
    z = (z ~ z >> 27) * 0x94d049bb133111eb
    return ((z ~ z >> 31) >> 11) * 2 ^ -53
  end
  return in_pairs(count, function()
    return 2 * uniform() - 1, 2 * math.pi * uniform()
  end)
end

-- Three numbers of the user's, as a unit vector. `name` is for the message.
---@param given any
---@param name string
---@return Vector
function directions.unit(given, name)
  return kit.vector.unit(kit.check(given, { type = "vector" }, name), name)
end

return directions
