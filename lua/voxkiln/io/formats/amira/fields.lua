-- The text that an AmiraMesh file starts with. It defines sizes, has Parameters in nested braces,
-- and declares the blocks of data, each of which then follows a line such as "@1".
local formats = require("voxkiln.io.formats")
local raw = require("voxkiln.io.raw")

local fields = {}

local MAGIC = { AMIRAMESH = true, AVIZO = true, HYPERMESH = true }
local LONGEST = 16 << 20
local DECLARATION = "%f[%w_]([%w_]+)%s*{([^{}]*)}[%s=]*@(%d+)([^\n]*)" -- Lattice { byte Data } @1

---@class AmiraBlock
---@field place string what it is defined on, such as Lattice
---@field type string
---@field components integer
---@field name string
---@field number string
---@field encoding? string
---@field length? integer of the encoded bytes

---@class AmiraFields
---@field path string
---@field form string ASCII, BINARY or BINARY-LITTLE-ENDIAN
---@field sizes table<string, string> what is defined
---@field parameters string in which each string is a number in quotes,
---@field strings string[] which counts these
---@field blocks AmiraBlock[]
---@field data_at integer where the first block's line starts

---@param path string
---@param start string
---@return string
local function form_of(path, start)
  local line = start:sub(1, 200):gsub("^\u{feff}", ""):match("^[^\r\n]*"):upper()
  if line:find("^#%s*HYPERSURFACE") then
    formats.fail(path, "it is a HyperSurface, which is not read; export it as STL or PLY")
  end
  return MAGIC[line:match("^#%s*(%a+)")]
    and (line:match("BINARY%S*") or line:match("ASCII"))
    or formats.fail(path, "it does not start as an AmiraMesh file does")
end

---@param path string
---@return string text
---@return string form
local function read_text(path)
  local file <close> = raw.open(path)
  local text = file:read(1 << 12) or ""
  local form = form_of(path, text)
  while not text:find("\n@%d") do
    local more = #text < LONGEST and file:read(#text)
    text = text .. (more or formats.fail(path, "it is cut short, or its header is over 16 MiB"))
  end
  return text:sub(1, (text:find("\n@%d"))), form
end

-- Strings and comments may hold braces and the names of parameters.
---@param text string
---@return string # without comments, and with a number in the place of each string
---@return string[]
local function set_strings_aside(text)
  local escaped = text:gsub("\\[\\\"]", "__")
  local _, quotes = escaped:gsub('"', "")
  text = quotes % 2 == 0 and escaped or text -- or else a Windows path has ended with a backslash
  local kept, strings, at = {}, {}, 1
  while at <= #text do
    local mark = text:find('["#]', at) or #text + 1
    kept[#kept + 1] = text:sub(at, mark - 1)
    local inside, after = text:match('^"([^"]*)"?()', mark)
    if inside then
      strings[#strings + 1] = inside
      kept[#kept + 1] = ('"%d"'):format(#strings)
    end
    at = after or text:find("\n", mark, true) or #text + 1
  end
  return table.concat(kept), strings
end

---@param text string
---@return AmiraBlock[]
local function find_blocks(text)
  local blocks = {}
  for place, inside, number, rest in text:gmatch(DECLARATION) do
    local encoding, length = rest:match("^%s*%(%s*(%w+)%s*,?%s*(%d*)")
    blocks[#blocks + 1] = {
      place = place,
      type = inside:match("%w+") or "",
      components = math.tointeger(inside:match("%[%s*(%d+)")) or 1,
      name = inside:match("%w.-%f[%s]%s+([%a_][%w_-]*)") or ("@" .. number),
      number = number,
      encoding = encoding,
      length = math.tointeger(length),
    }
  end
  return blocks
end

-- The groups that lie directly in `text`, and the rest.
---@param text string
---@return {name: string, text: string}[]
---@return string
function fields.groups(text)
  local groups, rest, depth, at, name = {}, {}, 0, 1, ""
  for position, brace in text:gmatch("()([{}])") do
    if brace == "{" and depth == 0 then
      rest[#rest + 1] = text:sub(at, position - 1)
      name, at = rest[#rest]:reverse():match("^%s*([^%s,]*)"):reverse(), position + 1
    elseif brace == "}" and depth == 1 then
      groups[#groups + 1], at = { name = name, text = text:sub(at, position - 1) }, position + 1
    end
    depth = math.max(depth + (brace == "{" and 1 or -1), 0)
  end
  return groups, table.concat(rest, "\n") .. "\n" .. text:sub(at)
end

-- The contents of a group, or nothing.
---@param text string
---@param name string
---@return string
function fields.group(text, name)
  for _, group in ipairs((fields.groups(text))) do
    if group.name == name then
      return group.text
    end
  end
  return ""
end

-- A parameter that lies directly in `text`: a string, or some numbers.
---@param f AmiraFields
---@param text string
---@param name string
---@return string?
function fields.value(f, text, name)
  local _, own = fields.groups(text)
  local value = own:match("%f[%w_]" .. name .. "[ \t]+([^,\r\n]*)")
  return value and f.strings[math.tointeger(value:match('^"(%d+)"'))] or value
end

---@param path string
---@return AmiraFields
function fields.read(path)
  local whole, form = read_text(path)
  local text, strings = set_strings_aside(whole)
  local sizes = {}
  for name, numbers in text:gmatch("%f[%w]define[ \t]+([%w_]+)([^\r\n]*)") do
    sizes[name] = numbers
  end
  return {
    path = path,
    form = form,
    sizes = sizes,
    parameters = fields.group(text, "Parameters"),
    strings = strings,
    blocks = find_blocks(text),
    data_at = #whole,
  }
end

return fields
