-- The words of a command: inputs by position, and NAME=VALUE or --NAME VALUE.
local arguments = require("voxkiln.front.cli.arguments")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")

local words = {}

-- What was typed for one name. `mask=m.tif mask.channel=1` gives mask a text and a part.
---@class Given
---@field text? string
---@field parts table<string, Given>
---@field is_shared? boolean it was typed for all the files, and not for this one

---@param text? string
---@return Given
function words.given(text)
  return { text = text, parts = {} }
end

---@param named table<string, Given>
---@param name string
---@param text string
local function add(named, name, text)
  local given = { parts = named }
  for part in name:gmatch("[^.]+") do
    given.parts[part] = given.parts[part] or words.given()
    given = given.parts[part]
  end
  if given.text then
    arguments.misuse("%s is given twice", name)
  end
  given.text = text
end

---@param parameter Parameter?
---@return boolean
local function is_switch(parameter)
  return parameter ~= nil and parameter.type == "boolean"
end

---@param word string
---@return string
function words.as_file(word)
  return ("if %s is a file's name, write ./%s"):format(word, word)
end

---@param text string?
---@return boolean
local function is_new_file(text)
  return text ~= nil and require("voxkiln.io.formats").of(text) ~= nil and not core.file_info(text)
end

-- A word that was taken for NAME=VALUE, but may be the name of a file to write.
---@param named table<string, Given>
---@return string?
function words.like_output(named)
  for _, name in ipairs(errors.sorted_keys(named)) do
    if is_new_file(named[name].text) then
      return name .. "=" .. named[name].text
    end
  end
end

---@param typed string
---@param names string[]
---@param word? string all that was typed
function words.unknown(typed, names, word)
  local hint = #names == 0 and "it takes none" or errors.hint(typed:match("^%-*(.*)"), names)
  if word and is_new_file(word) then
    local nearest = errors.nearest(typed, names)
    hint = (nearest and ("did you mean %s? Or "):format(nearest) or "") .. words.as_file(word)
  end
  arguments.misuse("unknown option %s; %s", typed, hint)
end

-- Returns the name, the text and how many words they took.
---@param word string
---@param following string?
---@param known table<string, Parameter>
---@return string, string, integer
local function read_flag(word, following, known)
  local typed, rest = word:match("^([^=]*)(.*)$")
  local name = typed:sub(3):gsub("%-", "_")
  if not known[name] and rest == "" and is_switch(known[name:match("^no_(.*)")]) then
    return name:sub(4), "false", 1
  elseif not (typed:find("^%-%-") and known[name:match("^[^.]*")]) then
    words.unknown(typed, errors.sorted_keys(known))
  elseif rest ~= "" then
    return name, rest:sub(2), 1
  elseif is_switch(known[name]) and following ~= "true" and following ~= "false" then
    return name, "true", 1
  elseif not following or following:find("^%-%-") then
    arguments.misuse("%s needs a value", typed)
  end
  return name, assert(following), 2
end

-- `a==t` and `t=a*2;t+1` only look like NAME=VALUE.
---@param parameter Parameter?
---@param text string what follows the first =
---@return boolean
local function is_formula(parameter, text)
  local has_statements = text:find(";") and not (parameter and parameter.type == "string")
  return (text:find("^=") or has_statements) and not core.file_info(text) or false
end

-- After `--`, every word is an input. So is a file whose name only looks like an option.
---@param list string[]
---@param known table<string, Parameter>
---@param takes_any? boolean whether NAME=VALUE may have any other name too
---@return string[] positional
---@return table<string, Given> named
function words.split(list, known, takes_any)
  local positional, named, at = {}, {}, 1
  while list[at] and list[at] ~= "--" do
    local word, taken = list[at], 1
    local name, text = word:match("^([%a_][%w_.-]*)=(.*)$")
    name = name and name:gsub("%-", "_")
    if word:find("^%-[%a-]") and word ~= "-inf" then
      name, text, taken = read_flag(word, list[at + 1], known)
    elseif name and takes_any and is_formula(known[name], text) then
      name = nil
    elseif name and not (takes_any or known[name:match("^[^.]*")]) then
      name = not core.file_info(word) and words.unknown(name, errors.sorted_keys(known), word)
    end
    if name then
      add(named, name, text)
    else
      positional[#positional + 1] = word
    end
    at = at + taken
  end
  return table.move(list, at + 1, #list, #positional + 1, positional), named
end

-- Gives each input that was not named the next of the words. Returns the words that are left.
---@param inputs Parameter[]
---@param positional string[]
---@param named table<string, Given>
---@return string[]
function words.place(inputs, positional, named)
  local left = table.move(positional, 1, #positional, 1, {})
  for _, input in ipairs(inputs) do
    local given = named[input.name] or words.given()
    given.text = given.text or table.remove(left, 1)
    named[input.name] = (given.text or next(given.parts)) and given or nil
  end
  return left
end

return words
