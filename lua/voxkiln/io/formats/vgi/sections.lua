-- Settings as `key = value` under headings in brackets, as .vgi and .pcr files have them. A .vgi
-- file also has chapters, in braces.
local formats = require("voxkiln.io.formats")
local lengths = require("voxkiln.io.lengths")
local text = require("voxkiln.io.text")

local sections = {}

local LONGEST = 16 << 20

-- Names and keys are in lower case.
---@class Section
---@field path string
---@field chapter string
---@field name string
---@field values table<string, string>

---@param path string
---@return Section[]
function sections.read(path)
  local list, chapter = {}, ""
  for line in text.read(path, LONGEST):gmatch("[^\r\n]+") do
    local name = line:match("^%s*%[(.*)%]%s*$")
    local key, value = line:match("^([^=]*)=(.*)")
    chapter = line:lower():match("^%s*{(.*)}%s*$") or chapter
    if name then
      list[#list + 1] = { path = path, chapter = chapter, name = name:lower(), values = {} }
    elseif key and #list > 0 then
      value = text.trimmed(value)
      value = value:match('^"(.*)"$') or value
      list[#list].values[text.trimmed(key):lower()] = value ~= "" and value or nil
    end
  end
  return list
end

---@param section Section
---@param key string
---@param wanted string
---@return any
function sections.refuse(section, key, wanted)
  local value = section.values[key:lower()]
  local found = value and ("not %q"):format(value:sub(1, 80)) or "but is missing"
  return formats.fail(section.path, "its %s must be %s, %s", key, wanted, found)
end

-- Nil if there is no such key. Windows may have given them decimal commas.
---@param section Section
---@param key string
---@param count integer
---@return number[]?
function sections.numbers(section, key, count)
  local value = section.values[key:lower()]
  local wanted = count == 1 and "a number" or count .. " numbers"
  local numbers = value and lengths.parse(value:gsub("%S+", text.with_point), count)
  return value and (numbers or sections.refuse(section, key, wanted))
end

---@param section Section
---@param key string
---@param count integer
---@param default? string
---@return integer[]
function sections.counts(section, key, count, default)
  local numbers = lengths.parse_whole(section.values[key:lower()] or default, count)
  local wanted = count == 1 and "a whole number" or count .. " whole numbers"
  return numbers and math.min(table.unpack(numbers)) >= 0 and numbers
    or sections.refuse(section, key, wanted .. " from 0")
end

return sections
