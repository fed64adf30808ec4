-- The text of a NRRD header, as fields. Their names are in lower case and without spaces.
local formats = require("voxkiln.io.formats")
local lengths = require("voxkiln.io.lengths")
local raw = require("voxkiln.io.raw")

local fields = {}

---@class NrrdFields
---@field path string
---@field values table<string, string>
---@field listed string[] the names after `data file: LIST`
---@field size integer bytes, with the blank line at its end

local BLOCK, LONGEST_HEADER = 1 << 14, 1 << 24

-- Up to the first blank line, or to the end of a detached header.
---@param path string
---@return string
local function read_text(path)
  local file <close> = raw.open(path)
  local text = file:read(BLOCK) or ""
  if not (text:find("^NRRD000%d") or text:find("^\u{feff}NRRD000%d")) then
    formats.fail(path, "it is not a NRRD file")
  elseif text:find("^[^\r\n]*\r[^\n]") then
    formats.fail(path, "the lines of its header end in CR; save it with LF or CRLF")
  end
  while true do
    local _, last = text:find("\n\r?\n")
    local more = not last and file:read(#text)
    if not more then
      return text:sub(1, last)
    elseif #text >= LONGEST_HEADER then
      formats.fail(path, "its header does not end within %d MiB", LONGEST_HEADER >> 20)
    end
    text = text .. more
  end
end

---@param path string
---@return NrrdFields
function fields.read(path)
  local text = read_text(path)
  local values, listed = {}, {}
  for line in text:gmatch("\n([^\r\n]+)") do
    local name, value = line:match("^([%a ]+):([^=].*)")
    if (values.datafile or ""):find("^LIST%s*%d*$") then
      listed[#listed + 1] = line
    elseif name then
      name, value =
        name:lower():gsub(" ", ""), value:match("^%s*(.*%S)", value:find("%S") or #value + 1)
      if values[name] and values[name] ~= value then
        formats.fail(path, "its header gives %s twice", line:match("^[^:]*"))
      end
      values[name] = value
    elseif not (line:find("^%s*#") or line:find(":=", 1, true) or line:find("^[%a ]*:?$")) then
      formats.fail(path, "its header has a line that is not 'field: value': %q", line:sub(1, 40))
    end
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
