-- An input that takes any NAME=VALUE, as map's does: each is a number or a volume. If it declares
-- `named_by`, that other input is an expression, which says what names it needs.
local arguments = require("voxkiln.front.cli.arguments")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local files = require("voxkiln.front.cli.files")
local literal = require("voxkiln.front.cli.literal")
local routing = require("voxkiln.front.cli.routing")
local values = require("voxkiln.front.cli.values")

local collector = {}

---@param given Given
---@return number?
local function number_in(given)
  local number = literal.word(given.text or "")
  return type(number) == "number" and number or nil
end

---@param expression string
---@return table<string, true>
local function names_in(expression)
  local names = {}
  for name in expression:gmatch("%f[%w_][%a_][%w_]*") do
    names[name] = true
  end
  return names
end

-- A volume that is not used can still give the grid.
---@param variables table<string, Given>
---@param unused table<string, Given>
---@param has_grid boolean
local function take_unused(variables, unused, has_grid)
  for _, given in pairs(variables) do
    has_grid = has_grid or not number_in(given)
  end
  for _, name in ipairs(errors.sorted_keys(unused)) do
    local is_volume = not number_in(unused[name])
    if has_grid or not is_volume then
      core.warn(("%s= is not used: the expression does not have %s, and no option has that name")
        :format(name, name))
    end
    variables[name], has_grid = is_volume and unused[name] or nil, has_grid or is_volume
  end
end

-- Takes from `named` what is for the collector. The expression's names outrank all options.
---@param form Form
---@param named table<string, Given>
---@param expression string?
---@return table<string, Given>
function collector.take(form, named, expression)
  local variables, unused, used = {}, {}, names_in(expression or "")
  local of_read, of_write = files.options("read"), files.options("write")
  for name, given in pairs(named) do
    local is_own = form.declaration.options[name]
    local is_assigned = used[name] and assert(expression):find("%f[%w_]" .. name .. "%s*=%f[^=]")
    local is_for_files = name == "read" or name == "write" or of_write[name]
      or (expression or name == "stream") and of_read[name]
    if used[name] and given.text and not (is_own and is_assigned) then
      variables[name], named[name] = given, nil
    elseif not (is_own or is_for_files) then
      local kept = expression and unused or variables
      kept[name], named[name] = given, nil
    end
  end
  take_unused(variables, unused, named.like ~= nil)
  return variables
end

-- The first of the files among the variables.
---@param variables table<string, Given>
---@return string?
function collector.source(variables)
  for _, name in ipairs(errors.sorted_keys(variables)) do
    if not number_in(variables[name]) then
      return variables[name].text or arguments.misuse("%s.%s= needs the file %s=", name,
        next(variables[name].parts), name)
    end
  end
end

---@param variables table<string, Given>
---@param reading table<string, Given>
---@return Pending
function collector.prepare(variables, reading)
  local collected = {}
  for name, given in pairs(variables) do
    if number_in(given) then
      values.warn_of_parts(name, given)
    end
    collected[name] = number_in(given)
      or values.prepare({ type = "volume" }, name, routing.with_reading(given, reading))
  end
  return values.pending_table(collected)
end

return collector
