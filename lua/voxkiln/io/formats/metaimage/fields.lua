-- The text of a MetaImage header, as fields. ElementDataFile ends it.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local formats = require("voxkiln.io.formats")
local raw = require("voxkiln.io.raw")

local LONGEST_HEADER = 1 << 22

local ALIASES = {
  position = "offset",
  origin = "offset",
  rotation = "transformmatrix",
  orientation = "transformmatrix",
  elementbyteordermsb = "binarydatabyteordermsb",
}

-- Those that have defaults, so that a slip in one would not be noticed. A header may also have
-- any keys of its own.
local OPTIONAL = {
  "ElementSpacing",
  "ElementSize",
  "Offset",
  "TransformMatrix",
  "DistanceUnits",
  "HeaderSize",
  "ElementNumberOfChannels",
  "CompressedData",
  "BinaryData",
  "BinaryDataByteOrderMSB",
  "ElementByteOrderMSB",
  "Position",
  "Origin",
  "Rotation",
  "Orientation",
}
local LOOK_ALIKE = {
  compresseddatasize = true,
  elementnbits = true,
  elementmin = true,
  elementmax = true,
  elementtype = true,
  elementorigin = true,
}

---@class MetaFields
---@field path string
---@field values table<string, string> by their keys in lower case
---@field listed string[] the names after `ElementDataFile = LIST`
---@field size integer bytes

---@param path string
---@param key string
local function check_spelling(path, key)
  local nearest = key:lower() == "spacing" and "ElementSpacing" or errors.nearest(key, OPTIONAL)
  if nearest and nearest:lower() ~= key:lower() and not LOOK_ALIKE[key:lower()] then
    formats.warn(path, "has the unknown key %s, which is ignored; did you mean %s?", key, nearest)
  end
end

-- Returns the line's key, in lower case.
---@param f MetaFields
---@param line string
---@return string?
local function take_line(f, line)
  local typed, value = line:match("^%s*([%w_]+)%s*[=:]%s*(.*)")
  if not typed then
    local first = line:match("^%s*(%a+)%s+[-+%d]")
    if first and errors.nearest(first, OPTIONAL) then
      formats.warn(f.path, "has no = after %s, so that line is ignored", first)
    end
    return nil
  end
  check_spelling(f.path, typed)
  local key = ALIASES[typed:lower()] or typed:lower()
  value = value:match("^.*%S")
  if f.values[key] and f.values[key] ~= value and errors.nearest(key, OPTIONAL) then
    formats.warn(f.path, "gives %s twice; the last is used", typed)
  end
  f.values[key] = value
  return key
end

-- What follows the header in its own file.
---@param f MetaFields
---@param rest string
---@param is_recoded boolean
local function take_rest(f, rest, is_recoded)
  local data_file = f.values.elementdatafile
  if data_file:find("^LIST%s*%d?D?$") then
    for name in rest:gmatch("[^\r\n]+") do
      f.listed[#f.listed + 1] = name:match("^.*%S")
    end
  elseif data_file:upper() ~= "LOCAL" then
    local late = ("\n" .. rest):match("\n[ \t]*([%w_]+)[ \t]*=")
    if late then
      formats.warn(f.path, "has %s after ElementDataFile, where it is ignored; move it up", late)
    end
  elseif is_recoded then
    formats.fail(f.path, "it is UTF-16, which only a detached header may be; save it as UTF-8")
  end
end

---@param path string
---@return MetaFields
return function(path)
  local file <close> = raw.open(path)
  local bytes = file:read(LONGEST_HEADER) or ""
  local text, f = core.decode_text(path, bytes), { path = path, values = {}, listed = {}, size = 0 }
  if text:find("^[^\r\n]*\r[^\n]") then
    formats.fail(path, "the lines of its header end in CR; save it with LF or CRLF")
  end
  for line, after in text:gmatch("([^\n]*)\n?()", text:find("^\u{feff}") and 4 or 1) do
    if take_line(f, line) == "elementdatafile" and f.values.elementdatafile then
      f.size = after - 1
      take_rest(f, text:sub(after), text ~= bytes)
      return f
    end
  end
  return formats.fail(path, "it is not a MetaImage, or is cut short: it has no ElementDataFile")
end
