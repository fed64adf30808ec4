-- The frames of one DICOM file, each with its place and its scale.
local dtype = require("voxkiln.base.dtype")
local elements = require("voxkiln.io.formats.dicom.elements")
local formats = require("voxkiln.io.formats")
local lengths = require("voxkiln.io.lengths")
local raw = require("voxkiln.io.raw")
local remarks = require("voxkiln.io.formats.dicom.remarks")
local vector = require("voxkiln.base.vector")

local frames = {}

---@class Frame: Coding
---@field path string
---@field number integer in its file, from 0
---@field instance number
---@field series string its UID
---@field description string
---@field width integer
---@field height integer
---@field samples integer
---@field bits integer that are used of each sample
---@field colours string
---@field type string as it is stored
---@field fits_i16 boolean its scaled values do, whatever they are
---@field position Vector?
---@field axes Vector[] along a row, down a column, and their normal
---@field pixel number[]? along a row and down a column
---@field false_pixel number[]? a size that it states, but that no pixel can have
---@field thickness number?
---@field warn function of what its file states and is not applied

local CLASS = "00020002"
local SYNTAX = "\2\0\x10\0UI.\0([%d.]+)" -- the element 0002,0010, as its bytes
local FRAME_COUNT, FRAME_OFFSETS, DOSE_SCALE = "00280008", "3004000C", "3004000E"
local SAMPLES, COLOURS, ROWS, COLUMNS = "00280002", "00280004", "00280010", "00280011"
local BITS, BITS_STORED, IS_SIGNED = "00280100", "00280101", "00280103"
local SERIES, DESCRIPTION, INSTANCE = "0020000E", "0008103E", "00200013"
local OTHER_PIXELS = { "00181164", "30020011", "00182010" } -- of an imager, an RT image and a film
local DETECTOR, SLICE_NUMBERS = "00540022/1/", "00540080" -- nuclear medicine's
local SEGMENT = "0062000A/1/0062000B"
local MOST_FRAMES = 1 << 17
local RLE = "1.2.840.10008.1.2.5"
local SHARED, PER_FRAME = "52009229/1/", "52009230/%d/"
-- Each with the functional group in which an enhanced file has it.
local POSITION, ORIENTATION = { "00200032", "00209113" }, { "00200037", "00209116" }
local PIXEL, THICKNESS = { "00280030", "00289110" }, { "00180050", "00289110" }
local GAP = { "00180088", "00289110" }
local INTERCEPT, SLOPE = { "00281052", "00289145" }, { "00281053", "00289145" }

-- By what follows 1.2.840.10008.1.2: the most bytes that one byte of the file can stand for.
local EXPANSION = {
  [""] = 1, [".1"] = 1, [".2"] = 1, [".1.99"] = raw.EXPANSION.deflate, [".5"] = 64,
}
for _, jpeg in ipairs({ 50, 51, 53, 55, 57, 70, 80, 81, 90, 91, 92, 93 }) do
  EXPANSION[".4." .. jpeg] = 1 << 16
end

-- The classes of CT, MR, PET and captured images, by what follows 1.2.840.10008.5.1.4.1.1.
local IMAGES = {
  ["2"] = true, ["2.1"] = true, ["4"] = true, ["4.1"] = true, ["7"] = true, ["128"] = true,
}

local decimals, short, text = elements.decimals, elements.short, elements.text

-- This comes first, because to GDCM a file in a syntax that it does not know is just damaged.
---@param path string
---@return string syntax
---@return number capacity the most bytes of pixels that the file can hold
local function read_syntax(path)
  local file <close>, size = raw.open(path)
  local start = file:read(1024) or ""
  local syntax = start:match(SYNTAX .. "[^%d.]") or "1.2.840.10008.1.2"
  local expansion = EXPANSION[syntax:match("^1%.2%.840%.10008%.1%.2(.*)")]
  local problem = "its transfer syntax, %s, is not supported; use none, RLE, JPEG, JPEG-LS or "
    .. "JPEG 2000"
  return syntax, size * (expansion or formats.fail(path, problem, syntax))
end

-- What all the frames of a file share, and how many there are.
---@param path string
---@param values Values
---@param syntax string
---@param capacity number
---@return table
---@return integer
local function describe_file(path, values, syntax, capacity)
  local bits, samples = short(values[BITS]) or 0, short(values[SAMPLES]) or 1
  local width, height = short(values[COLUMNS]) or 0, short(values[ROWS]) or 0
  local count = math.tointeger((decimals(path, values[FRAME_COUNT], 1) or { 1 })[1]) or 0
  local stored = text(values[COLOURS]):find("422") and 2 or samples
  local kind = values.floats and "f" or short(values[IS_SIGNED]) == 1 and "i" or "u"
  local name = bits == 1 and "u8" or kind .. bits
  if not dtype.info[name] or name:find("[ui]64") then
    formats.fail(path, "its pixels have %d bits, not 1, 8, 16 or 32", bits)
  elseif bits == 1 and (syntax == RLE or syntax:find("%.1%.2%.4%.")) then
    formats.fail(path, "GDCM cannot decode its 1-bit pixels; save it uncompressed")
  elseif
    math.min(width, height, count, samples) < 1
    or count > MOST_FRAMES
    or bits / 8 * stored * width * height * count > capacity
  then
    local problem = "it is cut short or its header is wrong: it cannot hold %d x %d x %d pixels"
    formats.fail(path, problem, width, height, count)
  end
  return {
      path = path,
      instance = tonumber(text(values[INSTANCE])) or 0,
      series = text(values[SERIES]),
      description = text(values[DESCRIPTION]),
      width = width,
      height = height,
      samples = samples,
      bits = math.max(math.min(short(values[BITS_STORED]) or bits, bits), 1),
      colours = (text(values[COLOURS]):gsub("^YBR_[IR]CT", "RGB")), -- JPEG 2000 undoes those
      type = name,
    },
    count
end

---@param frame Frame
---@return boolean
local function fits_i16(frame)
  local bits = frame.bits
  local low = frame.type:find("^i") and -2 ^ (bits - 1) or 0
  local a, b =
    low * frame.slope + frame.intercept, (low + 2 ^ bits - 1) * frame.slope + frame.intercept
  local is_whole = not frame.type:find("^f") and frame.slope % 1 == 0 and frame.intercept % 1 == 0
  return is_whole and math.min(a, b) >= -32768 and math.max(a, b) <= 32767
end

-- The numbers of a field for one frame: its own, or those that the frames share.
---@alias Getter fun(field: string[], count: integer): number[]

---@param path string
---@param values Values
---@param get Getter
---@return number[]? pixel
---@return number[]? false_pixel
local function find_pixel(path, values, get)
  local pixel = get(PIXEL, 2)
  for _, tag in ipairs(OTHER_PIXELS) do
    pixel = pixel[1] and pixel or decimals(path, values[tag], 2) or {}
  end
  if pixel[1] and math.min(pixel[1], pixel[2]) > 0 then
    return { pixel[2], pixel[1] }
  end
  return nil, pixel[1] and pixel
end

-- In nuclear medicine, a negative gap says that the slices run against their normal.
---@param frame Frame
---@param values Values
---@param get Getter
local function orient(frame, values, get)
  local cosines = get(ORIENTATION, 6)
  cosines = cosines[1] and cosines or { 1, 0, 0, 0, 1, 0 }
  local across, down =
    vector.new(table.unpack(cosines, 1, 3)), vector.new(table.unpack(cosines, 4, 6))
  local gap, thickness = get(GAP, 1)[1] or 0, get(THICKNESS, 1)[1] or 0
  local is_backward = gap < 0 and values[DETECTOR .. POSITION[1]]
  frame.axes = {
    across,
    down,
    is_backward and vector.cross(down, across) or vector.cross(across, down),
  }
  frame.thickness = gap ~= 0 and math.abs(gap) or thickness > 0 and thickness or nil
end

-- How far along the normal a frame lies from the position that all the file's frames share.
---@param frame Frame
---@param values Values
---@param offsets number[]?
---@return number
local function find_offset(frame, values, offsets)
  if offsets then
    return offsets[frame.number + 1] - offsets[1]
  elseif frame.number > 0 and not frame.thickness then
    formats.warn_of_spacing(frame.path, "gives no gap between its frames, so it is 1")
  end
  local slice = short((values[SLICE_NUMBERS] or ""):sub(2 * frame.number + 1, 2 * frame.number + 2))
  return (slice and slice - 1 or frame.number) * (frame.thickness or 1)
end

---@param file table
---@param values Values
---@param number integer
---@param offsets number[]? of all frames, along the normal
---@return Frame
local function describe_frame(file, values, number, offsets)
  local frame = setmetatable({ number = number }, { __index = file })
  local own = PER_FRAME:format(number + 1)
  local function get(field, count)
    local nested = field[2] .. "/1/" .. field[1]
    local value = values[own .. nested] or values[SHARED .. nested] or values[field[1]]
    return decimals(file.path, value or values[DETECTOR .. field[1]], count) or {}
  end
  orient(frame, values, get)
  frame.pixel, frame.false_pixel = find_pixel(file.path, values, get)
  local position = get(POSITION, 3)
  if position[1] then
    local is_own = values[own .. POSITION[2] .. "/1/" .. POSITION[1]]
    local along = is_own and 0 or find_offset(frame, values, offsets)
    frame.position = vector.add(vector.copy(position), frame.axes[3], along)
  end
  local segment = short(values[own .. SEGMENT])
  if segment then
    frame.series = ("%s %d"):format(file.series, segment)
    frame.description = ("%s, segment %d"):format(file.description, segment)
  end
  local slope = get(SLOPE, 1)[1] or (decimals(file.path, values[DOSE_SCALE], 1) or {})[1] or 1
  frame.slope, frame.intercept = slope ~= 0 and slope or 1, get(INTERCEPT, 1)[1] or 0
  frame.fits_i16 = fits_i16(frame)
  return frame
end

-- None for a file without pixels, such as a report or a DICOMDIR.
---@param path string
---@return Frame[]
function frames.read(path)
  local syntax, capacity = read_syntax(path)
  local values, found = elements.read(path), {}
  if values[ROWS] then
    local file, count = describe_file(path, values, syntax, capacity)
    local offsets = lengths.parse(text(values[FRAME_OFFSETS]):gsub("\\", " "), count)
    for i = 1, count do
      found[i] = describe_frame(file, values, i - 1, offsets)
    end
    if count > 1 and values[FRAME_OFFSETS] and not offsets then
      formats.warn(path, "has a GridFrameOffsetVector that does not fit its frames, and is ignored")
    end
    function file.warn()
      remarks(elements.read(path), found[1], count)
    end
  elseif IMAGES[text(values[CLASS]):match("^1%.2%.840%.10008%.5%.1%.4%.1%.1%.(.*)")] then
    formats.fail(path, "it is cut short before its image")
  end
  return found
end

return frames
