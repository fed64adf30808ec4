-- The header of voxels that follow one another in a file, for the formats that store them so.
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local formats = require("voxkiln.io.formats")
local ledger = require("voxkiln.base.ledger")

local raw = {}

---@class RawAxis
---@field name "x"|"y"|"z"|"channel"|"time"
---@field length integer

-- How a file's samples become a volume's.
---@class Coding
---@field dtype string of the volume
---@field form? "half"|"biased"|"scaled" 16-bit floats, 16-bit integers with 32768 added, or:
---@field stored? string the type of samples that are to be multiplied and offset
---@field slope? number
---@field intercept? number
---@field big_endian? boolean

---@class RawData: Coding
---@field path string
---@field offset integer where the data starts in the file
---@field is_at_end? boolean it ends where the file does, and starts at `offset` or later
---@field codec? "raw"|"deflate"|"bzip2"|"hex"|"text"|"runs"|"base64"|"base64 deflate"
---@field skip? integer decoded bytes before the first voxel
---@field axes RawAxis[] fastest first, with x before y before z; one left out has length 1
---@field is_last? boolean nothing should follow it in the file
---@field is_checked? boolean it has an index, and core.check_index has found that true

-- The most bytes that one byte of a file can stand for.
raw.EXPANSION = { raw = 1, deflate = 1032, bzip2 = 2e6, hex = 0.5, text = 8, runs = 64 }
raw.EXPANSION.base64, raw.EXPANSION["base64 deflate"] = 0.75, 0.75 * raw.EXPANSION.deflate

local LINE_END = 2 -- bytes that an editor may add to a file

-- Opens a file for reading, or fails with the reason.
---@param path string
---@return file*
---@return integer size
function raw.open(path)
  local kind, size = core.file_info(path)
  if kind and kind ~= "file" then
    formats.fail(path, "it is not a regular file")
  end
  local file, problem = io.open(path, "rb")
  if not file then
    formats.fail(path, "%s", tostring(problem):sub(#path + 3))
  end
  ledger.note_read(formats.origin(path))
  return assert(file), size
end

-- Samples that stand for slope * sample + intercept. They become f32, or f64 if they need it.
---@param stored string
---@param slope number
---@param intercept number
---@return Coding
function raw.scaled(stored, slope, intercept)
  if slope == 1 and intercept == 0 then
    return { dtype = stored }
  end
  local name = (dtype.info[stored].size <= 2 or stored == "f32") and "f32" or "f64"
  return { dtype = name, form = "scaled", stored = stored, slope = slope, intercept = intercept }
end

---@param data RawData
---@param needed number bytes; a float, which cannot wrap round
---@return integer file_size
local function check_size(data, needed)
  local _ <close>, size = raw.open(data.path)
  local codec = data.codec or "raw"
  local held = math.max(size - data.offset, 0)
  if needed > held * raw.EXPANSION[codec] or needed > 2 ^ 53 then
    local problem = "it is cut short or its header is wrong: that promises %.0f bytes of voxels, "
      .. (codec == "raw" and "but the file holds %d" or "which %d encoded bytes cannot hold")
    formats.fail(data.path, problem, needed, held)
  elseif data.is_last and codec == "raw" and not data.is_at_end and held > needed + LINE_END then
    local problem = "holds %.0f bytes more than its header describes; check its size and type"
    formats.warn(data.path, problem, held - needed)
  end
  return size
end

-- Where a character next comes, or else where the file ends.
---@param file file*
---@param from integer
---@param character string
---@return integer
function raw.find(file, from, character)
  file:seek("set", from)
  for piece in file:lines(1 << 12) do -- small, as it is often near
    local at = piece:find(character, 1, true)
    if at then
      return from + at - 1
    end
    from = from + #piece
  end
  return from
end

-- The axes of a volume whose channels vary fastest.
---@param size integer[]
---@param channels? integer
---@return RawAxis[]
function raw.axes(size, channels)
  return {
    { name = "channel", length = channels or 1 },
    { name = "x", length = size[1] },
    { name = "y", length = size[2] },
    { name = "z", length = size[3] },
  }
end

-- The first `size` decoded bytes, in the file's byte order.
---@param data RawData
---@param size number
---@return string
function raw.bytes(data, size)
  local skip = data.skip or 0
  check_size(data, size + 0.0 + skip)
  local bytes = core.read_decoded(data, skip + math.floor(size), data.dtype)
  return skip > 0 and bytes:sub(skip + 1) or bytes
end

-- The caller adds the geometry.
---@param data RawData
---@return Header
function raw.header(data)
  local lengths, strides = {}, {}
  local bytes = data.form == "half" and 2 or dtype.info[data.stored or data.dtype].size
  local needed = bytes + 0.0
  for _, axis in ipairs(data.axes) do
    if axis.length < 1 then
      formats.fail(data.path, "it has no voxels: an axis has the length %d", axis.length)
    end
    lengths[axis.name], strides[axis.name] = axis.length, bytes
    bytes, needed = bytes * axis.length, needed * axis.length
  end
  local skip = data.skip or 0
  local file_size = check_size(data, needed + skip)
  data.offset = data.is_at_end and file_size - bytes or data.offset
  for _, name in ipairs({ "x", "y", "z", "channel", "time" }) do
    lengths[name], strides[name] = lengths[name] or 1, strides[name] or bytes
  end
  return {
    size = { lengths.x, lengths.y, lengths.z },
    dtype = data.dtype,
    channels = lengths.channel,
    times = lengths.time,
    encoded = (data.codec or "raw") ~= "raw" and data.codec ~= "base64" and data,
    decoded_bytes = skip + bytes,
    queue = function(loader, planes)
      local start = planes.first * strides.z
        + planes.channel * strides.channel
        + planes.time * strides.time
      local steps = { x = strides.x, y = strides.y, z = strides.z * planes.step }
      core.queue_raw(loader, data, skip + bytes, skip + start, steps, planes.count)
    end,
  }
end

return raw
