-- Indices beyond 2^31 and 2^32, by comparing the far corner of a huge volume with a small one.
local t = require("support.testing")
local vox = require("voxkiln")

local CORNER = { 40, 40, 40 }

-- Two balls that touch, near the last voxel.
local function balls(size)
  if vox.device().kind ~= "cuda" or vox.device().memory < 70 << 30 then
    t.skip("needs a GPU with 70 GiB")
  end
  local inside = "hypot(hypot(abs(x - nx + 18) - 6, y - ny + 10), z - nz + 10) < 7"
  local numbers = { nx = size[1], ny = size[2], nz = size[3] }
  return vox.map(inside, numbers, { like = vox.grid({ size = size }), dtype = "u8" })
end

local function check(size, calls)
  local huge <close>, small = balls(size), balls(CORNER)
  local from = { size[1] - CORNER[1], size[2] - CORNER[2], size[3] - CORNER[3] }
  for _, call in ipairs(calls) do
    local result <close> = vox[call[1]](huge, call[2])
    local expected = vox[call[1]](small, call[2])
    t.equal(result:crop({ from = from, size = CORNER }), expected, call[1])
    t.equal(result:count(), expected:count(), call[1])
  end
end

t.huge("filters, labels, distances and measurements beyond voxel 2^32", function()
  local size = { 2051, 2049, 1031 }
  check(size, {
    { "gaussian", { sigma = 1 } },
    { "dilate", { radius = { 0, 0, 9 } } },
    { "erode", { radius = 1, shape = "ball" } },
    { "median", { radius = 1 } },
    { "label" },
    { "fill_holes" },
    { "remove_small", { min_voxels = 9 } },
    { "distance" },
    { "local_thickness" },
  })
  local m <close> = balls(size)
  local row, expected = m:measure({ intensity = m })[1], balls(CORNER):measure()[1]
  t.equal({ row.sum, row.max_z }, { expected.voxels, expected.max_z + size[3] - CORNER[3] })
  t.equal({ row.axis_major, row.surface_area }, { expected.axis_major, expected.surface_area })
end)

t.huge("phases and grown labels beyond voxel 2^32, or 2^31", function()
  check({ 2051, 2049, 1031 }, {
    { "classify", { levels = 0 } },
    { "local_threshold", { radius = 2 } },
    { "relabel" },
  })
  check({ 1301, 1300, 1299 }, { { "expand_labels", { distance = 3 } } })
end)

t.huge("split and far distances beyond voxel 2^31", function()
  local size = { 1301, 1300, 1299 }
  check(size, { { "split", { h = 1 } } })
  local m <close> = balls(size)
  local signed <close> = m:distance({ signed = true })
  t.equal(signed:get(1300, 1299, 1298), balls(CORNER):distance({ signed = true }):get(39, 39, 39))
  t.near(signed:get(0, 0, 0), 7 - math.sqrt(1277 ^ 2 + 1290 ^ 2 + 1289 ^ 2), 1)
end)
