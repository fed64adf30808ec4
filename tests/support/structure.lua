-- Shapes and slow answers for the tests of skeletons and topology.
local kit = require("voxkiln.kit")
local t = require("support.testing")
local vox = require("voxkiln")

local structure = {}

-- Declares a case for cpu and cuda alone. Thinning a whole volume on fibers would take minutes.
function structure.native(name, body)
  if vox.device().kind ~= "emulate" then
    t.case(name, body)
  end
end

function structure.noise(size, density)
  return (t.volume(size, "u8", function()
    return math.random() < density and 1 or 0
  end))
end

-- Counts the cells of the voxels' cubes, or at connectivity 1 those between their centres.
function structure.euler_number(m, connectivity)
  local voxels, size, counts = m:totable(), m.size, {}
  for i, value in ipairs(voxels) do
    local x, y, z = (i - 1) % size.x, (i - 1) // size.x % size.y, (i - 1) // size.x // size.y
    for k = 0, value ~= 0 and 26 or -1 do
      local key = (2 * x + k % 3) << 40 | (2 * y + k // 3 % 3) << 20 | (2 * z + k // 9)
      counts[key] = (counts[key] or 0) + 1
    end
  end
  local sum = 0
  for key, count in pairs(counts) do
    local dimension = (key & 1) + (key >> 20 & 1) + (key >> 40 & 1)
    if connectivity ~= 1 then
      sum = sum + (-1) ^ dimension
    elseif count == 8 >> dimension then
      sum = sum - (-1) ^ dimension
    end
  end
  return sum
end

-- Components, cavities and Euler number.
function structure.topology(m)
  local gaps = m:pad({ width = 1, border = "constant" }):threshold({ at_most = 0 })
  local _, components = m:label({ connectivity = 3 })
  local _, spaces = gaps:label({ connectivity = 1 })
  return { components, spaces - 1, m:euler_number() }
end

local CAPSULE = [[
  p = x * sx - px; q = y * sy - py; r = z * sz - pz;
  t = clamp((p * dx + q * dy + r * dz) / (dx * dx + dy * dy + dz * dz), 0, 1);
  m || hypot(hypot(p - t * dx, q - t * dy), r - t * dz) < radius]]

-- Rods with round ends, each {from, to, radius} in the world.
function structure.rods(g, rods)
  local m = vox.volume({ like = g, dtype = "u8" })
  for _, rod in ipairs(rods) do
    local inputs, along = { m = m, radius = rod[3] }, kit.vector.add(rod[2], rod[1], -1)
    for axis, name in ipairs({ "x", "y", "z" }) do
      inputs["s" .. name], inputs["p" .. name] = g.spacing[axis], rod[1][axis]
      inputs["d" .. name] = along[axis]
    end
    m = vox.map(CAPSULE, inputs, { dtype = "u8" })
  end
  return m
end

-- An image from rows of text, in which # is set.
function structure.drawn(rows)
  return (t.volume({ #rows[1], #rows, 1 }, "u8", function(x, y)
    return rows[y + 1]:sub(x + 1, x + 1) == "#" and 1 or 0
  end))
end

return structure
