local t = require("support.testing")
local vox = require("voxkiln")

local function run(...)
  local command = t.command({ "run", t.root .. "/examples/fibres.lua", ... })
  return t.shell(("cd %s && %s"):format(t.quote(t.path()), command))
end

-- The main axis in each row of a table, which is in its last three columns.
local function main_axes(file)
  local axes = {}
  for x, y, z in t.read(t.path(file)):gmatch(",([-%d.e]+),([-%d.e]+),([-%d.e]+)\r?\n") do
    axes[#axes + 1] = { tonumber(x), tonumber(y), tonumber(z) }
  end
  return axes
end

t.scan("fibres.lua finds the direction of each ply of its laminate", function()
  local status, output = run()
  t.equal(status, 0, output)
  local axes, tilt = main_axes("laminate_orientation.csv"), math.rad(40)
  t.equal(#axes, 4)
  local plies = { { 1, 0, 0 }, { 0, 1, 0 }, { math.cos(tilt), 0, math.sin(tilt) } }
  t.near({ axes[1], axes[2], axes[3] }, plies, 0.025)
  t.contains(t.read(t.path("laminate_orientation.png")), "PNG")
end)

t.scan("fibres.lua takes a 2D image of dark lines, and says when there are none", function()
  t.volume({ 40, 30, 1 }, "u8", function(x, y)
    return math.floor(128 + 100 * math.sin((4 * y - 3 * x) / 8))
  end):write(t.path("lines.nrrd"))
  local status, output = run("lines.nrrd", "dark=true")
  t.equal(status, 0, output)
  t.near(main_axes("lines_orientation.csv"), { { 0.8, 0.6, 0 } }, 0.005)
  vox.volume({ size = { 9, 9, 9 }, dtype = "u8", fill = 7 }):write(t.path("flat.nrrd"))
  status, output = run("flat.nrrd", "level=3")
  t.equal(status, 1)
  t.contains(output, "no fibres are found")
end)
