-- Splits delimited text (RFC 4180) into records of fields.
local text = require("voxkiln.io.text")

local records = {}

-- Undoes the apostrophe that the writer puts before what looks like a formula.
---@param content string
---@param at integer of the opening quote
---@return string? field
---@return integer after
local function quoted_field(content, at)
  local after = at
  repeat
    after = content:match('^"[^"]*"()', after)
  until not after or content:sub(after, after) ~= '"'
  local field = after and content:sub(at + 1, after - 2):gsub('""', '"')
  local is_guarded = field and (field:find("^'%s*[=+@-]") or field:find("^'[\t\r]"))
  return is_guarded and field:sub(2) or field, after and content:match("^ *()", after)
end

---@class CsvRecord: string[]
---@field is_quoted table<integer, true>

---@param content string
---@param at integer
---@param separator string
---@return CsvRecord? record nil if a quote is out of place
---@return integer after where the next starts
function records.read(content, at, separator)
  local record, bare = { is_quoted = {} }, "^[^\r\n" .. separator .. "]*"
  repeat
    local quote, index = content:match('^ *()"', at), #record + 1
    if quote then
      record.is_quoted[index], record[index], at = true, quoted_field(content, quote)
    else
      local word = content:match(bare, at)
      record[index], at = text.trimmed(word), at + #word
    end
    local ending = at and content:sub(at, at)
    if not (ending == separator or ending and ending:find("^[\r\n]?$")) then
      return nil, at
    end
    at = at + 1
  until ending ~= separator
  return record, content:match("^%s*[\r\n]()", at) or at
end

-- Whether every record has the same number of fields, and more than one.
---@param content string
---@param at integer
---@param separator string
---@return boolean
local function splits_evenly(content, at, separator)
  local count
  while content:find("%S", at) do
    local record
    record, at = records.read(content, at, separator)
    if not record or #record == 1 or #record ~= (count or #record) then
      return false
    end
    count = #record
  end
  return true
end

-- Commas may also stand in names and decimals, so a tab or a semicolon in the first line wins,
-- unless that line has a comma too and the others do not bear it out.
---@param content string
---@return string separator
---@return integer start of the first record
function records.find_separator(content)
  local stated, after = content:match("^sep=([,;\t|])%s*[\r\n]()") -- as Excel takes it
  if stated then
    return stated, after
  end
  local start = content:match("^%s*[\r\n]()") or 1
  local first = text.trimmed(content:match("^[^\r\n]*", start)):gsub('"[^"]*"', "q")
  for separator in ("\t;"):gmatch(".") do
    local is_padding = separator == "\t" and first:find("[,;]%s*\t")
    if first:find(separator) and not is_padding then
      if not first:find(",") or splits_evenly(content, start, separator) then
        return separator, start
      end
    end
  end
  return ",", start
end

return records
