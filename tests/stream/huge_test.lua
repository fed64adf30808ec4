-- Labels and measures a streamed volume of over 2^32 voxels, with 22 GB of scratch files.
local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local HUGE = { cells = { 128, 128, 87 }, memory = "2G" } -- the last layer begins beyond voxel 2^32
local SMALL = { cells = { 6, 5, 20 }, memory = "1M" }

-- Each cell of 16 x 16 x 12 voxels has a box of 5 x 6 x 7. Between the boxes stands an arch, whose
-- two pillars meet only in the last plane. It begins after the first layer of boxes.
local SCRIPT = [[
local vox = require "voxkiln"
local cells = {%d, %d, %d}
local nx, ny, nz = 16 * cells[1], 16 * cells[2], 12 * cells[3]
local box = "fmod(x, 16) < 5 && fmod(y, 16) < 6 && fmod(z, 12) < 7"
local arch = "y == ny - 3 && x >= 10 && x <= nx - 3 && (x == 10 || x == nx - 3 || z == nz - 1)"
local mask = vox.map(("(%%s) || (%%s)"):format(box, arch), {nx=nx, ny=ny, nz=nz},
  {like=vox.grid{size={nx, ny, nz}}, dtype="u8", stream=true})
local labels, count = mask:label{}
local layer = cells[1] * cells[2]
assert(labels.streamed and count == layer * cells[3] + 1, count)
assert(labels:get(nx - 16, ny - 16, nz - 12) == count, "the last box")
assert(labels:get(nx - 3, ny - 3, 0) == layer + 1, "the second pillar")

local rows = labels:measure{}
assert(#rows == count, #rows)
local surface = vox.volume{size={5, 6, 7}, dtype="u8", fill=1}:measure{}[1].surface_area

local function expect(label, name, actual, expected)
  if not (math.abs(actual - expected) <= 1e-9) then
    error(("label %%d has %%s %%s, not %%s"):format(label, name, actual, expected))
  end
end

for name, closed_form in pairs({
  label = function(i) return i < layer and i + 1 or i + 2 end,
  voxels = function() return 5 * 6 * 7 end,
  surface_area = function() return surface end,
  axis_major = function() return math.sqrt(20 * (7 * 7 - 1) / 12) end,
  axis_minor = function() return math.sqrt(20 * (5 * 5 - 1) / 12) end,
  min_x = function(i) return i %% cells[1] * 16 end,
  min_y = function(i) return i %% layer // cells[1] * 16 end,
  min_z = function(i) return i // layer * 12 end,
  centroid_y = function(i) return i %% layer // cells[1] * 16 + 2.5 end,
  centroid_z = function(i) return i // layer * 12 + 3 end,
  max_z = function(i) return i // layer * 12 + 6 end,
}) do
  local column = rows:column(name)
  for i = 0, count - 2 do
    local label = i < layer and i + 1 or i + 2
    expect(label, name, column[label], closed_form(i))
  end
end
local span = nx - 14
for name, value in pairs({
  voxels=2 * nz + span, min_x=10, max_x=nx - 3, min_z=0, max_z=nz - 1,
  centroid_z=(nz + span) * (nz - 1) / (2 * nz + span),
}) do
  expect(layer + 1, name, rows[layer + 1][name], value)
end
io.write(mask.voxels)
]]

-- Returns the voxels of the volume.
local function check(case)
  t.write("lattice.lua", SCRIPT:format(table.unpack(case.cells)))
  local status, output = stream.run(1, { "--memory", case.memory, "run", "lattice.lua" })
  t.equal(status, 0, output)
  t.equal(stream.leftovers(), "", "files left behind")
  return assert(tonumber(output), output)
end

t.scan("a small lattice of boxes is labelled and measured in slabs", function()
  check(SMALL)
end)

t.huge("a lattice of over 2^32 voxels is labelled and measured in 2 GiB", function()
  if vox.device().kind ~= "cuda" then
    t.skip("needs a GPU")
  end
  assert(check(HUGE) > 1 << 32)
end)
