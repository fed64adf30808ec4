-- inspect, from a script and from the shell, on a block whose flaws are planted.
local engine = require("support.engine")
local parts = require("support.parts")
local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local FEATURES = "Name;Shape;x;y;z;diameter;tolerance;form\r\n"
  .. "<b>bore;Cylinder;6;-6;0;;0,1;\r\nbase;plane;0;0;-8;;;0,3\r\n"
  .. "tight;cylinder;6;-6;0;9,5;0,1;\r\n"

local function cad()
  return parts.mesh(parts.BLOCK, 76, 0.5):with({ unit = "mm" })
end

-- In voxels of 0.5 mm, on a grid that is turned and far from the CAD mesh.
local function scan_of(depth)
  local v = parts.coverage(depth, 76, 0.5):gaussian({ sigma = 0.5 }):add_noise({ photons = 1e4 })
  return v:with({
    unit = "mm",
    origin = { 80, 5, -9 },
    direction = {
      { 0, 0.6, 0.8 },
      { 0, -0.8, 0.6 },
      { 1, 0, 0 },
    },
  })
end

-- A pore of diameter 4, 3 below the base; a small one; and a dent 0.8 deep in the base.
local FLAWED = ("min(min(%s, hypot(hypot(u + 6, v), w + 3) - 2), "
    .. "min(hypot(hypot(u + 2, v - 5), w - 3) - 1, hypot(hypot(u + 3, v + 6), w + 13.2) - 6))")
  :format(parts.BLOCK)

t.scan("it finds a dent, the pores and the features, in the CAD mesh's place", function()
  t.write("features.csv", FEATURES)
  local result = vox.inspect(scan_of(FLAWED), {
    cad = cad(),
    tolerance = 0.25,
    min_wall = 2,
    max_porosity = 1,
    features = vox.read(t.path("features.csv")),
    quiet = true,
  })
  t.equal({ result.verdict, #result.deviations, #result.pores, #result.thin_walls },
    {
      "fail",
      1,
      2,
      0,
    })
  local dent, large, small = result.deviations[1], result.pores[1], result.pores[2]
  t.near({ dent.value_mm, dent.z_mm }, { -0.8, -7.2 }, 0.06)
  t.near({ dent.x_mm, dent.y_mm }, { -3, -6 }, 0.8)
  t.near({ large.diameter_mm, large.x_mm, large.y_mm, large.z_mm }, { 4, -6, 0, -3 }, 0.2)
  t.near({ large.depth_mm, large.sphericity }, { 3, 1 }, 0.3)
  t.equal({ large.too_small_for_shape, small.too_small_for_shape, small.sphericity == nil },
    {
      false,
      true,
      true,
    })
  local summary = result.summary[1]
  t.near(summary.porosity_percent, 100 * 37.7 / summary.volume_mm3, 0.06)
  t.near(summary.thinnest_wall_mm, 3.6, 0.2, "between the bore and the notch")
  t.equal(result.features:column("verdict"), { "pass", "pass", "fail" })
  t.near({ result.features[1].nominal_mm, result.features[3].error_mm }, { 10, 0.5 }, 0.03)
  result.report:write(t.path("report.html"))
  t.contains(t.read(t.path("report.html")), "&lt;b&gt;bore", "Out of tolerance", "volume_mm3")
end)

t.scan("the shell writes a report and its tables, with a row for each part", function()
  cad():write(t.path("cad.stl"))
  scan_of(parts.BLOCK):write(t.path("good.nrrd"))
  scan_of(FLAWED):write(t.path("bad.nrrd"))
  local words = { "inspect", "good.nrrd", "bad.nrrd", "all.html", "cad=cad.stl", "tolerance=0.25" }
  t.contains(engine.run(0, words), "verdict        pass", "failed         deviation")
  local summary = vox.read(t.path("all_summary.csv"))
  t.equal({ summary:column("part"), summary:column("verdict") },
    {
      { "good.nrrd", "bad.nrrd" },
      {
        "pass",
        "fail",
      },
    })
  t.equal(vox.read(t.path("all_pores.csv")):column("part"), { "bad.nrrd", "bad.nrrd" })
  t.contains(engine.run(0, { "inspect", "bad.nrrd", "all.html", "max_pore=5" }), "pass")
  t.equal(#vox.read(t.path("all_deviations.csv")), 0)
end)

t.scan("a part that the scan cuts off cannot pass", function()
  local cut, result = scan_of(parts.BLOCK):crop({ from = { 0, 0, 0 }, size = { 58, 76, 76 } }), nil
  t.contains(table.concat(t.warnings(function()
    result = vox.inspect(cut, { cad = cad(), tolerance = 0.5, quiet = true })
  end)), "reaches beyond the scan")
  t.equal(result.verdict, "incomplete")
end)

t.scan("a cavity that is missing, a second body and a point astray do not pass unseen", function()
  local function inspected(depth, o)
    local result
    o.quiet = true
    local warnings = t.warnings(function()
      result = vox.inspect(scan_of(depth), o)
    end)
    return result, table.concat(warnings)
  end
  local cavity = "hypot(hypot(u + 6, v), w + 3) - 2"
  local hollow = parts.mesh(("min(%s, %s)"):format(parts.BLOCK, cavity), 76, 0.5)
  local result, warnings = inspected(parts.BLOCK, { cad = hollow, tolerance = 0.5 })
  t.contains(warnings, "closed cavities (1)")
  t.equal(result.verdict, "incomplete")
  local astray = vox.table({ { shape = "plane", x = 0, y = 0, z = 0, form = 9 } })
  local two = ("max(%s, 3.5 - hypot(hypot(u, v), w - 14))"):format(parts.BLOCK)
  result, warnings = inspected(two, { features = astray })
  t.contains(warnings, "only the largest body")
  t.contains(result.features[1].note, "far from the part")
  t.equal(result.verdict, "fail")
end)

t.scan("the padding around a scanner's view is not taken for the air", function()
  local ball = parts.coverage("9 - hypot(hypot(u, v), w)", 48, 1):add_noise({ photons = 1e4 })
  local padded = vox.map("hypot(x - 23.5, y - 23.5) < 23 ? 2e4 * (1 + a) : 0", { a = ball })
  local surface, found = padded:find_surface()
  t.near({ found.air, found.material }, { 2e4, 4e4 }, 300)
  t.near(surface:fit({ shape = "sphere", near = { 9, 0, 0 } }).diameter, 18, 0.1)
  local bar = parts.coverage("min(20 - abs(u), 20 - abs(v))", 48, 1):gaussian({ sigma = 0.8 })
  t.near(select(2, bar:find_surface()).level, 0.5, 0.02, "a long bar in clean air is no view")
end)

t.scan("the wrong CAD mesh, an open one, air and a bad feature are each named", function()
  local scan = scan_of(parts.BLOCK)
  local ring = parts.mesh("5 - hypot(hypot(u, v) - 11, w)", 36)
  t.fails(function() vox.inspect(scan, { cad = ring }) end, "not this part")
  t.fails(function() vox.inspect(scan, { cad = parts.mesh(parts.BLOCK, 24) }) end, "is open")
  t.fails(function() vox.inspect(scan_of("-9"), { cad = ring }) end, "a scan of air")
  t.fails(function() vox.inspect(scan, { tolerance = 1 }) end, "needs cad=")
  local function with_feature(row)
    return function() vox.inspect(scan, { features = vox.table({ row }), quiet = true }) end
  end
  t.fails(with_feature({ shape = "cylinder", x = 1, y = 2 }), "feature 1 has no z")
  t.fails(with_feature({ shape = "bore", x = 1, y = 2, z = 3 }), "shape of feature 1")
  t.contains(
    table.concat(t.warnings(with_feature({
      shape = "plane",
      x = 1,
      y = 2,
      z = 3,
      from = 1,
      tolerence = 1,
    }))), "tolerence")
end)

t.large("a scan on disk gives the same tables", function()
  if vox.device().kind == "emulate" then
    t.skip("it is too slow here")
  end
  stream.compare({
    inputs = { v = scan_of(FLAWED) },
    memory = 200000000,
    ranks = { 1 },
    code = "local r = vox.inspect(v, {quiet=true}) return {pores = r.pores, summary = r.summary}",
  })
end)
