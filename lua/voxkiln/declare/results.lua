-- What an operation returns. The shell's form of it, its help and its annotations come from this.
local errors = require("voxkiln.base.errors")
local parameters = require("voxkiln.declare.parameters")
local types = require("voxkiln.declare.types")

local results = {}

local FIELDS = { "name", "type", "help", "of", "fields", "optional", "each", "chosen_by", "main" }
local OTHER_NAMES = { mask = "volume", labels = "volume", image = "volume" }

-- Release 0.1 had only the words of `returns`, which users' declarations may still give alone. The
-- first pattern that matches decides a phrase's type.
local PHRASES = {
  { "volume, or a mesh", "volume|mesh" },
  { "data table", "data table" },
  { "table from.*mesh", "table", "mesh" },
  { "table", "table" },
  { "^an? list", "list" },
  { "picture", "picture" },
  { "report", "report" },
  { "mesh", "mesh" },
  { "^%a+ volume", "volume" },
  { "^%a+ %w+ volume", "volume" },
  { "mask", "volume" },
  { "^labels", "volume" },
  { "geometry", "geometry" },
  { "^an? grid", "grid" },
  { "transfer function", "transfer" },
  { "kernel$", "kernel" },
  { "texture$", "texture" },
  { "^an array", "array" },
  { "function$", "function" },
  { "^a number", "number" },
  { "", "any" },
}
local COUNTS = { two = 2, three = 3, four = 4 }

---@param phrase string
---@return Parameter
local function from_phrase(phrase)
  local head = phrase:match("^[^,]*")
  local name = head:match("^a list of (%a+)$")
    or head:match("^a list of the (%a+)$")
    or head:match("^their (%a+)$")
    or head:match("'s (%a+)$")
    or head:find("^a list") and "value"
  local at = 1
  while not phrase:find(PHRASES[at][1]) do
    at = at + 1
  end
  return { name = name, type = PHRASES[at][2], of = PHRASES[at][3], help = phrase }
end

---@param returns string
---@return Parameter[]
local function from_words(returns)
  local found = {}
  for phrase in (returns .. ", and "):gmatch("(.-), and ") do
    for _ = 1, COUNTS[phrase:match("^%a*")] or 1 do
      found[#found + 1] = from_phrase(phrase)
    end
  end
  return found
end

---@param given table
---@param what string
---@return Parameter
local function declare(given, what)
  local result = parameters.copy_fields(given, FIELDS, what)
  local meant = OTHER_NAMES[result.type] or parameters.OTHER_NAMES[result.type]
  if type(result.type) ~= "string" or result.type == "choice" then
    errors.fail("%s needs a type, such as volume, mesh, data table, number or list", what)
  elseif meant then
    errors.fail("%s has the type %s; write %s", what, result.type, meant)
  end
  return result
end

-- Each result has a name, by default its operation's, and a help, by default its type in words.
---@param fields OperationFields
---@return Parameter[]? results
---@return string? returns
function results.declare(fields)
  local given = fields.results or type(fields.returns) == "string" and from_words(fields.returns)
  if not given then
    return nil, fields.returns
  end
  local declared, phrases = {}, {}
  for i, item in ipairs(types.check(given, { type = "list" }, "the results of " .. fields.name)) do
    local result = declare(type(item) == "string" and { type = item } or item,
      ("result %d of %s"):format(i, fields.name))
    result.name, result.help = result.name or fields.name, result.help or types.wants(result)
    declared[i], phrases[i] = result, result.help
  end
  return declared, fields.returns or phrases[1] and table.concat(phrases, ", and ")
end

return results
