local stream = require("support.stream")
local t = require("support.testing")

-- Tall, so that an eighth of it still holds a few planes and views.
local SIZE, DETECTOR = { 20, 18, 200 }, { 26, 105 }
local ROOM_FOR_32_PLANES = 100000

-- White noise shows a row that is missing or misplaced better than any object.
local function noise(size)
  return t.volume(size, "f32", function()
    return math.random() - 0.3
  end)
end

local function inputs(views, detector)
  detector = detector or DETECTOR
  return { v = noise(SIZE), p = noise({ detector[1], detector[2], views }) }
end

-- Lua for `code`. They take the detector and the views from p.
local SCANS = [[
  local function scan(o)
    o.views, o.detector, o.pixel = p.size.z, {p.size.x, p.size.y}, o.pixel or {2, 4}
    return o
  end
  local function cone(o)
    o.source_to_axis, o.axis_to_detector = o.source_to_axis or 150, 150
    return vox.cone(scan(o))
  end
  local results = {}
  local function both_ways(name, g, like, rays)
    results["back " .. name] = p:backproject{geometry=g, like=like}
    results["transpose " .. name] =
      p:backproject{geometry=g, like=like, matched=true, supersample=rays}
    results["project " .. name] = like:project{geometry=g, matched=true, supersample=rays}
  end
]]

-- By the first word of a result's name. Projections reach 30 here, backprojections 10 and fbp 1.
local function tolerances(by_kind)
  return setmetatable({}, {
    __index = function(_, name)
      return by_kind[name:match("%a+")]
    end,
  })
end

local ROUNDING = tolerances({ project = 2e-4, transpose = 1e-4, back = 1e-4, fbp = 2e-5 })

t.scan("a cone beam agrees on any number of ranks, in an eighth of the volume", function()
  stream.compare({
    inputs = inputs(16),
    code = SCANS .. [[
      both_ways("cone", cone{}, v)
      results.fbp = p:fbp{geometry=cone{}, like=v}
      return results
    ]],
    tolerances = ROUNDING,
  })
end)

t.case("with room for 32 planes, fbp and backproject are equal bit for bit", function()
  stream.compare({
    inputs = inputs(12),
    memory = ROOM_FOR_32_PLANES,
    ranks = { 1 },
    code = SCANS .. [[
      return {
        fbp = p:fbp{geometry=cone{}, like=v},
        tilted = p:backproject{geometry=cone{tilt=4}, like=v},
      }
    ]],
  })
end)

t.scan("fbp streams every scan that it takes", function()
  stream.compare({
    inputs = inputs(24),
    memory = ROOM_FOR_32_PLANES,
    ranks = { 1 },
    code = SCANS .. [[
      local lying = vox.grid{size={200, 4, 6}, direction={{0, 0, 1}, {1, 0, 0}, {0, 1, 0}}}
      local parallel = vox.parallel(scan{pixel={1, 0.7}, isocenter={9, 8, 60}})
      local counts = (p * 1000):astype{dtype="i16"}
      return {
        short = p:fbp{geometry=cone{arc=-210}, like=v, filter="hann", cutoff=0.8},
        offset = p:fbp{geometry=cone{offset={7.3, -20.6}}, like=v},
        tilted = p:fbp{geometry=cone{tilt={3, 3, -2}}, like=v},
        turned = p:fbp{geometry=cone{tilt=90}, like=v},
        parallel = counts:fbp{geometry=parallel, like=v},
        lying = p:fbp{geometry=cone{}, like=lying},
        field = p:fbp{geometry=cone{pixel={1, 4}, offset={0, 0.5}}},
      }
    ]],
    tolerances = { turned = 2e-5, lying = 2e-5, field = 2e-5 },
  })
end)

t.scan("the projectors stream any path and any grid", function()
  stream.compare({
    inputs = inputs(10, { 26, 40 }),
    ranks = { 1 },
    code = SCANS .. [[
      both_ways("helix", cone{arc=700, pitch=90, pixel=2}, v, 2)
      both_ways("parallel", vox.parallel(scan{pixel={1, 3}, tilt=10}), v)
      both_ways("near", cone{source_to_axis=16, pixel=20}, v)
      local vectors = {}
      for i = 1, p.size.z do -- from above, from below and from the side, in no order
        local c, s = math.cos(2.4 * i), math.sin(2.4 * i)
        vectors[i] = {0, 300 * c, 300 * s, 1, -200 * c, -200 * s, 2, 0.1, 0, 0, -4 * s, 4 * c}
      end
      local anywhere = vox.geometry{beam="cone", detector={p.size.x, p.size.y}, vectors=vectors}
      both_ways("anywhere", anywhere, v)
      local leaning = {{0.8, 0, 0.6}, {0, -1, 0}, {-0.6, 0, 0.8}}
      both_ways("leaning", cone{}, v:with{direction=leaning, spacing={1, 1.3, 0.4}})
      return results
    ]],
    tolerances = ROUNDING,
  })
end)
