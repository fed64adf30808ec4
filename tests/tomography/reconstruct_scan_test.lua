-- Whole scans, from a scanner's files to a volume. The simulated ones are closed-form chords.
local chords = require("support.chords")
local files = require("io.files")
local t = require("support.testing")
local vox = require("voxkiln")
local zeiss = require("io.zeiss")

local WHITE, MU = 40000, 0.5

-- A ball with holes in it. Lengths are in mm, and a voxel is 0.1.
local BODIES = {
  { { 0.2, 0, 0 }, { 1.7, 1.5, 1.1 }, MU },
  { { 0.9, 0.5, 0.3 }, 0.35, -MU },
  { { -0.6, -0.7, -0.4 }, 0.3, -MU },
}
local CONE = {
  views = 120,
  detector = { 48, 32 },
  pixel = 0.2,
  unit = "mm",
  source_to_axis = 20,
  source_to_detector = 40,
}
local PCA = "[Geometry]\nFDD=40\nFOD=20\nVoxelSizeX=0.1\n[CT]\nNumberImages=120\n"
  .. "[Image]\nFreeRay=40000\n"

local function counts_of(g, bodies, fault)
  local lines = chords.scan(g, bodies, 2):add_noise({ photons = 1e6 })
  local formula = ("%d * exp(-p) * (%s)"):format(WHITE, fault or 1)
  return vox.map(formula, { p = lines }, { dtype = "u16" })
end

-- Its detector is off centre and rolled, with a dead column and a zinger.
local function write_faulty_scan()
  local g = vox.cone(CONE):with({ offset = 2.3, tilt = 1.5 })
  local counts = counts_of(g, BODIES, "x != 15")
  counts:set(28, 16, 50, 65000)
  counts:write(t.path("scan/ball%05d.tif"))
  t.write("scan/ball.pca", PCA)
  return t.path("scan")
end

-- What it prints and warns of, and then its results.
local function reconstruct(path, o)
  local own, lines = print, {}
  _G.print = function(line)
    lines[#lines + 1] = line
  end
  local is_done, said, volume, found = pcall(files.remarks, vox.reconstruct_scan, path, o)
  _G.print = own
  assert(is_done, said)
  return table.concat(lines, "\n") .. "\n" .. said, volume, found
end

local function at(v, point)
  local voxel = {}
  for axis = 1, 3 do
    voxel[axis] = math.floor((point[axis] - v.origin[axis]) / v.spacing[axis] + 0.5)
  end
  return v:get(table.unpack(voxel))
end

local function check_ball(v, scale)
  local points = { { -0.5, 0.5, 0 }, { 0.9, -0.6, 0 }, BODIES[2][1], BODIES[3][1], { 0, 1.9, 0 } }
  for i, point in ipairs(points) do
    point = { point[1] * scale, point[2] * scale, point[3] * scale }
    t.near(at(v, point) * scale / MU, i <= 2 and 1 or 0, i <= 2 and 0.03 or 0.1, "point " .. i)
  end
end

t.scan("it finds and mends a scan's faults, and says so", function()
  local path = write_faulty_scan()
  local said, v, found = reconstruct(path)
  t.contains(said, "Waygate", "in memory", "replaced 1 values", "column 21.", "fbp")
  assert(tonumber(said:match("gave up (%d+)")) >= 32, said)
  assert(not said:find("voxkiln:") and not said:find("reconstruct_scan:"), said)
  t.near({ found.offset[1], found.tilt[1], found.column }, { 2.3, 1.5, 23.5 - 2.3 }, 0.15)
  check_ball(v, 1)
  t.equal(v:get(0, 0, v.size.z // 2), 0, "outside the view")

  local set = { offset = found.offset, tilt = found.tilt, outliers = found.outliers, quiet = true }
  local nothing, again = reconstruct(path, set)
  t.equal({ nothing, again }, { "\n", v })
  set.stream = true
  again = select(2, reconstruct(path, set))
  assert(again.streamed)
  t.near(again:load(), v, 1e-4)
  set.stream, set.quiet, set.preview = nil, false, 21
  said, again = reconstruct(path, set)
  local slice = v:crop({ from = { 0, 0, 21 }, size = again.size })
  t.near((again - slice):std(), 0, 0.01 * MU, "part of a rolled detector is resampled otherwise")
  assert(tonumber(said:match("from rows (%d+)")) > 0, said)
end)

t.scan("each step can be turned off", function()
  local path = write_faulty_scan()
  local _, v = reconstruct(path, {
    outliers = false,
    rings = false,
    calibrate = false,
    extend = false,
    mask = false,
    filter = "ramp",
  })
  local s = vox.read_scan(path)
  local lines = s.projections:normalize({ flat = s.flat })
  t.equal(v, lines:fbp({ geometry = s.geometry, extend = false }))
end)

t.scan("a binned scan, and a preview that finds its own axis", function()
  counts_of(vox.cone(CONE):with({ offset = -1.7 }), BODIES):write(t.path("scan/ball%05d.tif"))
  local path = t.write("scan/ball.pca", PCA)
  local _, v = reconstruct(path, { bin = 2, roll = false })
  t.near({ v.spacing, at(v, { -0.5, 0.5, 0 }) }, { { 0.2, 0.2, 0.2 }, MU }, 0.02)
  local said, slice, found = reconstruct(path, { preview = true })
  t.contains(said, "roll=true")
  t.near({ found.offset[1], slice.size.z }, { -1.7, 1 }, 0.1)
end)

t.scan("it streams by itself when the scan does not fit", function()
  local path, out = write_faulty_scan(), t.path("out.nrrd")
  local status, output = t.voxkiln({
    "--memory",
    "3M",
    "reconstruct_scan",
    path,
    out,
    "offset=2.3",
    "tilt=1.5",
  })
  t.equal(status, 0, output)
  t.contains(output, "streamed")
  check_ball(vox.read(out), 1)
end)

t.scan("a dithered Zeiss scan", function()
  math.randomseed(1)
  local angles, across, down = {}, {}, {}
  for i = 1, 120 do
    angles[i], across[i], down[i] = -3 * i, math.random(-2, 2), math.random(-2, 2)
  end
  local wide = vox.cone({
    views = 120,
    angles = files.ramp(3, 120, 3),
    detector = { 56, 36 },
    pixel = 0.2,
    offset = 1.2,
    source_to_axis = 20,
    source_to_detector = 40,
  })
  local steady = counts_of(wide, BODIES):totable()
  local images = t.volume({ 52, 32, 120 }, "u16", function(x, y, z) -- which the shifts move back
    return steady[1 + x + 2 + across[z + 1] + 56 * (y + 2 + down[z + 1] + 36 * z)]
  end)
  local _, v, found = reconstruct(t.write("a.txrm", zeiss.file(images, {
    ["ImageInfo/PixelSize"] = zeiss.floats(100),
    ["ImageInfo/Angles"] = files.pack("<f", angles),
    ["ImageInfo/StoRADistance"] = zeiss.floats(-20),
    ["ImageInfo/DtoRADistance"] = zeiss.floats(20),
    ["Alignment/X-Shifts"] = files.pack("<f", across),
    ["Alignment/Y-Shifts"] = files.pack("<f", down),
  })))
  t.near({ found.flat, found.offset[1] }, { WHITE, 1.2 }, 0.1)
  check_ball(v, 1000)
end)

local LOG = [[
Filename Prefix=rod~0%d
Number Of Files=120
Object to Source (mm)=20
Camera to Source (mm)=40
Image Pixel Size (um)=100
Reference Intensity=40000
Rotation Step (deg)=3
Number of connected scans=2
Current scan number=%d
Scanning position=%g mm
]]

t.scan("the parts of a tall scan are joined, whichever way they go", function()
  for order, heights in pairs({ down = { -1, 1 }, up = { 1, -1 } }) do
    for part = 0, 1 do
      local z = -heights[part + 1]
      local rod = {
        { { 0, 0, z }, { 1.2, 1, 2.3 }, MU, shear = { 0.3, 0 } },
        { { 0, 0.3, z + 1.5 }, 0.3, -MU },
      }
      counts_of(vox.cone(CONE), rod):write(t.path(("%s/rod~0%d%%04d.tif"):format(order, part)))
      t.write(("%s/rod~0%d.log"):format(order, part), LOG:format(part, part + 1, 5 + 2 * part))
    end
    local _, v, found = reconstruct(t.path(order), { calibrate = false, rings = false })
    t.equal({ found.order, v.size.z, #found.parts }, { order, 32 + 20, 2 })
    for z = -1.85, 1.9, 0.1 do -- the first part's middle, at -1, is the origin
      t.near(at(v, { 0.3 * z, -0.2, z + 1 }), MU, 0.04 * MU, "the rod at " .. z)
    end
    t.near(at(v, { 0, 0.3, 1.5 + 1 }), 0, 0.15 * MU, "the hole")
  end
end)

t.scan("a limited arc, a wide object and a header's beam hardening", function()
  local g = vox.parallel({ views = 60, arc = 180, detector = { 32, 1 } })
  local disc = { { { 2, 0, 0 }, { 9, 9, 1e6 }, 0.05 } }
  chords.scan(g, disc):crop({ size = { 32, 1, 40 } }):write(t.path("lines.npy"))
  local said, v, found = reconstruct(t.path("lines.npy"), { step = 3 })
  t.contains(said, "look like line integrals", "less than 180", "fbp cannot take this scan")
  t.equal({ found.method, found.normalize }, { "sirt", false })
  t.near(at(v, { 2, 0, 0 }), 0.05, 0.005)

  local o = { arc = 180, flat = WHITE, offset = 0 }
  counts_of(g, { { { 0, 0, 0 }, { 22, 22, 1e6 }, 0.05 } }):write(t.path("wide.npy"))
  v, found = select(2, reconstruct(t.path("wide.npy"), o))
  assert(found.extend and at(v, { 14.5, 0.5, 0 }) < 1.3 * at(v, { 0.5, 0.5, 0 }))

  said = reconstruct(t.data("cases/nikon_golden"), { calibrate = false, preview = true })
  t.contains(said, "0.75,0.25, from the scan's header")
end)

t.scan("phase retrieval and beam hardening are those of their own operations", function()
  local g = vox.parallel({ views = 60, arc = 180, detector = { 32, 4 }, pixel = 2, unit = "um" })
  local lines = chords.scan(g, { { { 4, 0, 0 }, { 18, 18, 1e6 }, 0.02 } })
  lines:write(t.path("lines.npy"))
  local _, v = reconstruct(t.path("lines.npy"), {
    arc = 180,
    pixel = 2,
    unit = "um",
    normalize = false,
    rings = false,
    offset = 0,
    extend = false,
    delta_beta = 100,
    energy = 20,
    distance = 1e4,
    hardening = { 1, 0.5 },
  })
  lines = lines:retrieve_phase({ geometry = g, delta_beta = 100, energy = 20, distance = 1e4 })
    :linearize({ coefficients = { 1, 0.5 } })
  t.equal(v, lines:fbp({ geometry = g, filter = "shepp-logan", mask = true, extend = false }))
end)

t.scan("the tooth and the neutron sinogram", function()
  local _, v, found = reconstruct(t.data("formats/hdf5/tooth.h5"), { preview = 0 })
  t.near(found.column, 296, 1)
  t.near(v:sum(), 289.4, 3)
  local o = { arc = 360, inclusive = true, bin = 2 }
  _, v, found = reconstruct(t.data("ct/neutron_sinogram.tif"), o)
  -- The axis wanders from 244.45 to 244.95 during the scan, by the edges of opposite views.
  t.near(found.column, 244.7, 0.25)
  assert(v:min() > -0.15 * v:max(), "streaks from its two bad columns")
end)

t.once("options that cannot be honoured are refused before any work", function()
  local path = t.path("a.npy")
  vox.volume({ size = { 8, 2, 30 }, dtype = "u16" }):write(path)
  for phrase, o in pairs({
    ["bin must be"] = { bin = 3 },
    ["needs delta_beta"] = { energy = 20 },
    ["needs the energy"] = { delta_beta = 100 },
    ["iterations= does not apply to the method fbp"] = { iterations = 5 },
    ["filter= does not apply to the method cgls"] = { method = "cgls", filter = "hann" },
    ["preview must be a slice from 0 to 1"] = { preview = 2 },
    ["normalize=false"] = { normalize = false },
    ["flat is 8 x 1 x 1"] = { flat = vox.volume({ size = { 8, 1, 1 } }) },
  }) do
    o.arc, o.flat, o.quiet = 180, o.flat or 100, true
    t.fails(function()
      vox.reconstruct_scan(path, o)
    end, phrase)
  end
end)
