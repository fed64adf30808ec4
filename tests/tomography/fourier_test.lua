local reference = require("support.tomography")
local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local MU, RADIUS, CENTRE = 0.02, 17, { 3, -2, 1 }

-- The greatest relative difference, three voxels or more inside the ball.
local function worst(v, expected)
  local size, spacing = v.size, v.spacing
  local values, largest = (v - expected):totable(), 0
  for i, value in ipairs(values) do
    local at = { (i - 1) % size.x, (i - 1) // size.x % size.y, (i - 1) // (size.x * size.y) }
    local square = 0
    for axis = 1, 3 do
      square = square + ((at[axis] - (size[axis] - 1) / 2) * spacing[axis] - CENTRE[axis]) ^ 2
    end
    if math.sqrt(square) <= RADIUS - 3 * math.max(spacing.x, 1) then
      largest = math.max(largest, value == value and math.abs(value / MU) or math.huge)
    end
  end
  return largest
end

local function check(scan, on, what)
  scan.detector, scan.pixel = scan.detector or { 64, 12 }, 0.8
  local g = vox.parallel(scan)
  local projections, like = reference.balls(g, { { CENTRE, RADIUS, MU } }), vox.grid(on)
  local slices = projections:fbp({ geometry = g, like = like, method = "fourier" })
  local direct = projections:fbp({ geometry = g, like = like })
  t.near(worst(slices, MU), 0, 0.01, what)
  t.near(worst(slices, direct), 0, 0.01, what .. ", beside the direct method")
  -- The edges too: a shift of a tenth of a voxel would show here.
  t.near(slices, direct, 0.06 * MU, what .. ", all over")
end

t.slow("the Fourier method gives a ball's attenuation, and the direct method's slices", function()
  check({ views = 90 }, { size = { 54, 54, 5 }, spacing = 0.8 }, "plain")
  check({ views = 121, arc = -360, offset = 11.3 },
    { size = { 61, 50, 2 }, spacing = { 0.7, 0.8, 2 } }, "an offset detector and uneven voxels")
  check({ views = 90, tilt = 1, detector = { 64, 8 } }, { size = { 21, 16, 1 }, spacing = 0.3 },
    "a rolled detector and a small region")
  check({ views = 90 }, { size = { 20, 19, 1 }, spacing = 2.1 }, "voxels larger than the pixels")
end)

t.once("the Fourier method refuses what it cannot do", function()
  for words, g in pairs({
    ["cone beam"] = reference.cone({ views = 30 }),
    laminography = vox.parallel({ views = 30, arc = 360, detector = { 8, 8 }, laminography = 30 }),
  }) do
    t.fails(function()
      vox.volume({ size = { g.detector[1], g.detector[2], 30 } })
        :fbp({ geometry = g, method = "fourier" })
    end, words, "leave it out")
  end
end)

t.scan("streamed, the Fourier method gives the same bits", function()
  stream.compare({
    inputs = { p = stream.field({ 40, 151, 30 }) },
    code = [[
      local g = vox.parallel{views=30, detector={40, 151}, offset={1.2, 0.3}}
      return {slices = p:fbp{geometry=g, method="fourier", extend=false}}
    ]],
    memory = 900000,
  })
end)
