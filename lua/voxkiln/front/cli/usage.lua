-- The --help of a script or of an operation, from its declaration.
local help = require("voxkiln.front.help")
local kit = require("voxkiln.kit")
local values = require("voxkiln.front.cli.values")

local usage = {}

---@param parameter Parameter
---@return boolean
local function is_required(parameter)
  return parameter.default == nil and not parameter.optional
end

-- A value as it would be typed.
---@param value any
---@return string
local function typed(value)
  if type(value) == "number" then
    return kit.format_number(value)
  elseif type(value) ~= "table" then
    return tostring(value)
  end
  local items = {}
  for i, item in ipairs(value) do
    items[i] = kit.class.of(item) == "table" and "{" .. typed(item) .. "}" or typed(item)
  end
  return table.concat(items, ",")
end

---@param parameter Parameter
---@param name string
---@return string
local function meaning(parameter, name)
  return (parameter.help and parameter.help .. ": " or "") .. values.how(parameter, name)
end

-- A row for each option that can be typed, with its default.
---@param options table<string, Parameter>
---@return string[][]
function usage.option_rows(options)
  local rows = {}
  for _, name in ipairs(help.option_names({ options = options })) do
    local option = options[name]
    local default = option.default ~= nil and typed(option.default) or ""
    local note = is_required(option) and "; required" or ""
    rows[#rows + 1] = values.can_type(option)
      and { name .. "=" .. default, meaning(option, name) .. note }
      or nil
  end
  return rows
end

-- Such as `INPUT [OUTPUT] h=VALUE [NAME=VALUE...]`.
---@param declaration ScriptDeclaration
---@return string
local function synopsis(declaration)
  local parts, has_more = {}, false
  for i, input in ipairs(declaration.inputs) do
    parts[i] = (is_required(input) and "%s" or "[%s]"):format(input.name:upper())
  end
  for _, name in ipairs(help.option_names(declaration)) do
    local required = is_required(declaration.options[name])
    parts[#parts + 1], has_more = required and name .. "=VALUE" or nil, not required
  end
  parts[#parts + 1] = has_more and "[NAME=VALUE...]" or nil
  return table.concat(parts, " ")
end

---@param command string
---@param declaration ScriptDeclaration
---@return string
function usage.page(command, declaration)
  local parts = { (("Usage: %s %s"):format(command, synopsis(declaration)):gsub(" $", "")) }
  parts[2] = help.prose(declaration)
  local rows = {}
  for i, input in ipairs(declaration.inputs) do
    local is_plain_path = input.type == "path" and input.help
    local default = input.default ~= nil and "; by default " .. typed(input.default) or ""
    rows[i] = { input.name:upper(), (is_plain_path or meaning(input, input.name)) .. default }
  end
  local options = usage.option_rows(declaration.options)
  table.move(options, 1, #options, #rows + 1, rows)
  parts[#parts + 1] = #rows > 0 and help.two_columns(rows) or nil
  return table.concat(parts, "\n\n")
end

-- An operation's outputs, as inputs of a script would be declared.
---@param form Form
---@return ScriptDeclaration
local function as_script(form)
  local forms, results = require("voxkiln.front.cli.forms"), require("voxkiln.front.cli.results")
  local declaration, inputs = form.declaration, {}
  for i, input in ipairs(form.inputs) do
    local item = forms.item_type(input)
    inputs[i] = item and { name = input.name .. "...", type = "path", help = "a file for each" }
      or input
  end
  for k, slot in ipairs(form.slots) do
    local phrases = {}
    for _, index in ipairs(slot.results) do
      local phrase = form.results[index].help
      phrases[#phrases + 1] = phrase ~= phrases[#phrases] and phrase or nil
    end
    local text = ("%s, as %s%s%s"):format(table.concat(phrases, ", and "),
      declaration.extensions or results.extensions(slot),
      slot.kind == "parts" and "; each volume or mesh goes to NAME_KEY.EXT" or "",
      (slot.required or slot.is_detail) and "" or "; printed if left out")
    local option = form.results[slot.results[1]].chosen_by
    if option then
      local other = forms.of(declaration, { [option] = { parts = {} } }).slots[k]
      text = text ..
        ("; with %s=, a %s as %s"):format(option, other.kind, results.extensions(other))
    end
    local name = "output" .. (#form.slots > 1 and k or "")
    inputs[#inputs + 1] = { name = name, type = "path", optional = not slot.required, help = text }
  end
  return {
    summary = declaration.summary,
    description = declaration.description,
    inputs = inputs,
    options = declaration.options,
  }
end

-- Such as `voxkiln h_maxima INPUT OUTPUT h=VALUE [NAME=VALUE...]`.
---@param form Form
---@return string
function usage.line(form)
  return (("voxkiln %s %s"):format(form.declaration.name, synopsis(as_script(form))):gsub(" $", ""))
end

-- The options of read or write: by name only, unless there is nothing else to tell.
---@param verb "read"|"write"
---@param form Form
---@return string
local function file_options(verb, form)
  local options = require("voxkiln.front.cli.files").options(verb)
  if form.declaration.family == "commands" then
    return ("Options of %s:\n%s"):format(verb, help.two_columns(usage.option_rows(options)))
  end
  local names = kit.sorted_keys(options)
  for i, name in ipairs(names) do
    names[i] = ((form.declaration.options[name] or form.collector) and verb .. "." or "") .. name
  end
  return help.two_columns({ { ("of %-5s"):format(verb), table.concat(names, "= ") .. "=" } })
end

---@param form Form
---@return string
function usage.operation(form)
  local parts = { usage.page("voxkiln " .. form.declaration.name, as_script(form)) }
  if form.collector then
    parts[#parts + 1] = ("Any other NAME=FILE or NAME=NUMBER is one of its %s."):format(
      form.collector.name)
  end
  local more = {}
  more[1] = require("voxkiln.front.cli.forms").reads(form) and file_options("read", form) or nil
  more[#more + 1] = form.slots[1] and file_options("write", form)
  if form.declaration.family == "commands" then
    table.move(more, 1, #more, #parts + 1, parts)
  elseif more[1] then
    parts[#parts + 1] = "More options, which `voxkiln convert --help` explains:\n"
      .. table.concat(more, "\n")
  end
  return table.concat(parts, "\n\n")
end

return usage
