-- Help text, made from the operations' declarations.
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local registry = require("voxkiln.declare.registry")
local types = require("voxkiln.declare.types")

local help = {}

local WIDEST, NARROWEST = 96, 50

---@param text string
---@param first string what the first line starts with; the others are indented to match
---@return string
local function wrap(text, first)
  local lines, line, is_fresh = {}, first, true
  local width = math.max(math.min((core.terminal_size() or math.huge) - 1, WIDEST), NARROWEST)
  for word in text:gmatch("%S+") do
    if not is_fresh and #line + 1 + #word > width then
      lines[#lines + 1], line, is_fresh = line, (" "):rep(#first), true
    end
    line, is_fresh = line .. (is_fresh and "" or " ") .. word, false
  end
  lines[#lines + 1] = line
  return table.concat(lines, "\n")
end

-- Takes the indentation of the first line off every line.
---@param text string
---@return string
function help.dedent(text)
  local indent = text:match("^\n?( *)")
  return (("\n" .. text):gsub("\n" .. indent, "\n"):match("^%s*(.-)%s*$"))
end

-- Those that must be given come first.
---@param declaration {options: table<string, Parameter>}
---@return string[]
function help.option_names(declaration)
  local required, others = {}, {}
  for _, name in ipairs(errors.sorted_keys(declaration.options)) do
    local option = declaration.options[name]
    table.insert(option.default == nil and not option.optional and required or others, name)
  end
  return table.move(others, 1, #others, #required + 1, required)
end

---@param value any
---@return string
local function literal(value)
  return value == math.huge and "math.huge" or (class.describe(value):gsub("'", '"'))
end

-- A word for an input, which may have been declared without a name.
---@param input Parameter
---@param position integer
---@return string
function help.input_name(input, position)
  return input.name:find(" ") and "input" .. (position > 1 and position or "") or input.name or ""
end

---@param input Checked
---@return string
local function input_name(input)
  return input.name:find(" ") and input.type:match("^[^|]*") or input.name
end

-- Such as `volume:h_maxima{h=, connectivity=3, mask=}`.
---@param declaration Declaration
---@return string
function help.usage(declaration)
  local arguments, options = {}, {}
  for i, input in ipairs(declaration.inputs) do
    arguments[i] = input_name(input)
  end
  for i, name in ipairs(help.option_names(declaration)) do
    local default = declaration.options[name].default
    options[i] = name .. "=" .. (default == nil and "" or literal(default))
  end
  local head = (next(declaration.method_of) and table.remove(arguments, 1) .. ":" or "vox.")
    .. declaration.name
  local braces = #options > 0 and "{" .. table.concat(options, ", ") .. "}" or nil
  if braces and #arguments == 0 then
    return head .. braces
  end
  arguments[#arguments + 1] = braces
  return ("%s(%s)"):format(head, table.concat(arguments, ", "))
end

-- A name and an explanation for each option, and for each input that has help.
---@param declaration Declaration
---@return string[][]
function help.parameters(declaration)
  local rows = {}
  local function add(name, parameter)
    local meaning = parameter.help and parameter.help .. ": " or ""
    rows[#rows + 1] = { name, meaning .. types.wants(parameter) }
  end
  for _, input in ipairs(declaration.inputs) do
    if input.help then
      add(input_name(input), input)
    end
  end
  for _, name in ipairs(help.option_names(declaration)) do
    add(name, declaration.options[name])
  end
  return rows
end

-- What it returns, in words.
---@param declaration Declaration
---@return string?
function help.returns(declaration)
  local fields = ((declaration.results or {})[1] or {}).fields
  local names = fields and ": " .. table.concat(errors.sorted_keys(fields), ", ") or ""
  return declaration.returns and declaration.returns .. names
end

---@param rows string[][]
---@return string
function help.two_columns(rows)
  local width, lines = 0, {}
  for _, row in ipairs(rows) do
    width = math.max(width, #row[1])
  end
  for i, row in ipairs(rows) do
    lines[i] = wrap(row[2], "  " .. row[1] .. (" "):rep(width - #row[1] + 2))
  end
  return table.concat(lines, "\n")
end

-- The summary and the description, in wrapped paragraphs.
---@param declaration {summary: string?, description: string?}
---@return string?
function help.prose(declaration)
  local text = ("%s\n\n%s\n\n"):format(declaration.summary or "", declaration.description or "")
  local paragraphs = {}
  for paragraph in text:gmatch("(%S.-)\n%s*\n") do
    paragraphs[#paragraphs + 1] = wrap(paragraph, "")
  end
  return paragraphs[1] and table.concat(paragraphs, "\n\n")
end

---@param name string
---@return string
function help.page(name)
  local declaration = registry.find((name:gsub("^.*[.:]", "")))
  if not declaration then
    local nearest = errors.nearest(name, registry.names())
    local hint = nearest and ("; did you mean %s?"):format(nearest) or ""
    return help.search(name) or error(errors.locate("there is no operation " .. name .. hint), 0)
  end
  local parts = { help.usage(declaration), help.prose(declaration) }
  local rows = help.parameters(declaration)
  rows[#rows + 1] = declaration.returns and { "returns", help.returns(declaration) }
  parts[#parts + 1] = #rows > 0 and help.two_columns(rows) or nil
  parts[#parts + 1] = declaration.example
    and "Example:" .. ("\n" .. help.dedent(declaration.example)):gsub("\n", "\n  ")
  return table.concat(parts, "\n\n")
end

-- Their names and summaries.
---@param declarations Declaration[]
---@return string
local function listing(declarations)
  local rows = {}
  for i, declaration in ipairs(declarations) do
    rows[i] = { declaration.name, declaration.summary or "" }
  end
  return help.two_columns(rows)
end

-- The operations of a family, or else those whose help has a word that begins so.
---@param word string
---@return string?
function help.search(word)
  local found, start = help.families()[word] or {}, "%f[%w]" .. word:lower():gsub("%W", "%%%0")
  for _, declaration in ipairs(not found[1] and #word >= 3 and registry.all() or {}) do
    local text = ("%s %s %s"):format(declaration.name, declaration.summary or "",
      declaration.description or "")
    found[#found + 1] = text:lower():find(start) and declaration or nil
  end
  return found[1] and ("Operations about %s:\n%s"):format(word, listing(found))
end

-- What a value is, and what may follow its dot and its colon.
---@param value any
---@return string
function help.about(value)
  local meta, line = getmetatable(value), require("voxkiln.front.summary")(value)
  if type(meta) ~= "table" or not meta.fields then
    return line
  end
  local fields, methods = class.members(value)
  local rows = {}
  rows[1] = fields[1] and { "fields", table.concat(fields, " ") }
  rows[#rows + 1] = methods[1] and { "methods", table.concat(methods, " ") }
  return line .. "\n\n" .. help.two_columns(rows)
end

---@return table<string, Declaration[]>
function help.families()
  local families = {}
  for _, declaration in ipairs(registry.all()) do
    families[declaration.family] = families[declaration.family] or {}
    table.insert(families[declaration.family], declaration)
  end
  return families
end

-- Every operation, with its summary.
---@return string
function help.index()
  local families, parts = help.families(), {}
  for _, family in ipairs(errors.sorted_keys(families)) do
    parts[#parts + 1] = family .. "\n" .. listing(families[family])
  end
  return table.concat(parts, "\n\n")
end

return help
