-- What users took from release 0.1 still runs, and gives the right results. The copies in 0.1/ are
-- never edited: when one fails, mend the product.
local engine = require("support.engine")
local install = require("support.install")
local t = require("support.testing")
local vox = require("voxkiln")

local RELEASE = t.tests .. "/released/0.1/"

-- The interface is under test here. Other files hold the kernels to account under emulate.
local function case(name, body)
  engine.on("cpu cuda", name, body)
end

local function example(name, ...)
  return engine.run(0, { "run", RELEASE .. "examples/" .. name .. ".lua", ... })
end

local function read(name, options)
  return vox.read(t.path(name), options)
end

engine.plain("the copies are as they were released", function()
  install.run("cd %s && sha256sum --check --quiet SHA256SUMS", RELEASE)
end)

-- The examples in the operations' help, which check their own results ----------------------------

for _, entry in ipairs(dofile(RELEASE .. "help_examples.lua")) do
  case("the example of " .. entry[1], function()
    engine.run(0, { "-e", entry[2] })
  end)
end

-- The folder of examples -------------------------------------------------------------------------

case("custom_kernel.lua removes more noise than a Gaussian", function()
  local noise, ours, gaussian = example("custom_kernel"):match("from (%S+) to (%S+);.* it (%S+)")
  assert(tonumber(ours) < tonumber(noise) / 3 and tonumber(ours) < tonumber(gaussian))
  local head = vox.phantom({ size = { 96, 96, 96 } })
  t.near((read("diffused.nrrd") - head):std(), tonumber(ours), 1e-4)
end)

case("deviation.lua finds the dent and the bulge", function()
  example("deviation")
  local values = read("deviation.ply").values:totable()
  table.sort(values)
  t.near({ values[1], values[#values // 2], values[#values] }, { -0.4, 0, 0.4 }, 0.04)
end)

case("find_peaks.lua finds each bead", function()
  t.contains(example("find_peaks"), "512 voxels are peaks")
  local peaks = read("beads_peaks.tif")
  local astray = "p && (abs(x % 12 - 6) > 1 || abs(y % 12 - 6) > 1 || abs(z % 12 - 6) > 1)"
  t.equal({ peaks:count(), vox.map(astray, { p = peaks }):count() }, { 512, 0 })
end)

case("inspect_part.lua finds the pores that it plants", function()
  local output = example("inspect_part", "size=96", "pores=10")
  t.contains(output, "found 10 of 10, with 0 false")
  t.equal(#read("valve_pores.csv"), 10)
  assert(read("valve_surface.stl"):is_closed())
  t.contains(t.read(t.path("valve_report.html")), "that were planted")
end)

case("nuclei.lua parts each pair, and measures the other channel", function()
  example("nuclei")
  local rows = read("nuclei.csv")
  t.equal(#rows, 12)
  for i, row in ipairs(rows) do
    t.near(row.volume / (math.pi / 6 * 1000), 1, 0.1)
    t.near(row.mean, i % 2 == 1 and 40 or 80, 1)
  end
end)

case("occlusion.lua darkens the foot of a wall, and not its top", function()
  local corner = t.volume({ 24, 24, 24 }, "f32", function(x, _, z)
    return (z < 4 or x < 4 and z < 20) and 1000 or 0
  end)
  corner:write(t.path("corner.nrrd"))
  example("occlusion", "corner.nrrd")
  local light = read("corner_occlusion.nrrd")
  assert(light:get(5, 12, 5) < 0.6 * light:get(2, 12, 22))
  local plain, occluded = "corner_plain.png", "corner_occluded.png"
  assert(read(occluded, { channel = 1 }):mean() < read(plain, { channel = 1 }):mean())
end)

case("pores.lua parts the bubbles of its foam", function()
  t.contains(example("pores"), "65 connected pores", "125 pore bodies")
  t.equal(#read("foam_pores.csv"), 125)
end)

case("reconstruct.lua finds the axis, and the density of its phantom's brain", function()
  t.near(tonumber(example("reconstruct"):match("column ([%d.]+)")), 55.5 - 4.5, 0.2)
  local v = read("reconstruction.tif")
  local brain = v:crop({ from = { v.size.x // 2 + 12, v.size.y // 2 - 24, 3 }, size = { 8, 8, 2 } })
  t.near(brain:mean(), 0.2 * 0.3, 0.004)
end)

case("remesh.lua makes one closed surface of three open balls", function()
  t.contains(example("remesh"), "180 open")
  local m = read("remeshed.stl")
  t.equal({ m:is_closed(), m:topology().euler }, { true, 2 })
end)

case("simulate_scan.lua writes counts that follow Beer and Lambert", function()
  vox.phantom({ size = { 32, 32, 8 } }):write(t.path("head.tif"))
  example("simulate_scan", "head.tif", "20")
  local dark, photons, thickest = 100, 30000, 2.5
  local counts = read("scan_counts.tif")
  t.equal({ counts.size.z, read("scan_dark.tif"):mean() }, { 20, dark })
  t.near((read("scan_flat.tif"):mean() - dark) / photons, 1, 0.001)
  t.near(math.log(photons / (counts:min() - dark)), thickest, 0.1)
end)

engine.plain("embed.c builds against an installation, and measures its two balls", function()
  install.need("cc", "pkg-config")
  local exports = install.exports(install.prefix()):gsub("%%", "%%%%")
  local build = "cc %s -o embed $(pkg-config --cflags --libs voxkiln)"
  local command = exports .. "cd %s && " .. build .. " && VOXKILN_DEVICE=cpu ./embed"
  t.contains(
    install.run(command, t.path(), RELEASE .. "examples/embed.c"),
    "object 1 is 10.0 mm across\nobject 2 is 6.0 mm across\nvoxel 12,16,16 is in object 2\n"
  )
end)

-- The operations that the manual told users to copy ----------------------------------------------

local RECONSTRUCT = [[
local name = ...
local vox = require("voxkiln")
local g = vox.parallel({ views = 24, detector = { 16, 1 } })
local grid = vox.grid({ size = { 8, 8, 1 } })
local truth = vox.map("1 + sin(0.7 * x) * cos(0.5 * y)", {}, { like = grid })
local p = truth:project({ geometry = g, matched = true })
local x, residuals = p[name](p, { geometry = g, like = truth, iterations = 40 })
print(COPY_WAS_LOADED, #residuals, (x - truth):std() / truth:std())
]]

for _, method in ipairs({ "sirt", "cgls" }) do
  for _, name in ipairs({ method, "my_" .. method }) do
    case(("a copy of %s.lua in VOXKILN_PATH reconstructs as %s"):format(method, name), function()
      local source = t.read(RELEASE .. "operations/" .. method .. ".lua")
      source = source:gsub('name = "' .. method .. '"', 'name = "' .. name .. '"')
      t.write("mine/" .. name .. ".lua", source .. "COPY_WAS_LOADED = true\n")
      t.write("job.lua", RECONSTRUCT)
      local output = engine.run(0, { "run", "job.lua", name, VOXKILN_PATH = t.path("mine") })
      t.near(assert(tonumber(output:match("true\t40\t(%S+)")), output), 0, 0.03)
    end)
  end
end
