-- Pairs of images that are mirror images about the axis of rotation, by the kind of scan.
local kit = require("voxkiln.kit")
local rebin = require("lib.calibration.rebin")
local sweep = require("lib.calibration.sweep")
local divide_up = kit.launch.divide_up

local mirrors = {}

local LINES = 256 -- rows of all pairs, where a detector has few
local SINGLE_VIEWS = 32
local SMALL, ROUGH, FINE = 160, 256, 1024 -- the most pixels along a side
local PIXELS = 1 << 21 -- of all pairs
local WHOLE_PAIRS, ROUGH_PAIRS, BAND_PAIRS = 16, 4, 64
local APART = 0.1 -- of a pixel: how far opposite rays in a band may pass from each other
local MARGIN = 6 -- rows beside a band, for its roll and its smoothing

---@class Mirrors
---@field images Volume the first of each pair, then the second; a single one mirrors itself
---@field bin integer[] upright pixels in one of these
---@field origin number[] where pixel (0, 0) is on the upright detector
---@field aspect number an upright pixel's height over its width
---@field rows number[] the first and last upright row to compare

mirrors.Mirrors = kit.memory.owner("images")

---@param t Turning
---@param window Binning
---@param images Volume
---@param rows? number[] by default all
---@return Mirrors
local function new(t, window, images, rows)
  local view, bin = t.orbit.views[1], window.bin
  local origin = { window.corner[1] + (bin[1] - 1) / 2, window.corner[2] + (bin[2] - 1) / 2 }
  local last = origin[2] + (window.size[2] - 1) * bin[2]
  return setmetatable({
    images = images,
    bin = bin,
    origin = origin,
    aspect = kit.vector.length(view.v) / kit.vector.length(view.u),
    rows = rows or { origin[2], last },
  }, mirrors.Mirrors)
end

-- The angles that have an opposite. Only if none has do the ends of the arc serve.
---@param t Turning
---@return number[]
local function paired_angles(t)
  local s, least, angles = t.sweep, math.huge, {}
  local step, first = s.step / (s.is_full and 1 or 2), s.intervals[1].start
  local arc = t.rise == 0 and math.pi or s.period / 2
  for i = -math.ceil(t.fan / step) - 1, math.ceil((arc - t.fan) / step) - 2 do
    local angle, beyond = first + i * step, math.huge
    for _, fan in ipairs({ t.fan / 2, -t.fan / 2 }) do
      beyond = math.min(beyond,
        sweep.beyond(s, angle + fan) ^ 2 + sweep.beyond(s, angle + math.pi - fan) ^ 2)
    end
    if beyond < least - 1e-3 * step ^ 2 then
      least, angles = beyond, {}
    end
    if beyond < least + 1e-3 * step ^ 2 then
      angles[#angles + 1] = angle
    end
  end
  return angles
end

-- At most `most` pairs, evenly among the angles that have one.
---@param t Turning
---@param window Binning
---@param most integer
---@param rows? number[]
---@return Mirrors?
local function opposites(t, window, most, rows)
  local angles, frames = #t.sweep.intervals > 0 and paired_angles(t) or {}, {}
  local fitting = math.max(PIXELS // (window.size[1] * window.size[2]), 1)
  local count = math.min(most, #angles, fitting)
  for i = 1, count do
    local angle = angles[(2 * i - 1) * #angles // (2 * count) + 1]
    frames[i] = { angle = angle, side = 1 }
    frames[count + i] = { angle = angle + math.pi, side = -1 }
  end
  return count > 0 and new(t, window, rebin.at_angles(t, window, frames), rows) or nil
end

---@param t Turning
---@param most integer pixels along a side
---@param rows Span
---@return Binning
local function binned(t, most, rows)
  local bin = divide_up(t.orbit.detector[1], most)
  local height = math.max(math.min(bin, rows.count // 16), divide_up(rows.count, 2 * most))
  return rebin.window(t, { bin, height }, rows.first, rows.count)
end

-- The mean of a full turn is that of a body of revolution, whatever the beam.
---@param t Turning
---@param rows Span
---@return Mirrors?
function mirrors.mean(t, rows)
  local window = binned(t, FINE, rows)
  return t.sweep.is_full and new(t, window, rebin.mean(t, window)) or nil
end

-- In a cone beam, only the rays that join two sources are measured from both ends. The rows beside
-- those serve as long as opposite rays stay close.
---@param t Turning
---@return Mirrors?
function mirrors.band(t)
  local height = t.orbit.detector[2]
  local reach = math.min(math.max(APART / math.tan(t.fan), 0.5), 32)
  local rows = math.min(2 * (math.ceil(reach) + MARGIN) + 1, height)
  local window = binned(t, 2 * FINE, { first = math.floor(t.level - rows / 2 + 1), count = rows })
  local first = math.min(math.max(t.level - reach, 0), height - 1)
  local last = math.max(math.min(t.level + reach, height - 1), 0)
  return opposites(t, window, BAND_PAIRS, { first, last })
end

-- Opposite views, which in a cone beam are only nearly mirror images.
---@param t Turning
---@param rows Span
---@return Mirrors?
function mirrors.opposite(t, rows)
  local window = binned(t, FINE, rows)
  return opposites(t, window, math.max(WHOLE_PAIRS, LINES // window.size[2]))
end

-- Small images for a search of the whole detector.
---@param t Turning
---@param rows Span
---@return Mirrors?
function mirrors.rough(t, rows)
  if t.is_leaning then
    return mirrors.mean(t, rows)
  end
  local window = binned(t, ROUGH, rows)
  return opposites(t, window, math.max(ROUGH_PAIRS, LINES // window.size[2]))
end

-- Views as they were taken, from all along the arc or from the middle turn of a helix.
---@param t Turning
---@return Mirrors
---@return number[] angles
function mirrors.views(t)
  local intervals, frames, angles = t.sweep.intervals, {}, {}
  local length = math.min(#intervals, math.ceil(2 * math.pi / t.sweep.step))
  local count = math.min(length, SINGLE_VIEWS)
  for i = 1, count do
    angles[i] = intervals[(#intervals - length) // 2 + (i - 1) * length // count + 1].start
    frames[i] = { angle = angles[i], side = 0 }
  end
  local window = binned(t, SMALL, { first = 0, count = t.orbit.detector[2] })
  return new(t, window, rebin.at_angles(t, window, frames)), angles
end

-- The images smoothed, and with `halve` half as large. Few rows are left as they are.
---@param m Mirrors
---@param halve boolean
---@return Mirrors
function mirrors.smoothed(m, halve)
  local size, bin, origin, taps, shrunk = m.images.size, {}, {}, {}, {}
  for axis = 1, 2 do
    local length = axis == 1 and size.x or (m.rows[2] - m.rows[1]) / m.bin[2]
    taps[axis] = halve and (length >= 24 and 4 or 1) or (length >= 6 and 3 or 1)
    local step = taps[axis] == 4 and 2 or 1
    shrunk[axis] = (size[axis] - taps[axis]) // step + 1
    bin[axis] = step * m.bin[axis]
    origin[axis] = m.origin[axis] + (taps[axis] - 1) / 2 * m.bin[axis]
  end
  local images = kit.volume.empty(kit.grid.bare(shrunk[1], shrunk[2], size.z), "f32")
  kit.kernels("tomography/symmetry").shrink:launch(kit.launch.elements(images.voxels), images,
    images.size, m.images, { size.x, size.y }, taps)
  local fields = { images = images, bin = bin, origin = origin, aspect = m.aspect, rows = m.rows }
  return setmetatable(fields, mirrors.Mirrors)
end

return mirrors
