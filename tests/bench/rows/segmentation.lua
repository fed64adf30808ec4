local vox = require("voxkiln")

local rows = {}

for name, call in pairs({
  label_3 = { "label", "solid", { connectivity = 3 } },
  label_1 = { "label", "solid", { connectivity = 1 } },
  label_corridor = { "label", "corridor", { connectivity = 1 } },
  label_checkerboard = { "label", "checkerboard", { connectivity = 1 } },
  distance = { "distance", "solid" },
  distance_far = { "distance", "boulder" },
  distance_marrow = { "distance", "marrow" },
  local_thickness = { "local_thickness", "solid" },
  local_thickness_marrow = { "local_thickness", "marrow" },
  fill_holes = { "fill_holes", "solid" },
  remove_small = { "remove_small", "blobs", { min_voxels = 100 } },
  split = { "split", "solid", { h = 1 } },
}) do
  rows[name] = function(inputs)
    local m = inputs[call[2]]
    return function()
      return (m[call[1]](m, call[3]))
    end
  end
end

local CHECKED = { "voxels", "centroid_x", "centroid_y", "centroid_z", "min_x", "max_z" }

local function checked_columns(t)
  local data = {}
  for _, name in ipairs(CHECKED) do
    table.move(t:column(name), 1, #t, #data + 1, data)
  end
  return vox.volume({ size = { #t, #CHECKED, 1 }, dtype = "f64", data = data })
end

function rows.measure(inputs)
  local labels = inputs.blob_labels
  return function()
    return labels:measure()
  end, checked_columns
end

local function watershed(relief, markers, mask)
  return function()
    return relief:watershed({ markers = markers, mask = mask })
  end
end

function rows.watershed(inputs)
  return watershed(-inputs.depth, inputs.cores, inputs.solid)
end

-- One marker at the start, and a plateau all the way.
function rows.watershed_corridor(inputs)
  local corridor = inputs.corridor
  local markers = vox.volume({ like = corridor, dtype = "u32" })
  markers:set(0, 0, corridor.size.z // 2, 1)
  return watershed(corridor, markers, corridor)
end

function rows.workflow(inputs)
  local field = inputs.field
  return function()
      local smooth <close> = field:gaussian({ sigma = 1 })
      local mask <close> = smooth:threshold({ above = smooth:otsu() })
      local labels <close> = mask:split({ h = 1 })
      return labels:measure()
    end,
    checked_columns
end

return rows
