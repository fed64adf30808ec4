-- The kinds of item that a report holds. An item is a table with one field that names its kind.
local errors = require("voxkiln.base.errors")
local html = require("voxkiln.front.report.html")
local kit = require("voxkiln.kit")

local items = {}

local TEXT = { type = "string" }

---@param facts any[]
---@return any[][]
local function checked_facts(facts)
  for i, fact in ipairs(facts) do
    if kit.class.of(fact) ~= "table" or #fact ~= 2 then
      errors.fail("fact %d must be {name, value}, not %s", i, kit.class.describe(fact))
    end
  end
  return facts
end

---@class ItemKind
---@field fields table<string, Parameter>
---@field render fun(item: table): string

---@type table<string, ItemKind>
local KINDS = {
  heading = {
    fields = { heading = TEXT },
    render = function(item)
      return html.element("h2", item.heading)
    end,
  },
  text = {
    fields = { text = TEXT },
    render = function(item)
      return (html.element("p", item.text):gsub("\n%s*\n", "</p>\n<p>"))
    end,
  },
  code = {
    fields = { code = TEXT },
    render = function(item)
      return html.code(item.code)
    end,
  },
  facts = {
    fields = { facts = { type = "list" } },
    render = function(item)
      return '<div class="facts">' .. html.facts(checked_facts(item.facts)) .. "</div>"
    end,
  },
  picture = {
    fields = { picture = { type = "picture" }, caption = TEXT },
    render = require("voxkiln.front.report.image"),
  },
  mesh = {
    fields = {
      mesh = { type = "mesh" },
      window = { type = "interval" },
      colormap = { type = "string|list" },
      unit = { type = "unit" },
      views = { type = "list" },
      size = { type = "size" },
      caption = TEXT,
    },
    render = require("voxkiln.front.report.mesh"),
  },
  table = {
    fields = { table = { type = "data table" }, columns = { type = "list" }, caption = TEXT },
    render = require("voxkiln.front.report.table"),
  },
  histogram = {
    fields = {
      histogram = { type = "volume|mesh|array|data table|list" },
      column = TEXT,
      mask = { type = "volume" },
      bins = { type = "integer", range = { 1, 1024 } },
      range = { type = "interval" },
      log = { type = "boolean" },
      label = TEXT,
      caption = TEXT,
    },
    render = require("voxkiln.front.report.histogram"),
  },
}

-- The values that may stand for an item by themselves.
local BARE = { string = "text", picture = "picture", mesh = "mesh", ["data table"] = "table" }

---@param item table
---@param label string
---@return ItemKind
local function kind_of(item, label)
  local names = errors.sorted_keys(KINDS)
  for _, name in ipairs(names) do
    if item[name] ~= nil then
      return KINDS[name]
    end
  end
  local hint = ""
  for key in pairs(item) do
    local nearest = errors.nearest(key, names)
    hint = nearest and ("; did you mean %s?"):format(nearest) or hint
  end
  return errors.fail("%s needs one of %s=%s", label, table.concat(names, "=, "), hint) or {}
end

---@param given any
---@param label string such as "item 3"
---@return string markup
function items.render(given, label)
  local its_class = kit.class.of(given)
  if its_class ~= "table" and not BARE[its_class] then
    local advice = its_class == "volume" and "; show it as v:picture{}, or as {histogram=v}" or ""
    local wants = "text, a picture, a mesh, a data table, or like {heading=}"
    errors.fail("%s must be %s, not %s%s", label, wants, kit.class.describe(given), advice)
  end
  given = BARE[its_class] and { [BARE[its_class]] = given } or given
  local kind, item = kind_of(given, label), {}
  for name, value in pairs(given) do
    if not kind.fields[name] then
      local hint = errors.hint(name, errors.sorted_keys(kind.fields))
      errors.fail("%s has the unknown field %s; %s", label, tostring(name), hint)
    end
    item[name] = kit.check(value, kind.fields[name], ("%s of %s"):format(name, label))
  end
  return kind.render(item)
end

return items
