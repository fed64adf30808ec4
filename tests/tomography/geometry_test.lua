local reference = require("support.tomography")
local t = require("support.testing")
local vox = require("voxkiln")

local cone = reference.cone

local function refuses(make, options, ...)
  t.fails(function()
    make(options)
  end, ...)
end

t.once("the vectors are ASTRA's", function()
  local s, c = 0.5, math.sqrt(0.75)
  local g = cone({ views = 12, pixel = { 2, 3 }, offset = { 0.5, -1 } })
  t.near(
    g.vectors[2],
    { 90 * s, -90 * c, 0, -45 * s + c, 45 * c + s, -3, 2 * c, 2 * s, 0, 0, 0, 3 },
    1e-12
  )
  g = vox.parallel({ views = 6, detector = { 4, 5 }, pixel = { 2, 3 } })
  t.near(g.vectors[2], { s, -c, 0, 0, 0, 0, 2 * c, 2 * s, 0, 0, 0, 3 }, 1e-12)
  t.equal({ g.beam, g.views, g.detector, g.pixel }, { "parallel", 6, { 4, 5 }, { 2, 3 } })
  t.contains(tostring(g), "parallel beam, 6 views of 4 x 5 pixels of 2 x 3")
  t.equal(cone({ axis_to_detector = false, source_to_detector = 135 }).vectors, cone().vectors)
end)

t.once("tilts turn the detector about its centre", function()
  local function steps(tilt)
    return { table.unpack(cone({ views = 1, pixel = 1, tilt = tilt }).vectors[1], 4, 12) }
  end
  t.equal(steps(90), { 0, 45, 0, 0, 0, 1, -1, 0, 0 })
  local s, c = 0.5, math.sqrt(0.75)
  t.near(steps({ 0, 30, 0 }), { 0, 45, 0, 1, 0, 0, 0, s, c }, 1e-12)
  t.near(steps({ 0, 0, 30 }), { 0, 45, 0, c, s, 0, 0, 0, 1 }, 1e-12)
end)

t.once("with replaces the offset or the tilt, and keeps the other", function()
  local moved = { offset = { 2.5, -1 }, tilt = { 3, -4, 5 } }
  local g = cone({ offset = 7, tilt = 1, unit = "mm" })
  t.equal(g:with(moved).vectors, cone({ offset = moved.offset, tilt = moved.tilt }).vectors)
  t.equal(vox.with(g, { tilt = 2 }).vectors, cone({ offset = 7, tilt = 2 }).vectors)
  local kept = g:with({ offset = 0 })
  t.equal({ kept.offset, kept.tilt, kept.angles, kept.unit, g.offset },
    { { 0, 0 }, { 1, 0, 0 }, g.angles, "mm", { 7, 0 } })
  for bad, cause in pairs({
    [{ ofset = 1 }] = "did you mean offset?",
    [{ tilt = { 1, 2 } }] = "tilt must be one number or 3",
    [{ offset = 0 / 0 }] = "offset must be one number or 2",
    [{ tilt = { 0, 90, 0 } }] = "in the plane of the detector",
  }) do
    t.fails(function()
      g:with(bad)
    end, cause)
  end
end)

t.once("with moves a detector of vectors from where they have it", function()
  local view = { 0, -9, 0, 1, 9, 0, 2, 0, 0, 0.5, 0, -3 } -- skewed, and its rows run down
  local g = vox.geometry({ detector = { 4, 4 }, vectors = { view } })
  local moved = g:with({ offset = 5 }):with({ offset = { 1, 2 }, tilt = 90 })
  t.near(moved.vectors[1], { 0, -9, 0, -5, 9, -3, 0, 0, -2, -3, 0, -0.5 }, 1e-12)
  t.near(g:with({ tilt = { 0, 0, 30 } }).vectors[1][8], 1, 1e-12, "u moves away from the source")
  t.near(moved:with({ offset = 0, tilt = 0 }).vectors[1], view, 0)
end)

t.once("in laminography the beam rises toward the detector, which faces it", function()
  local s, c = 0.5, math.sqrt(0.75)
  t.near(cone({ laminography = 30, pixel = 1 }).vectors[1],
    { 0, -90 * c, -90 * s, 0, 45 * c, 45 * s, 1, 0, 0, 0, -s, c }, 1e-12)
  t.near(vox.parallel({ views = 2, detector = { 4, 4 }, laminography = 30 }).vectors[2],
    { c, 0, -s, 0, 0, 0, 0, 1, 0, s, 0, c }, 1e-12)
end)

t.once("a helix rises by its pitch in a turn, about the isocenter", function()
  local rows = cone({ views = 9, step = 90, pitch = 10 }).vectors
  t.near({ rows[1][3], rows[5][3], rows[9][3], rows[9][6] }, { -10, 0, 10, 10 }, 1e-12)
end)

t.once("601 views 0.6 degrees apart end at 360", function()
  local g = cone({ views = 601, step = 0.6 })
  t.near(g.angles[601], 360, 1e-12)
  t.near(g.vectors[601], g.vectors[1], 1e-12)
  t.near(cone({ views = 601 }).angles[601], 360 * 600 / 601, 1e-12)
end)

t.once("angles and vectors may come from a file, and are copied", function()
  local listed = { 0, 40, 80 }
  local g = cone({ views = false, angles = listed })
  listed[2], g.angles[3], g.vectors[1][1] = 1, 1, 1
  local read = cone({ views = false, angles = t.row({ 0, 40, 80 }, "f64") })
  t.equal({ g.angles, g.vectors }, { read.angles, read.vectors })
  local matrix = t.volume({ 12, 3, 1 }, "f64", function(x, y)
    return g.vectors[y + 1][x + 1]
  end)
  t.equal(vox.geometry({ detector = g.detector, vectors = matrix }).vectors, g.vectors)
end)

t.once("angles that look like radians are refused", function()
  refuses(cone, { views = 360, arc = 2 * math.pi }, "looks like radians")
  refuses(cone, { views = 100, step = 0.0314 }, "looks like radians")
  refuses(cone, { views = false, angles = { 0, math.pi / 4, math.pi / 2 } }, "looks like radians")
  t.equal(cone({ views = 10, arc = 5, degrees = true }).angles[10], 4.5)
  t.equal(cone({ views = false, angles = { 0, 1, 2 } }).views, 3)
end)

t.once("a wrong description names its fault", function()
  refuses(cone, { views = false }, "needs views= or angles=")
  refuses(cone, { arc = 200, step = 1 }, "arc or step, not both")
  refuses(cone, { angles = { 0, 90 } }, "views is 9, but there are 2 angles")
  refuses(cone, { views = false, angles = { 0, "90" } }, "angle 2 must be a finite number")
  refuses(cone, { views = false, angles = {} }, "from 1 to 1000000 angles")
  refuses(cone, { views = 1000001 }, "views must be")
  refuses(cone, { pixel = { 1, 0 } }, "pixel must be above 0")
  refuses(cone, { offset = { 1, 2, 3 } }, "offset must be one number or 2")
  refuses(cone, { detector = { 4, 4, 4 } }, "{columns, rows}")
  refuses(cone, { source_to_detector = 135 }, "either axis_to_detector or source_to_detector")
  refuses(cone, { axis_to_detector = false, source_to_detector = 50 }, "the right way round")
end)

t.once("a vector of zero length, or a flat view, is refused", function()
  local function view(beam, row, ...)
    local good = { 0, -9, 0, 0, 9, 0, 1, 0, 0, 0, 0, 1 }
    refuses(
      vox.geometry,
      { beam = beam, detector = { 4, 4 }, vectors = { good, row } },
      "view 2",
      ...
    )
  end
  view("cone", { 0, -9, 0, 0, 9, 0, 0, 0, 0, 0, 0, 1 }, "column step u", "zero length")
  view("cone", { 0, -9, 0, 0, 9, 0, 1, 0, 0, 0, 0, 0 }, "row step v", "zero length")
  view("cone", { 0, 9, 0, 0, 9, 0, 1, 0, 0, 0, 0, 1 }, "from the source", "zero length")
  view("parallel", { 0, 0, 0, 0, 9, 0, 1, 0, 0, 0, 0, 1 }, "ray direction", "zero length")
  view("cone", { 0, -9, 0, 0, 9, 0, 1, 0, 0, 2, 0, 0 }, "u and v are parallel")
  view("parallel", { 1, 0, 0, 0, 9, 0, 1, 0, 0, 0, 0, 1 }, "in the plane of the detector")
  view("cone", { 0, -9, 0 }, "12 finite numbers")
  view("cone", { 0, -9, 0, 0, 9, 0, 1, 0, 0, 0, 0, 0 / 0 }, "12 finite numbers")
end)

t.once("projections that do not fit the geometry are refused", function()
  local g = cone()
  for _, name in ipairs({ "backproject", "fbp", "sirt", "cgls", "find_center" }) do
    local function reconstruct(size)
      local iterations = (name == "sirt" or name == "cgls") and 1 or nil
      vox[name](vox.volume({ size = size }), { geometry = g, iterations = iterations })
    end
    refuses(reconstruct, { 37, 35, 8 }, "are 37 x 35 x 8", "37 columns, 35 rows and 9 views")
    refuses(reconstruct, { 37, 9, 35 }, 'permute{axes="xzy"}')
  end
end)

t.once("a source inside the volume, and mixed units, are refused", function()
  local big, p =
    vox.volume({ size = { 4, 4, 4 }, spacing = 50 }), vox.volume({ size = { 37, 35, 9 } })
  for _, work in ipairs({
    function(g, v)
      v:project({ geometry = g })
    end,
    function(g, v)
      p:backproject({ geometry = g, like = v })
    end,
    function(g, v)
      p:fbp({ geometry = g, like = v })
    end,
  }) do
    t.fails(function()
      work(cone(), big)
    end, "in view 1 the source is inside the volume", "200 x 200 x 200")
    t.fails(function()
      work(cone({ unit = "mm" }), big:with({ unit = "um" }))
    end, "cannot mix the units mm and um")
  end
end)
