-- Part of a detector, or its binned pixels, as a geometry of its own.
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local add, cross, dot = kit.vector.add, kit.vector.cross, kit.vector.dot

local window = {}

local MARGIN = 8 -- rows, for interpolation and for the search for the axis

-- The pixels from the first column and from the row `first`, in bins of `step` columns and rows.
---@param g Geometry
---@param first integer
---@param detector integer[] the bins
---@param step integer[]
---@return Geometry
function window.geometry(g, first, detector, step)
  local whole, vectors = g.detector, g.vectors
  local columns = (detector[1] * step[1] - whole[1]) / 2
  local rows = first + (detector[2] * step[2] - whole[2]) / 2
  for _, view in ipairs(vectors) do
    for axis = 1, 3 do
      local u, v = view[6 + axis], view[9 + axis]
      view[3 + axis] = view[3 + axis] + columns * u + rows * v
      view[6 + axis], view[9 + axis] = u * step[1], v * step[2]
    end
  end
  return vox.geometry({ beam = g.beam, detector = detector, vectors = vectors, unit = g.unit })
end

---@param g Geometry
---@param rows Span
---@return Geometry
function window.of_rows(g, rows)
  return rows.count == g.detector[2] and g
    or window.geometry(g, rows.first, { g.detector[1], rows.count }, { 1, 1 })
end

-- The columns and rows of a bin. A detector with fewer rows keeps them.
---@param g Geometry
---@param bin integer
---@return integer[]
function window.steps(g, bin)
  return { g.detector[1] >= bin and bin or 1, g.detector[2] >= bin and bin or 1 }
end

---@param g Geometry
---@param step integer[]
---@return Geometry
function window.binned(g, step)
  local detector = { g.detector[1] // step[1], g.detector[2] // step[2] }
  return step[1] * step[2] == 1 and g or window.geometry(g, 0, detector, step)
end

-- The mean of each bin. Linear resampling to half the size averages pairs exactly.
---@param images Volume
---@param step integer[] powers of two
---@return Volume
function window.bin_images(images, step)
  local size = { images.size.x // step[1], images.size.y // step[2], images.size.z }
  local binned = images:crop({ size = { size[1] * step[1], size[2] * step[2], size[3] } })
  while binned.size.x > size[1] or binned.size.y > size[2] do
    local finer <close> = binned
    local x, y = math.max(finer.size.x // 2, size[1]), math.max(finer.size.y // 2, size[2])
    binned = finer:resample({ size = { x, y, size[3] } })
  end
  return binned
end

-- The row on which a view sees a point, from the detector's middle.
---@param beam string
---@param view ScanView
---@param point Vector
---@return number
local function row_of(beam, view, point)
  local ray = beam == "cone" and add(point, view.source, -1) or view.source
  local normal = cross(ray, view.u)
  return dot(add(point, view.centre, -1), normal) / dot(view.v, normal)
end

-- The rows that see the slice `z` of a grid about the axis, and those that see the source's plane,
-- in which a cone beam's axis is found. They are whole bins.
---@param g Geometry
---@param on Grid
---@param z integer
---@param reach number further rows on each side
---@param bin integer
---@return Span
function window.rows_for(g, on, z, reach, bin)
  local low, high, beam, rows = math.huge, -math.huge, g.beam, g.detector[2]
  local points = { beam == "cone" and kit.vector.new(0, 0, 0) or nil }
  for corner = 0, 3 do
    local voxel = { (corner & 1) * (on.size.x - 1), (corner >> 1) * (on.size.y - 1), z }
    points[#points + 1] = kit.grid.to_world(on, voxel)
  end
  for _, view in ipairs(geometry.scan(g).views) do
    for _, point in ipairs(points) do
      local row = row_of(beam, view, point) + (rows - 1) / 2
      low, high = math.min(low, row), math.max(high, row)
    end
  end
  local margin, bins = MARGIN * bin + reach, rows // bin
  local first = math.floor(math.min(math.max((low - margin) / bin, 0), bins - 1))
  local last = math.floor(math.max(math.min((high + margin) / bin, bins - 1), first))
  return { first = first * bin, count = (last - first + 1) * bin }
end

return window
