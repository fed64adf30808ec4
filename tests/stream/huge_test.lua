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

local function expect(row, expected)
  for name, value in pairs(expected) do
    if not (math.abs(row[name] - value) <= 1e-9) then
      error(("label %%d has %%s %%s, not %%s"):format(row.label, name, row[name], value))
    end
  end
end

local rows = labels:measure{}
assert(#rows == count, #rows)
local surface = vox.volume{size={5, 6, 7}, dtype="u8", fill=1}:measure{}[1].surface_area
for i = 0, count - 2 do
  local label = i < layer and i + 1 or i + 2
  local x, y, z = i %% cells[1] * 16, i %% layer // cells[1] * 16, i // layer * 12
  expect(rows[label], {
    label=label, voxels=5 * 6 * 7, surface_area=surface,
    min_x=x, min_y=y, min_z=z, max_z=z + 6, centroid_y=y + 2.5, centroid_z=z + 3,
    axis_major=math.sqrt(20 * (7 * 7 - 1) / 12), axis_minor=math.sqrt(20 * (5 * 5 - 1) / 12),
  })
end
local span = nx - 14
expect(rows[layer + 1], {
  voxels=2 * nz + span, min_x=10, max_x=nx - 3, min_z=0, max_z=nz - 1,
  centroid_z=(nz + span) * (nz - 1) / (2 * nz + span),
})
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
