-- What the user says of a scan whose files leave it open.
local formats = require("voxkiln.io.formats")
local grid = require("voxkiln.values.grid")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local described = {}

---@param o ScanOptions
---@return boolean
function described.has_angles(o)
  return (o.angles or o.arc or o.step) ~= nil
end

-- The same voxels as projections, where each image is a row's sinogram.
---@param h Header
---@return Header
function described.from_sinograms(h)
  return {
    size = { h.size[1], h.size[3], h.size[2] },
    swapped = (h.swapped or "xyz"):gsub("[yz]", { y = "z", z = "y" }),
    dtype = h.dtype,
    queue = h.queue,
    times = h.times,
    channels = h.channels,
    encoded = h.encoded,
    decoded_bytes = h.decoded_bytes,
  }
end

---@param scan table
---@param o ScanOptions
local function set_angles(scan, o)
  scan.angles, scan.arc, scan.step, scan.degrees = o.angles, o.arc, o.step, false
  if o.inclusive and not (o.arc and not o.step) then
    kit.fail("inclusive says that the last view is at the end of the arc, so give arc= alone")
  elseif o.inclusive then
    scan.arc, scan.step = nil, o.arc / math.max(scan.views - 1, 1)
  end
end

---@param scan table
---@param o ScanOptions
local function set_pixel(scan, o)
  if o.pixel or not scan.unit then
    scan.pixel, scan.unit = o.pixel or scan.pixel, o.unit
  elseif o.unit then
    local factor = grid.metres[scan.unit] / grid.metres[o.unit]
    scan.pixel, scan.unit = { scan.pixel[1] * factor, scan.pixel[2] * factor }, o.unit
  end
end

-- `scan` has what the file states, as options of vox.parallel. The user's options replace those.
---@param path string
---@param h Header
---@param scan table
---@param o ScanOptions
---@return Geometry
function described.geometry(path, h, scan, o)
  scan.views, scan.detector, scan.degrees = h.size[3], { h.size[1], h.size[2] }, true
  if described.has_angles(o) or o.inclusive then
    set_angles(scan, o)
  end
  set_pixel(scan, o)
  scan.source_to_axis, scan.source_to_detector = o.source_to_axis, o.source_to_detector
  if (o.source_to_axis == nil) ~= (o.source_to_detector == nil) then
    kit.fail("a cone beam needs both source_to_axis and source_to_detector")
  end
  return formats.make(path, o.source_to_axis and vox.cone or vox.parallel, scan)
end

return described
