-- The frames of one DICOM file, each with its place and its scale.
local c_module = require("voxkiln.base.c_module")
local formats = require("voxkiln.io.formats")
local lengths = require("voxkiln.io.lengths")
local raw = require("voxkiln.io.raw")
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
---@field thickness number?

local CLASS = "00020002"
local SYNTAX = "\2\0\x10\0UI.\0([%d.]+)" -- the element 0002,0010, as its bytes
local FRAME_COUNT, FRAME_OFFSETS, DOSE_SCALE = "00280008", "3004000C", "3004000E"
local SAMPLES, COLOURS, ROWS, COLUMNS = "00280002", "00280004", "00280010", "00280011"
local BITS, BITS_STORED, IS_SIGNED = "00280100", "00280101", "00280103"
local SERIES, DESCRIPTION, INSTANCE, IMAGER_PIXEL = "0020000E", "0008103E", "00200013", "00181164"
local MOST_FRAMES = 1 << 17
local RLE, BIG_ENDIAN = "1.2.840.10008.1.2.5", "1.2.840.10008.1.2.2"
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

---@alias Values table<string, string>

---@param path string
---@return Values
local function read_values(path)
  local packed, values, at = c_module("dicom").elements(path), {}, 1
  while at <= #packed do
    local name, value
    name, value, at = ("s4s4"):unpack(packed, at)
    values[name] = value
  end
  return values
end

---@param value string?
---@return string
local function text(value)
  return (value or ""):match("^.*[^%s\0]") or ""
end

---@param value string?
---@return integer?
local function short(value)
  return value and #value == 2 and ("I2"):unpack(value) or nil
end

---@param path string
---@param value string?
---@param count integer
---@return number[]?
local function decimals(path, value, count)
  value = text(value)
  local numbers = lengths.parse(value:gsub("\\", " "), count)
  for i = 1, value ~= "" and count or 0 do
    if not (numbers and math.abs(numbers[i]) < math.huge) then
      formats.fail(path, "it has %q where there should be %d number%s",
        value:sub(1, 80), count, count > 1 and "s" or "")
    end
  end
  return numbers
end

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
  if bits ~= 8 and bits ~= 16 and bits ~= 32 then
    formats.fail(path, "its pixels have %d bits, not 8, 16 or 32", bits)
  elseif (syntax == RLE and samples > 1 and bits > 8) or (syntax == BIG_ENDIAN and bits > 16) then
    formats.fail(path,
      "GDCM would scramble its %d-bit samples; save it uncompressed and little-endian", bits)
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
      colours = text(values[COLOURS]),
      type = (short(values[IS_SIGNED]) == 1 and "i" or "u") .. bits,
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
  local is_whole = frame.slope % 1 == 0 and frame.intercept % 1 == 0
  return is_whole and math.min(a, b) >= -32768 and math.max(a, b) <= 32767
end

---@param file table
---@param values Values
---@param number integer
---@param offset number? along the normal, from the first frame
---@return Frame
local function describe_frame(file, values, number, offset)
  local frame = setmetatable({ number = number }, { __index = file })
  local own = PER_FRAME:format(number + 1)
  local function get(field, count)
    local nested = field[2] .. "/1/" .. field[1]
    return decimals(file.path,
      values[own .. nested] or values[SHARED .. nested] or values[field[1]], count) or {}
  end
  local cosines, pixel = get(ORIENTATION, 6), get(PIXEL, 2)
  cosines = cosines[1] and cosines or { 1, 0, 0, 0, 1, 0 }
  local across, down =
    vector.new(table.unpack(cosines, 1, 3)), vector.new(table.unpack(cosines, 4, 6))
  frame.axes = { across, down, vector.cross(across, down) }
  pixel = pixel[1] and pixel or decimals(file.path, values[IMAGER_PIXEL], 2)
  frame.pixel = pixel and pixel[1] > 0 and pixel[2] > 0 and { pixel[2], pixel[1] } or nil
  local gap, thickness = get(GAP, 1)[1] or 0, get(THICKNESS, 1)[1] or 0
  frame.thickness = gap ~= 0 and math.abs(gap) or thickness > 0 and thickness or nil
  local position = get(POSITION, 3)
  if position[1] then
    local is_own = values[own .. POSITION[2] .. "/1/" .. POSITION[1]]
    local along = is_own and 0 or offset or number * (frame.thickness or 1)
    frame.position = vector.add(vector.copy(position), frame.axes[3], along)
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
  local values, found = read_values(path), {}
  if values[ROWS] then
    local file, count = describe_file(path, values, syntax, capacity)
    local offsets = lengths.parse(text(values[FRAME_OFFSETS]):gsub("\\", " "), count)
    for i = 1, count do
      found[i] = describe_frame(file, values, i - 1, offsets and offsets[i] - offsets[1])
    end
  elseif IMAGES[text(values[CLASS]):match("^1%.2%.840%.10008%.5%.1%.4%.1%.1%.(.*)")] then
    formats.fail(path, "it is cut short before its image")
  end
  return found
end

return frames
