-- The .txrm of a Zeiss Xradia. z runs down the images.
local Document = require("voxkiln.io.formats.zeiss.document")
local formats = require("voxkiln.io.formats")
local vox = require("voxkiln")

local CONE = 1 -- an XrayGeometry; the lenses of an Ultra give it a parallel beam
local MILLIMETRE = 1000 -- distances are in those, and pixels in micrometres

-- The distances of the source and the detector from the axis, if the beam is a cone.
---@param document ZeissDocument
---@return number?
---@return number?
local function distances(document)
  if (document:integer("ImageInfo/XrayGeometry") or CONE) ~= CONE then
    return nil, nil
  end
  local near = math.abs(document:float("ImageInfo/StoRADistance") or 0)
  local far = document:float("ImageInfo/DtoRADistance")
  if near == 0 or not far then
    formats.fail(document.path, "its beam is a cone, but it lacks StoRADistance or DtoRADistance")
  end
  return near * MILLIMETRE, math.abs(far or 0) * MILLIMETRE
end

---@param document ZeissDocument
---@param h Header
---@return Geometry
local function steady_geometry(document, h)
  local path, near, far = document.path, distances(document)
  local pixel = document:pixel() or formats.fail(path, "it has no ImageInfo/PixelSize above 0")
  local angles = document:numbers("ImageInfo/Angles", "<f", h.size[3])
    or formats.fail(path, "it has no ImageInfo/Angles, so it is not a scan; vox.read takes it")
  for i, angle in ipairs(angles) do
    angles[i] = 0 - angle
  end
  return formats.make(path, near and vox.cone or vox.parallel, {
    angles = angles,
    degrees = true,
    detector = { h.size[1], h.size[2] },
    pixel = near and pixel * (near + far) / near or pixel,
    offset = document:float("ReconSettings/CenterShift") or document:float("AutoRecon/CenterShift"),
    source_to_axis = near,
    axis_to_detector = far,
    unit = "um",
  })
end

-- The scanner records by how many pixels each image must be moved to undo dithering and drift.
-- Moving each view's detector instead keeps the fractions, and the images in line with the flat.
---@param document ZeissDocument
---@param g Geometry
---@return Geometry
local function aligned(document, g)
  local across = document:numbers("Alignment/X-Shifts", "<f", g.views) or {}
  local down = document:numbers("Alignment/Y-Shifts", "<f", g.views) or {}
  local vectors, is_moved = g.vectors, false
  for i, view in ipairs(vectors) do
    local columns, rows = across[i] or 0, down[i] or 0
    for axis = 1, 3 do
      view[3 + axis] = view[3 + axis] + columns * view[6 + axis] + rows * view[9 + axis]
    end
    is_moved = is_moved or columns ~= 0 or rows ~= 0
  end
  local fields = { beam = g.beam, detector = g.detector, vectors = vectors, unit = g.unit }
  return is_moved and formats.make(document.path, vox.geometry, fields) or g
end

---@param document ZeissDocument
---@param folder string
local function check_exposure(document, folder)
  local own = document:float("ImageInfo/ExpTimes") or 0
  local flat = document:float(folder .. "/ExpTime") or own
  if own > 0 and flat > 0 and math.abs(flat - own) > 0.01 * own then
    formats.warn(document.path, "exposes its flat for %g s and its projections for %g, which is "
      .. "not evened out", flat, own)
  end
end

-- It has one reference image, or several that were taken during the scan.
---@param document ZeissDocument
---@return Header?
local function flats(document)
  local count = 0
  while document:find("MultiReferenceData/Image" .. count + 1) do
    count = count + 1
  end
  if count == 0 and not document:find("ReferenceData/Image") then
    return nil
  end
  local folder = count > 0 and "MultiReferenceData" or "ReferenceData"
  check_exposure(document, folder)
  return document:stack(folder .. "/DataType", math.max(count, 1), function(number)
    return folder .. "/Image" .. (count > 0 and number or "")
  end)
end

---@param path string
---@param o ScanOptions
---@return ScanPlan
return function(path, o)
  local document = Document.open(path)
  local h = document:images()
  local steady = steady_geometry(document, h)
  local is_divided = (document:integer("ImageInfo/OriginalDataRefCorrected") or 0) ~= 0
  if is_divided then
    formats.note(path, "says that its images are already divided by the reference")
  end
  return {
    scanner = "Zeiss",
    projections = h,
    flat = not (o.flat or is_divided) and flats(document) or nil,
    angles = steady.angles,
    geometry = aligned(document, steady),
  }
end
