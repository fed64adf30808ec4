-- One sinogram of a circular scan, on its upright detector and at even angles.
local frames = require("lib.frames")
local kit = require("voxkiln.kit")
local orbit = require("lib.orbit")
local span = require("lib.span")
local upload = require("lib.upload")
local grid, launch, volume = kit.grid, kit.launch, kit.volume

local BAND_BYTES = 44

-- The rows that are summed in each view.
---@class Bands
---@field rows integer how many
---@field views table[] the Bands of center.cu
---@field held Span the real detector's rows that hold them all

---@param o Orbit
---@param height integer of the real detector
---@param rows integer
---@param row number?
---@return Bands
local function find_bands(o, height, rows, row)
  local bands = { rows = rows, views = {}, held = span.all(0) }
  for i, view in ipairs(o.views) do
    local first = math.floor((row or orbit.zero_of(view.up)) - (rows - 1) / 2 + 0.5)
    first = math.max(math.min(first, o.detector[2] - rows), 0)
    local shift = orbit.zero_of(view.across) - orbit.zero_of(o.views[1].across)
    local real = orbit.real_rows(o, view, span.between(first, first + rows), height, shift)
    bands.views[i] = { warp = view.warp, shift = shift, first_row = first }
    bands.held = span.union(bands.held, real)
  end
  bands.held = bands.held.count > 0 and bands.held or span.all(1)
  return bands
end

-- A row for each view in `part`, which has the rows `held` of the views from `first`.
---@param part Volume
---@param first integer
---@param held Span
---@param detector integer[]
---@param bands Bands
---@return Volume
local function sum_rows(part, first, held, detector, bands)
  local shape = { part.size.x, part.size.z }
  local values <close> = part:astype({ dtype = "f32" })
  local k = kit.kernels("tomography/center").sum_rows
  local own <close> = upload(k, "bands", bands.views, span.between(first, first + shape[2]))
  local lines = volume.empty(grid.bare(shape[1], shape[2], 1), "f32")
  k:launch(launch.elements(lines.voxels), lines, shape, values, detector, held, own, bands.rows)
  return lines
end

---@param projections Volume
---@param bands Bands
---@return Volume
local function lines_of(projections, bands)
  local size, held = projections.size, bands.held
  if not projections.streamed then
    return sum_rows(projections, 0, span.all(size.y), { size.x, size.y }, bands)
  end
  return frames.gather({
    label = "find_center",
    grid = grid.bare(size.x, held.count, size.z),
    reads = function(view, count)
      local from = { 0, held.first, view }
      return { { volume = projections, from = from, size = { size.x, held.count, count } } }
    end,
    memory = function(count)
      return count * (4 * size.x * (held.count + 1) + BAND_BYTES)
    end,
    run = function(slab, part)
      return sum_rows(part, slab.z, held, { size.x, size.y }, bands)
    end,
  })
end

-- The Blends of center.cu, for even angles from one end of the arc to the other. The ends lie half
-- a step beyond the views, and are extrapolated: over 180 degrees they are all there is to compare.
---@param covered Coverage
---@return table[]
local function blends_of(covered)
  local stops, blends, at = covered.stops, {}, 1
  for i = 0, #stops do
    local angle = i * covered.arc / #stops
    while at + 1 < #stops and stops[at + 1].angle < angle do
      at = at + 1
    end
    blends[i + 1] = {
      before = stops[at].views[1] - 1,
      after = stops[at + 1].views[1] - 1,
      share = math.min(math.max((angle - stops[at].angle) / stops[at].gap, -1), 2),
    }
  end
  return blends
end

-- The sum of `rows` rows about `row`, or else about the plane of the orbit. y is the angle.
---@param projections Volume
---@param o Orbit
---@param covered Coverage
---@param rows integer
---@param row number?
---@return Volume
return function(projections, o, covered, rows, row)
  local shape = { projections.size.x, #covered.stops + 1 }
  local lines <close> = lines_of(projections, find_bands(o, projections.size.y, rows, row))
  local even = volume.empty(grid.bare(shape[1], shape[2], 1), "f32")
  local k = kit.kernels("tomography/center").resample
  k:launch(launch.elements(even.voxels), even, shape, lines, blends_of(covered))
  return even
end
