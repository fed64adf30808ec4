-- Files of text, and the numbers in them, as people and spreadsheets save them.
local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local raw = require("voxkiln.io.raw")

local text = {}

-- Without its byte order mark. A file longer than `longest` bytes is refused.
---@param path string
---@param longest? integer
---@return string
function text.read(path, longest)
  local file <close>, size = raw.open(path)
  if longest and size > longest then
    formats.fail(path, "it is too long; the limit is %d MiB", longest >> 20)
  end
  local content = core.decode_text(path, file:read("a")):gsub("^\u{feff}", "")
  local padding = content:find("\0", 1, true)
  if padding and content:find("[^\0]", padding) then
    formats.fail(path, "it is not UTF-8 text, or UTF-16 with a byte order mark")
  end
  return padding and content:sub(1, padding - 1) or content
end

---@param word string
---@return string
function text.trimmed(word)
  local first = word:find("%S")
  return first and word:match(".*%S", first) or ""
end

-- What is not UTF-8 is taken for Latin-1.
---@param word string
---@return string
function text.as_utf8(word)
  return utf8.len(word) and word or (word:gsub("[\x80-\xff]", function(letter)
    return utf8.char(letter:byte())
  end))
end

local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;" }

-- For XML, in an element or between double quotes. Control characters become spaces: XML forbids
-- most of them, and lib3mf refuses the numbered references that the others would need.
---@param word string
---@return string
function text.escaped(word)
  local allowed = text.as_utf8(word):gsub("[\0-\31]", " "):gsub("\xef\xbf[\xbe\xbf]", " ")
  return (allowed:gsub('[&<>"]', ENTITIES))
end

-- The word with a point, if it is a number with a decimal comma.
---@param word string
---@return string?
function text.with_point(word)
  local pointed = word:find("^[-+]?%d*,%d") and word:gsub(",", ".", 1)
  return pointed and tonumber(pointed) and pointed or nil
end

-- Whether the comma or the point of a number such as 1,234 could also part its thousands.
---@param word string
---@return boolean
function text.may_be_grouped(word)
  return word:find("^[-+]?[1-9]%d?%d?[,.]%d%d%d$") ~= nil
end

return text
