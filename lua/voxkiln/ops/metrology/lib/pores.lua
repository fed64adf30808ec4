-- The closed pores of a Solid: each one's size, place and depth below the surface.
local vox = require("voxkiln")

local pores = {}

local LEAST_VOXELS = 8 -- fewer may be noise
local SHAPED_VOXELS = 64 -- with fewer, a sphericity tells more of the voxels than of the pore

---@type UnitColumns
pores.COLUMNS = {
  "label",
  "voxels",
  { "volume", 3 },
  { "diameter", 1 },
  { "length", 1 },
  { "depth", 1 },
  "sphericity",
  "too_small_for_shape",
  { "x", 1 },
  { "y", 1 },
  { "z", 1 },
}

-- A pore is deepest and darkest at its centre, and two that touch have a pale, narrow neck between.
---@param solid PartVoxels
---@param voids Volume
---@return Volume labels
local function separate(solid, voids)
  local distances <close> = voids:distance()
  local basins <close> = vox.map("5 * (a - air) / (level - air) - d / voxel", {
    d = distances,
    voxel = math.min(table.unpack(voids.spacing)),
    a = solid.smooth,
    air = solid.air,
    level = solid.level,
  })
  distances:free()
  local lowest <close> = basins:h_minima({ h = 0.4, mask = voids })
  local markers <close> = lowest:label()
  return basins:watershed({ markers = markers, mask = voids, connectivity = 3 })
end

---@param solid PartVoxels
---@param on Grid the scan's, where the results are wanted
---@return table[] rows the largest first
---@return Volume labels
---@return number porosity
function pores.find(solid, on)
  local all <close> = solid:voids()
  local voids <close> = all:remove_small({ min_voxels = LEAST_VOXELS })
  local found <close> = voids:count() > 0 and separate(solid, voids) or
    voids:astype({ dtype = "u32" })
  local labels, envelope = found:with({ like = on }), solid.envelope:with({ like = on })
  local _ <close> = envelope
  local depths <close>, rows = envelope:distance(), {}
  local voxel = math.min(table.unpack(on.spacing))
  local measured = labels:measure({ intensity = depths })
  for i, row in ipairs(measured:sort({ by = "voxels", descending = true })) do
    rows[i] = {
      label = row.label,
      voxels = row.voxels,
      volume = row.volume,
      diameter = row.equivalent_diameter,
      length = row.axis_major,
      depth = row.min - voxel, -- each end of a distance is half a voxel beyond its surface
      sphericity = row.voxels >= SHAPED_VOXELS and row.sphericity or nil,
      too_small_for_shape = row.voxels < SHAPED_VOXELS,
      x = row.centroid_x,
      y = row.centroid_y,
      z = row.centroid_z,
      slice = (row.min_z + row.max_z) // 2,
    }
  end
  return rows, labels, voids:count() / solid.envelope:count()
end

return pores
