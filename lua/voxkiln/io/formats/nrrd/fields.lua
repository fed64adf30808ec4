-- The text of a NRRD header, as fields. Their names are in lower case and without spaces.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local formats = require("voxkiln.io.formats")
local lengths = require("voxkiln.io.lengths")
local raw = require("voxkiln.io.raw")

local fields = {}

---@class NrrdFields
---@field path string
---@field values table<string, string>
---@field listed string[] the names after `data file: LIST`
---@field size integer bytes, with the blank line at its end

local BLOCK, LONGEST_HEADER = 1 << 16, 1 << 24

-- The fields that are read, and those that say nothing of the voxels' values or places.
local USED = "dimension,type,encoding,endian,sizes,kinds,data file,line skip,byte skip,space,"
  .. "space directions,space origin,space units,spacings,axis mins,axis maxs,centers,centerings,"
  .. "units"
local IDLE = "content,number,block size,min,max,old min,old max,sample units,thicknesses,labels,"
  .. "space dimension,measurement frame"

local IS_USED, USED_NAMES = {}, {}
for name in IDLE:gmatch("[^,]+") do
  IS_USED[name:gsub(" ", "")] = false
end
for name in USED:gmatch("[^,]+") do
  IS_USED[name:gsub(" ", "")], USED_NAMES[#USED_NAMES + 1] = true, name
end

---@param name string
---@return string
local function plain(name)
  return (name:lower():gsub(" ", ""))
end

-- Up to the first blank line, or to the end of a detached header.
---@param path string
---@return string header
---@return string following some of the bytes after it
---@return boolean is_recoded
local function read_text(path)
  local file <close> = raw.open(path)
  local bytes = file:read(BLOCK) or ""
  local text = core.decode_text(path, bytes)
  local is_recoded = text ~= bytes
  if not (text:find("^NRRD000%d") or text:find("^\u{feff}NRRD000%d")) then
    formats.fail(path, "it is not a NRRD file")
  elseif text:find("^[^\r\n]*\r[^\n]") then
    formats.fail(path, "the lines of its header end in CR; save it with LF or CRLF")
  end
  while true do
    local _, last = text:find("\n\r?\n")
    local more = not last and file:read(#text)
    if not more then
      return text:sub(1, last), last and text:sub(last + 1) or "", is_recoded
    elseif #text >= LONGEST_HEADER then
      formats.fail(path, "its header does not end within %d MiB", LONGEST_HEADER >> 20)
    end
    text = text .. more
  end
end

-- A slip of the hand must not cost a field in silence.
---@param path string
---@param line string
local function check_name(path, line)
  local name, mark = line:match("^([%a ]+):(=?)")
  if mark == "=" and IS_USED[plain(name)] then
    formats.warn(path, "has '%s:=', which is ignored; a field is written as '%s: '", name, name)
  elseif mark == "" and IS_USED[plain(name)] == nil then
    local nearest = errors.nearest(name, USED_NAMES)
    formats.warn(path, "has the unknown field '%s', which is ignored%s", name:sub(1, 40),
      nearest and ("; did you mean %s?"):format(nearest) or "")
  end
end

---@param path string
---@return NrrdFields
function fields.read(path)
  local text, following, is_recoded = read_text(path)
  local values, listed = {}, {}
  for line in text:gmatch("\n([^\r\n]+)") do
    local name, value = line:match("^([%a ]+):([^=].*)")
    if (values.datafile or ""):find("^LIST%s*%d*$") then
      listed[#listed + 1] = line
    elseif name then
      check_name(path, line)
      name, value = plain(name), value:match("^%s*(.*%S)", value:find("%S") or #value + 1)
      if values[name] and values[name] ~= value then
        formats.fail(path, "its header gives %s twice", line:match("^[^:]*"))
      end
      values[name] = value
    elseif line:find(":=", 1, true) then
      check_name(path, line)
    elseif not (line:find("^%s*#") or line:find("^[%a ]*:?$")) then
      formats.fail(path, "its header has a line that is not 'field: value': %q", line:sub(1, 40))
    end
  end
  local late = values.datafile and ("\n" .. following):match("\n([%a ]+):")
  if late then
    formats.warn(path, "has '%s' after a blank line, which ends a header", late:sub(1, 40))
  elseif is_recoded and not values.datafile then
    formats.fail(path, "it is UTF-16, which only a detached header may be; save it as UTF-8")
  end
  return { path = path, values = values, listed = listed, size = #text }
end

---@param f NrrdFields
---@param name string as it is written in a header
---@return string?
function fields.get(f, name)
  return f.values[name:gsub(" ", "")]
end

---@param f NrrdFields
---@param name string
---@param wanted string
function fields.refuse(f, name, wanted)
  local value = fields.get(f, name)
  local found = value and ("not %q"):format(value:sub(1, 80)) or "but is missing"
  formats.fail(f.path, "the field '%s' must be %s, %s", name, wanted, found)
end

-- What the field's word means. The field must be there.
---@generic T
---@param f NrrdFields
---@param name string
---@param meanings table<string, T>
---@param wanted string
---@return T
function fields.choice(f, name, meanings, wanted)
  return meanings[(fields.get(f, name) or ""):lower()] or fields.refuse(f, name, wanted)
end

---@param f NrrdFields
---@param name string
---@param count integer
---@return number[]? nil if the field is absent
function fields.numbers(f, name, count)
  local value = fields.get(f, name)
  return value and (lengths.parse(value, count) or fields.refuse(f, name, count .. " numbers"))
end

---@param f NrrdFields
---@param name string
---@param count integer
---@param least integer
---@param default? integer[]
---@return integer[]
function fields.integers(f, name, count, least, default)
  local value = fields.get(f, name)
  local numbers = value and lengths.parse(value, count) or (not value and default) or {}
  for i = 1, count do
    numbers[i] = math.tointeger(numbers[i] or 0.5)
    if not numbers[i] or numbers[i] < least then
      local wanted = count > 1 and count .. " whole numbers" or "a whole number"
      fields.refuse(f, name, ("%s of at least %d"):format(wanted, least))
    end
  end
  return numbers
end

-- The field's words, its quoted strings or its vectors. None, if it is absent.
---@param f NrrdFields
---@param name string
---@return string[]
function fields.words(f, name)
  local value, words, at = fields.get(f, name) or "", {}, 1
  while value:find("%S", at) do
    local word, after = value:match('^%s*"([^"]*)"()', at)
    if not word then
      word, after = value:match("^%s*(%([^()]*%))()", at)
    end
    if not word then
      word, after = value:match("^%s*(%S+)()", at)
    end
    words[#words + 1], at = word, after
  end
  return words
end

return fields
