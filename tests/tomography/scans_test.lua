-- Measured scans, and the examples.
local t = require("support.testing")
local vox = require("voxkiln")

local function tooth(name)
  return t.data("ct/tooth/" .. name .. ".npy")
end

-- Within `radius` of the middle of a slice.
local function disc_of(slice, radius)
  local inputs = { c = (slice.size.x - 1) / 2, r = radius / slice.spacing.x }
  return vox.map("hypot(x - c, y - c) <= r", inputs, { like = slice, dtype = "u8" })
end

t.scan("the tooth, from its raw counts", function()
  local counts = vox.read(tooth("proj"))
  local p = counts:normalize({ flat = vox.read(tooth("flat")), dark = vox.read(tooth("dark")) })
  t.near(p:slice({ y = 0 }):sum() / 181, 289.4, 0.05)
  local nominal = vox.parallel({ angles = vox.read(tooth("theta_deg")), detector = { 640, 2 } })
  p = p:remove_rings()
  local g, column = p:find_center({ geometry = nominal })
  t.near(column, 296, 1)
  local slice = p:fbp({ geometry = g }):slice({ z = 0 })
  t.near(slice:sum({ mask = disc_of(slice, 296) }), 289.4, 0.02 * 289.4)
end)

t.scan("the disc, from 60 degrees by sirt", function()
  local p = vox.read(t.data("ct/disc/sino.npy")):permute({ axes = "xzy" })
  local g = vox.cone({
    views = 121,
    step = 0.5,
    detector = { 560, 1 },
    pixel = 0.2,
    source_to_axis = 410.66,
    source_to_detector = 553.74,
  })
  local on = vox.grid({ size = { 56, 56, 1 }, spacing = 1.5 })
  local slice, residuals = p:sirt({ geometry = g, like = on, iterations = 15, min = 0 })
  assert(residuals[15] < 0.07)
  -- Every view of a slice has its mass, and the disc is 70 mm across.
  local mass = p:sum() / 121 * 0.2 * 410.66 / 553.74 / 1.5 ^ 2
  t.near(slice:sum() / mass, 1, 0.02)
  local inside = {}
  for step = -27, 27 do -- through the middle, in the direction that the scan resolves best
    local x, y = math.floor(28 + step * math.sqrt(0.75)), math.floor(28 + step / 2)
    inside[#inside + 1] = slice:get(x, y) > slice:max() / 3 and step or nil
  end
  t.near(1.5 * (inside[#inside] - inside[1] + 1), 70, 3)
end)

local function example(name, ...)
  local command = t.command({ "run", ("%s/examples/%s.lua"):format(t.root, name), ... })
  return t.shell(("cd %s && %s"):format(t.quote(t.path()), command))
end

local function succeeds(name, ...)
  local status, output = example(name, ...)
  t.equal(status, 0, output)
  return output
end

t.scan("reconstruct.lua makes its own scan", function()
  local output = succeeds("reconstruct")
  t.near(tonumber(output:match("column ([%d.]+)")), 55.5 - 4.5, 0.2)
  local v = vox.read(t.path("reconstruction.tif"))
  local brain = v:crop({ from = { v.size.x // 2 + 12, v.size.y // 2 - 24, 3 }, size = { 8, 8, 2 } })
  t.near(brain:mean(), 0.2 * 0.3, 0.004)
  t.equal(t.read(t.path("reconstruction_slice.png")):sub(2, 4), "PNG")
end)

t.scan("reconstruct.lua takes what simulate_scan.lua writes", function()
  local head = vox.phantom({ size = { 32, 32, 8 }, spacing = 0.5, unit = "mm", supersample = 2 })
  head:write(t.path("head.tif"))
  local output, words = succeeds("simulate_scan", "head.tif", "60"), {}
  for word in output:match("reconstruct%.lua (.*)"):gmatch("%S+") do
    words[#words + 1] = word
  end
  succeeds("reconstruct", table.unpack(words))
  local v, scale = vox.read(t.path("reconstruction.tif")), output:match("attenuates by (%S+)")
  local middle = v:slice({ z = v.size.z // 2 })
  local mass = middle:sum({ mask = disc_of(middle, 10) }) / tonumber(scale)
  t.near(mass / head:slice({ z = 4 }):sum(), 1, 0.02)

  local lines = { "\u{feff}# degrees" }
  for k = 0, 59 do
    lines[#lines + 1] = (" %g "):format(6 * k)
  end
  words[#words + 1] = "angles=" .. t.write("angles.txt", table.concat(lines, "\r\n") .. "\r\n\r\n")
  succeeds("reconstruct", table.unpack(words))
  t.equal(vox.read(t.path("reconstruction.tif")), v)
end)

t.once("the examples name what is wrong with their arguments", function()
  local path = t.path("ones.npy")
  vox.volume({ size = { 4, 4, 4 }, fill = 1 }):write(path)
  local function fails(expected, phrase, ...)
    local status, output = example(...)
    t.equal(status, expected, output)
    t.contains(output, phrase)
  end
  fails(1, "needs three paths", "reconstruct", path)
  fails(2, "pixel must be a finite number", "reconstruct", path, path, path, "pixel=0,2")
  fails(2, "did you mean pixel", "reconstruct", path, path, path, "pixl=2")
  local commas = "angles=" .. t.write("a.txt", "0,5\n1,5\n2,5\n3,5\n")
  fails(1, "angle", "reconstruct", path, path, path, commas)
  fails(2, "views must be a whole number", "simulate_scan", path, "many")
end)
