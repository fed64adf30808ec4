local t = require("support.testing")
local vox = require("voxkiln")

local function find_peaks(...)
  local command = t.command({ "run", t.root .. "/examples/find_peaks.lua", ... })
  local status, output = t.shell(("cd %s && %s"):format(t.quote(t.path()), command))
  t.equal(status, 0, output)
  return output
end

t.scan("find_peaks finds each bead of its own scan, and nothing else", function()
  t.contains(find_peaks(), "512 voxels are peaks")
  local peaks = vox.read(t.path("beads_peaks.tif"))
  local astray = "p && (abs(x % 12 - 6) > 1 || abs(y % 12 - 6) > 1 || abs(z % 12 - 6) > 1)"
  t.equal({ peaks:count(), vox.map(astray, { p = peaks }):count() }, { 512, 0 })
  t.contains(t.read(t.path("beads_peaks.png")), "PNG")
end)

t.case("find_peaks writes a mask on the grid of a real scan", function()
  local path = t.data("volumes/nuclei.tif")
  t.contains(find_peaks(path, "20"), "654 voxels are peaks")
  assert(vox.read(t.path("nuclei_peaks.tif")):equals(vox.read(path):h_maxima({ h = 20 })))
end)
