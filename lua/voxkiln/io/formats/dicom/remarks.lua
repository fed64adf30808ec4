-- What a DICOM file states of its values or its geometry that is not applied.
local elements = require("voxkiln.io.formats.dicom.elements")
local formats = require("voxkiln.io.formats")

local IMAGE_TYPE, ASPECT, ULTRASOUND_PIXEL = "00080008", "00280034", "00186011/1/0018602C"
local MODALITY_TABLE, REAL_SLOPE = "00283000/1/00283002", "00409096/1/00409225"
local SHARED, FIRST_FRAME = "52009229/1/", "52009230/1/"

-- Only a file whose frames differ in these has them.
local FRAME_TIME, FRAME_TIMES, TIME_SLICES = "00181063", "00181065", "00540100"
local VIEWS = "00540090"

---@param values Values
---@return number?
local function real_world_slope(values)
  local bytes = values[REAL_SLOPE] or values[SHARED .. REAL_SLOPE] or
    values[FIRST_FRAME .. REAL_SLOPE]
  return bytes and #bytes == 8 and ("d"):unpack(bytes) or nil
end

---@param values Values
---@param frame Frame its first
---@param count integer of its frames
return function(values, frame, count)
  local path = frame.path
  if elements.text(values[IMAGE_TYPE]):find("MOSAIC") then
    formats.warn(path, "is a Siemens mosaic, whose slices stay side by side; dcm2niix unpacks them")
  end
  if values[MODALITY_TABLE] then
    formats.warn(path, "has a Modality LUT, which is not applied")
  elseif frame.slope == 1 and (real_world_slope(values) or 1) ~= 1 then
    formats.warn(path, "has a Real World Value Mapping, which is not applied")
  end
  if frame.colours:find("^YBR") then
    formats.warn(path, "has the channels Y, Cb and Cr, which are not converted to RGB")
  end
  local high, wide = elements.text(values[ASPECT]):match("^%s*(%d+)%s*\\%s*(%d+)")
  if not frame.pixel and values[ULTRASOUND_PIXEL] then
    formats.warn_of_spacing(path, "has a pixel size for each ultrasound region, which is not read")
  elseif frame.false_pixel then
    formats.warn_of_spacing(path, "has pixels of %g x %g mm, so their size is taken as 1",
      table.unpack(frame.false_pixel))
  elseif not frame.pixel and tonumber(high) ~= tonumber(wide) then
    formats.warn_of_spacing(path, "has pixels that are not square, but no size for them")
  end
  local is_film = values[FRAME_TIME] or values[FRAME_TIMES] or values[TIME_SLICES] or values[VIEWS]
  if count > 1 and is_film and (frame.thickness or frame.position) then
    formats.warn(path, "has frames of different times or views, which are stacked as slices")
  end
end
