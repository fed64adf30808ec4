-- Looks at a few rows of a few views for an object that reaches past the sides of the detector.
local kit = require("voxkiln.kit")

local truncation = {}

local VIEWS, ROWS = 6, 16
local LEAST_COLUMNS = 16
local CUT = 0.1 -- of a row's highest value, at its end

-- The means of the fields of the rows' Edges.
---@param projections Volume
---@param is_turned boolean
---@return number[]
local function measure(projections, is_turned)
  local size = projections.size
  local detector = is_turned and { size.y, size.x } or { size.x, size.y }
  local views, rows = math.min(VIEWS, size.z), math.min(ROWS, detector[2])
  local found <close> = kit.array.empty("f32", 4 * rows * views)
  for i = 0, views - 1 do
    -- In steps of the golden ratio, so that no two are opposite.
    local z = views == size.z and i or math.floor(i * 0.618 % 1 * size.z)
    local view <close> = kit.volume.read_planes(projections, z, 1)
    local values <close> = view:astype({ dtype = "f32" })
    kit.kernels("tomography/edges").measure_edges:launch({ grid = rows }, found, i * rows, values,
      detector, is_turned and { size.x, 1 } or { 1, size.x })
  end
  local means = { 0, 0, 0, 0 }
  for i, value in ipairs(kit.array.to_list(found)) do
    means[(i - 1) % 4 + 1] = means[(i - 1) % 4 + 1] + value / (rows * views)
  end
  return means
end

-- Of an offset detector, only the longer side counts.
---@param projections Volume
---@param o Orbit
---@param scan {blend: number, overlap: number} as in filter.cu
function truncation.check(projections, o, scan)
  local means = o.detector[1] >= LEAST_COLUMNS
    and kit.if_possible(measure, projections, o.is_turned)
  if not means then
    return
  end
  local first, last, highest, roughness = table.unpack(means)
  local side = scan.blend * scan.overlap * o.views[1].across[2]
  local edge = side > 0 and last or side < 0 and first or math.max(first, last)
  if highest > 0 and edge > math.max(CUT * highest, roughness) then -- noise alone is no object
    kit.warn_once("the rows end at %.0f%% of their highest value, not at 0, so the object seems "
      .. "wider than the detector and will get a bright rim; extend=true corrects that, and "
      .. "extend=false accepts it", 100 * edge / highest)
  end
end

return truncation
