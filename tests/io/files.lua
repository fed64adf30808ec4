-- Files put together byte by byte from the formats' specifications, so that no reader is tested
-- only against our own writer.
local core = require("voxkiln.core")
local t = require("support.testing")
local vox = require("voxkiln")

local files = {}

function files.pack(layout, values)
  local parts = {}
  for i, value in ipairs(values) do
    parts[i] = layout:pack(value)
  end
  return table.concat(parts)
end

-- `count` numbers from `first`.
function files.ramp(first, count, step)
  local values = {}
  for i = 1, count do
    values[i] = first + (i - 1) * (step or 1)
  end
  return values
end

function files.read(name, bytes, options)
  return vox.read(t.write(name, bytes), options)
end

-- Reading must fail, name the file and the cause, and allocate nothing to speak of.
function files.refuses(name, bytes, ...)
  local path, before = t.write(name, bytes), vox.stats().peak_bytes
  t.fails(function()
    vox.read(path)
  end, "cannot read " .. t.path(), ...)
  assert(vox.stats().peak_bytes < before + (1 << 20), "it allocated what the header asked for")
end

-- The warnings and notes that `work` gives, one on each line, and then its results.
function files.remarks(work, ...)
  local warn, note, lines = core.warn, core.note, {}
  function core.warn(message)
    lines[#lines + 1] = message
  end

  core.note = core.warn
  local results = table.pack(pcall(work, ...))
  core.warn, core.note = warn, note
  assert(results[1], results[2])
  return table.concat(lines, "\n"), table.unpack(results, 2, results.n)
end

local remarked = 0

-- Reads the file, which must give one remark with the phrase, or none if that is nil. It gets a
-- name of its own, because a remark is made only once of a file.
function files.remarked(phrase, name, bytes, options)
  remarked = remarked + 1
  local said, value = files.remarks(files.read, remarked .. name, bytes, options)
  t.contains(said, phrase or "")
  assert(phrase and not said:find("\n") or said == "", said)
  return value
end

-- As Windows saves "Unicode". The text has no letters beyond U+FFFF.
function files.utf16(text, order)
  return files.pack((order or "<") .. "I2", { 0xfeff, utf8.codepoint(text, 1, -1) })
end

-- Through a program such as gzip.
function files.filter(command, bytes)
  local status, output = t.shell(command .. " <" .. t.quote(t.write("unfiltered", bytes)))
  t.equal(status, 0, output)
  return output
end

local TAGS = {
  subfile = 254,
  width = 256,
  height = 257,
  bits = 258,
  compression = 259,
  photometric = 262,
  description = 270,
  offset = 273,
  orientation = 274,
  samples = 277,
  count = 279,
  x_resolution = 282,
  y_resolution = 283,
  planar = 284,
  resolution_unit = 296,
  predictor = 317,
  format = 339,
  fei = 34682,
}

-- A tag's type, count and bytes. A pair is a ratio, unless it is a list of strips.
local function tiff_value(name, value)
  if type(value) == "string" then
    return 2, #value + 1, value .. "\0"
  elseif name:find("_resolution") then
    return 5, 1, files.pack("<I4", value)
  end
  value = type(value) == "table" and value or { value }
  return 4, #value, files.pack("<I4", value)
end

-- Pages have `data` and any of the tags above, and are 2 x 1 u8 unless they say otherwise.
function files.tiff(pages)
  local text = "II*\0"
  for _, page in ipairs(pages) do
    local start, strips = #text + 4, page.planar == 2 and page.samples or 1
    local size = #page.data // strips
    local tags = { width = 2, height = 1, bits = 8, photometric = 1 }
    tags.offset, tags.count = files.ramp(start, strips, size), files.ramp(size, strips, 0)
    local entries, body = {}, page.data
    for name, tag in pairs(TAGS) do
      local value = page[name] or tags[name]
      if value then
        local kind, count, bytes = tiff_value(name, value)
        local place = #bytes > 4 and ("<I4"):pack(start + #body) or bytes
        body = #bytes > 4 and body .. bytes or body
        entries[#entries + 1] = { tag, ("<I2I2I4c4"):pack(tag, kind, count, place) }
      end
    end
    table.sort(entries, function(a, b)
      return a[1] < b[1]
    end)
    text = text .. ("<I4"):pack(start + #body) .. body .. ("<I2"):pack(#entries)
    for _, entry in ipairs(entries) do
      text = text .. entry[2]
    end
  end
  return text .. "\0\0\0\0"
end

-- Pages of two voxels, both the page's number from 0. `first` has the first page's own tags.
function files.numbered_tiff(count, first)
  local pages = { first }
  for i = 1, count do
    pages[i] = pages[i] or {}
    pages[i].data = string.char(i - 1):rep(2)
  end
  return files.tiff(pages)
end

function files.crc32(data)
  local crc = 0xffffffff
  for i = 1, #data do
    crc = crc ~ data:byte(i)
    for _ = 1, 8 do
      crc = crc >> 1 ~ (crc & 1) * 0xedb88320
    end
  end
  return crc ~ 0xffffffff
end

local function png_chunk(body)
  return (">I4"):pack(#body - 4) .. body .. (">I4"):pack(files.crc32(body))
end

-- `p.rows` are the rows in the file's order, unfiltered. `p.chunk` goes before them.
function files.png(p)
  local data, a, b = "\0" .. table.concat(p.rows, "\0"), 1, 0
  for i = 1, #data do
    a = (a + data:byte(i)) % 65521
    b = (b + a) % 65521
  end
  local stored = "\x78\1\1" .. ("<I2I2"):pack(#data, #data ~ 0xffff) .. data .. (">I2I2"):pack(b, a)
  local head = (">I4I4BBxxB"):pack(p.width, p.height, p.bits or 8, p.colour or 0, p.interlace or 0)
  return "\x89PNG\r\n\x1a\n"
    .. png_chunk("IHDR" .. head)
    .. (p.chunk and png_chunk(p.chunk) or "")
    .. png_chunk("IDAT" .. stored)
    .. png_chunk("IEND")
end

function files.npy(descr, shape, data, is_fortran)
  local text = "{'descr': %s, 'fortran_order': %s, 'shape': (%s), }\n"
  return "\x93NUMPY\1\0"
    .. ("<s2"):pack(text:format(descr, is_fortran and "True" or "False", shape))
    .. data
end

-- Zeros, but for the fields of each list: an offset, a layout and its little-endian values.
function files.patch(size, ...)
  local bytes = ("\0"):rep(size)
  for _, fields in ipairs({ ... }) do
    for _, field in ipairs(fields) do
      local packed = ("<" .. field[2]):pack(table.unpack(field, 3))
      bytes = bytes:sub(1, field[1]) .. packed .. bytes:sub(field[1] + #packed + 1)
    end
  end
  return bytes
end

local ELEMENTS = {
  { "image_type", 0x00080008 },
  { "uid", 0x00080016 },
  { "description", 0x0008103e },
  { "thickness", 0x00180050 },
  { "gap", 0x00180088 },
  { "frame_time", 0x00181063 },
  { "regions", 0x00186011 },
  { "region_pixel", 0x0018602c },
  { "series", 0x0020000e },
  { "instance", 0x00200013 },
  { "position", 0x00200032 },
  { "orientation", 0x00200037 },
  { "position_group", 0x00209113 },
  { "samples", 0x00280002 },
  { "colours", 0x00280004 },
  { "frames", 0x00280008 },
  { "frame_pointer", 0x00280009 },
  { "rows", 0x00280010 },
  { "columns", 0x00280011 },
  { "pixel", 0x00280030 },
  { "aspect", 0x00280034 },
  { "bits", 0x00280100 },
  { "bits_stored", 0x00280101 },
  { "high_bit", 0x00280102 },
  { "signed", 0x00280103 },
  { "intercept", 0x00281052 },
  { "slope", 0x00281053 },
  { "modality_table", 0x00283000 },
  { "table_size", 0x00283002 },
  { "scale_group", 0x00289145 },
  { "real_world", 0x00409096 },
  { "real_slope", 0x00409225 },
  { "detector", 0x00540022 },
  { "slice_numbers", 0x00540080 },
  { "segment_group", 0x0062000a },
  { "segment", 0x0062000b },
  { "image_plane_pixel", 0x30020011 },
  { "offsets", 0x3004000c },
  { "dose_scale", 0x3004000e },
  { "per_frame", 0x52009230 },
  { "floats", 0x7fe00008 },
  { "data", 0x7fe00010 },
}

local function even(text, padding)
  return text .. padding:rep(#text % 2)
end

-- In the implicit syntax. A number is a short, and a list is a sequence.
local function dicom_elements(fields)
  local text = ""
  for _, element in ipairs(ELEMENTS) do
    local value, tag = fields[element[1]], element[2]
    local bytes = type(value) == "number" and ("<I2"):pack(value)
      or type(value) == "string" and even(value, " ")
      or ""
    for _, item in ipairs(type(value) == "table" and value or {}) do
      bytes = bytes .. ("<I2I2s4"):pack(0xfffe, 0xe000, dicom_elements(item))
    end
    text = text .. (value and ("<I2I2s4"):pack(tag >> 16, tag & 0xffff, bytes) or "")
  end
  return text
end

-- A CT slice of 2 x 1 u16 `values`, unless `fields` says otherwise.
function files.dicom(fields)
  local uid = even("1.2.840.10008.5.1.4.1.1." .. (fields.class or "2"), "\0")
  local usual = {
    uid = uid,
    series = "1.23",
    pixel = "0.5\\0.25",
    colours = "MONOCHROME2",
    samples = 1,
    rows = 1,
    columns = 2,
    bits = 16,
    bits_stored = 16,
    signed = 0,
  }
  usual.high_bit = ((fields.bits_stored or 16) - 1) & 0xffff
  usual.data = fields.values and files.pack("<I2", fields.values)
  local meta = ("<I2I2c2s2"):pack(2, 2, "UI", uid)
    .. ("<I2I2c2s2"):pack(2, 0x10, "UI", even("1.2.840.10008.1.2" .. (fields.syntax or ""), "\0"))
  return ("<c128c4I2I2c2I2s4"):pack("", "DICM", 2, 0, "UL", 4, meta)
    .. dicom_elements(setmetatable(fields, { __index = usual }))
end

return files
