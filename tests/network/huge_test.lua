local t = require("support.testing")
local vox = require("voxkiln")

-- A rod of radius 3 along z by the last corner, which ends in a ball of radius 9.
t.huge("contacts, percolation and drainage beyond voxel 2^32", function()
  if vox.device().kind ~= "cuda" or vox.device().memory < 70 << 30 then
    t.skip("needs a GPU with 70 GiB")
  end
  local like = vox.grid({ size = { 2051, 2049, 1031 } })
  local m <close> = vox.map([[
    away = hypot(x - 2030, y - 2030);
    away < 3 || hypot(away, z - 1024) < 9 ? 1 + (z > 1027) : 0
  ]], {}, { like = like, dtype = "u8" })
  do
    local kept <close> = m:percolating()
    t.equal(kept:count(), m:count())
  end
  local row = m:contacts()[1]
  t.equal({ row.centroid_x, row.centroid_y, row.centroid_z }, { 2030, 2030, 1027.5 })
  t.equal(row.faces, m:slice({ z = 1028 }):count())
  local diameters <close>, curve = m:drainage()
  t.equal({ diameters:get(2030, 2030, 1027), curve[#curve].saturation }, { 6, 1 })
end)
