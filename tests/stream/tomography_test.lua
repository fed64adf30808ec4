local chords = require("support.chords")
local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

-- Tall, so that an eighth of it still holds a few planes and views.
local SIZE, DETECTOR = { 20, 18, 200 }, { 26, 105 }
local ROOM_FOR_32_PLANES = 110000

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

t.scan("fbp streams wide objects, masks, laminography, curved detectors and helices", function()
  stream.compare({
    inputs = { p = noise({ 26, 50, 24 }), v = noise(SIZE), long = noise({ 26, 9, 300 }) },
    memory = ROOM_FOR_32_PLANES,
    ranks = { 1, stream.rank_counts()[2] },
    code = SCANS .. [[
      local curved = cone{curved=true, offset=0.25, pixel={4, 8}}
      results.wide = p:fbp{geometry=cone{tilt=3, pixel={1.5, 8}}, like=v, extend=true, mask=true}
      results.leaning = p:fbp{geometry=cone{laminography=20}, like=v, extend=false}
      results.fbp = p:fbp{geometry=curved, like=v, extend=false}
      both_ways("curved", curved, v)
      p = long
      local helix = cone{arc=3600, pitch=19, curved=true, pixel={1.5, 4}}
      results.helix = p:fbp{geometry=helix, like=v, extend=true, mask=true}
      return results
    ]],
    tolerances = ROUNDING,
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

t.scan("a scan is simulated and prepared with the same values", function()
  local scan = { views = 90, arc = 360, detector = { 32, 41 }, offset = 2.3, tilt = 3 }
  local p = vox.phantom({ size = { 22, 22, 40 } }):project({ geometry = vox.parallel(scan) }) / 8
  stream.compare({
    inputs = {
      p = vox.map("x == 9 && y % 3 == 0 ? 1 : p + 0.1 * (x == y)", { p = p }),
      flat = (noise({ 32, 41, 40 }) * 500 + 20000):astype({ dtype = "u16" }),
    },
    code = [[
      local counts = p:add_noise{photons=20000, seed=5, counts=true}:astype{dtype="u16"}
      local clean = counts:normalize{flat=flat, dark=3}:remove_rings{radius=3}
      local nominal = vox.parallel{views=90, arc=360, detector={32, 41}, tilt=3}
      local g, column = clean:find_center{geometry=nominal, row=17, rows=5}
      assert(math.abs(column - 13.2) < 0.5)
      return {
        head = vox.phantom{like=p, supersample=2},
        clean = clean,
        integers = counts:remove_rings{radius=2},
        found = {column, g.offset[1]},
      }
    ]],
  })
end)

t.scan("a scan on disk gives the same axis, roll and hardening", function()
  math.randomseed(2)
  local bodies = chords.scattered(12, 12, 14, 4, -1)
  table.insert(bodies, { { 1, 0, 0 }, { 20, 18, 1e6 }, 1 })
  local g = vox.parallel({ views = 90, arc = 360, detector = { 56, 41 }, offset = 2.3, tilt = 3 })
  stream.compare({
    inputs = {
      p = vox.map("-log((exp(-0.1 * l) + exp(-0.03 * l)) / 2)", { l = chords.scan(g, bodies, 2) }),
    },
    memory = 2000000,
    code = [[
      local g, found = p:calibrate{geometry=vox.parallel{views=90, arc=360, detector={56, 41}}}
      local coefficients = p:find_hardening{geometry=g}
      assert(math.abs(found.tilt[1] - 3) < 0.1 and #coefficients > 1)
      local straight = p:linearize{coefficients=coefficients}
      return {pose = {found.offset[1], found.tilt[1]}, straight = straight}
    ]],
    tolerances = { pose = 1e-3, straight = 1e-3 },
  })
end)

t.scan("sirt and cgls iterate on disk", function()
  stream.compare({
    inputs = inputs(8, { 26, 40 }),
    memory = ROOM_FOR_32_PLANES,
    ranks = { 1, stream.rank_counts()[2] },
    code = SCANS .. [[
      local g = cone{pixel={2, 11}}
      local sirt, slowly = p:sirt{geometry=g, like=v, iterations=2, min=0, matched=true}
      local cgls, quickly = p:cgls{geometry=g, initial=v, iterations=2}
      return {sirt=sirt, cgls=cgls, residuals={slowly, quickly}}
    ]],
    -- The values reach 12, and devices differ by 3e-4: sirt magnifies the rounding of short rays.
    tolerances = { sirt = 2e-4, cgls = 1e-4, residuals = 1e-5 },
  })
end)

t.case("stream=true sends the result of a scan in memory to disk", function()
  local v, g = noise({ 12, 10, 9 }), vox.parallel({ views = 8, detector = { 16, 9 } })
  local p = v:project({ geometry = g, matched = true })
  local function check(input, name, o)
    local whole = vox[name](input, o)
    o.stream = true
    local result = vox[name](input, o)
    assert(result.streamed and result.grid == whole.grid, name)
    t.near(result:load(), whole, 1e-4, name)
  end
  check(v, "project", { geometry = g, matched = true })
  check(v, "resample", { spacing = 0.7 })
  check(p, "fbp", { geometry = g })
  check(p, "cgls", { geometry = g, iterations = 2 })
  t.fails(function()
    p:stream():fbp({ geometry = vox.parallel({ views = 8, detector = { 9, 16 } }) })
  end, "the geometry has 9 columns")
end)

t.case("resample gives the same voxels, on an oblique grid too", function()
  stream.compare({
    inputs = { v = noise({ 24, 30, 100 }):with({ spacing = { 1, 1, 0.5 }, origin = { 5, 0, 3 } }) },
    ranks = { 1, stream.rank_counts()[3] },
    code = [[
      local direction = {{0.8, 0, 0.6}, {0.36, 0.8, -0.48}, {-0.48, 0.6, 0.64}}
      local oblique = vox.grid{size={30, 28, 20}, origin={4, -3, 6}, direction=direction}
      local mask = v:threshold{above=0.2}
      return {
        finer = v:resample{size={31, 20, 163}},
        coarser = v:resample{spacing={2, 2, 11}},
        oblique = v:resample{like=oblique},
        mask = mask:resample{like=oblique},
        halved = mask:resample{size={12, 15, 50}},
      }
    ]],
  })
end)

t.case("read_scan leaves a scanner's images on disk", function()
  local counts = (noise({ 16, 12, 60 }) * 400 + 500):astype({ dtype = "u16" })
  counts:write(t.path("pin/pin_%04d.tif"))
  local folder = t.write(
    "pin/pin.xtekct",
    "[XTekCT]\nName=pin\nProjections=60\nAngularStep=6\nSrcToObject=20\nSrcToDetector=80\n"
    .. "WhiteLevel=1000\nDetectorPixelSizeX=0.2\nDetectorPixelSizeY=0.2\n"
  )
  local function reconstruct(s)
    return s.projections:normalize({ flat = s.flat, dark = s.dark })
      :fbp({ geometry = s.geometry, extend = false })
  end
  local result = reconstruct(vox.read_scan(folder, { stream = true }))
  assert(result.streamed)
  t.equal(result:load(), reconstruct(vox.read_scan(folder)))
end)

t.case("read_scan streams any views of an NXtomo file, past an image that is no view", function()
  local function keys(...)
    return ("<" .. ("i8"):rep(8)):pack(2, 2, 1, 1, ...)
  end
  local bytes = t.read(t.data("formats/hdf5/gen_nxtomo.nxs"))
  local first, last = assert(bytes:find(keys(0, 0, 0, 0), 1, true))
  local path =
    t.write("gap.nxs", bytes:sub(1, first - 1) .. keys(0, 0, 0, 3) .. bytes:sub(last + 1))
  local images, s = vox.read(path), vox.read_scan(path, { stream = true })
  assert(s.projections.streamed and s.flat.streamed)
  local views = s.projections:crop({ from = { 0, 0, 1 }, size = { 37, 22, 4 } }):load()
  for z, image in ipairs({ 5, 6, 8, 9 }) do
    t.equal(views:slice({ z = z - 1 }), images:slice({ z = image }))
  end
end)
