-- From the words after `voxkiln OP` to a checked call, with nothing read yet.
local arguments = require("voxkiln.front.cli.arguments")
local collector = require("voxkiln.front.cli.collector")
local core = require("voxkiln.core")
local files = require("voxkiln.front.cli.files")
local formats = require("voxkiln.io.formats")
local forms = require("voxkiln.front.cli.forms")
local overwrite = require("voxkiln.front.cli.overwrite")
local results = require("voxkiln.front.cli.results")
local routing = require("voxkiln.front.cli.routing")
local usage = require("voxkiln.front.cli.usage")
local values = require("voxkiln.front.cli.values")
local words = require("voxkiln.front.cli.words")

---@class Call
---@field form Form
---@field inputs any[] values or Pending ones, by position
---@field options table<string, any> likewise, by name
---@field outputs string[] a file for each of the first slots
---@field writing table<string, table> the options of write, for each file
---@field files Watch what the command reads
---@field may_overwrite boolean?

-- Takes the inputs' words from the front of `positional`.
---@param form Form
---@param positional string[]
---@param named table<string, Given>
---@return table<Input, Given[]>
local function take_inputs(form, positional, named)
  local taken, reserved = {}, 0
  for _, slot in ipairs(form.slots) do
    reserved = reserved + (slot.required and 1 or 0)
  end
  for _, input in ipairs(form.inputs) do
    local is_option = form.declaration.options[input.name]
    local given = not is_option and named[input.name] or words.given()
    local is_required = not input.optional and input.default == nil
    local is_output = #positional <= reserved
      or ((formats.of(positional[1]) or {}).write and not forms.is_read(input))
    if not given.text and (is_required or not is_output) then
      given.text = table.remove(positional, 1)
        or arguments.misuse("needs %s; write it as: %s", input.name:upper(), usage.line(form))
    end
    if not given.text then
      values.warn_of_parts(input.name, given)
    end
    named[input.name] = is_option and named[input.name] or nil
    taken[input] = { given.text and given }
    while forms.item_type(input) and #positional > 1 do
      table.insert(taken[input], words.given(table.remove(positional, 1)))
    end
  end
  return taken
end

---@param form Form
---@param outputs string[]
---@param input string? the first
---@param misread string? a word that was taken for an option, but looks like a file to write
local function check_outputs(form, outputs, input, misread)
  local extra = outputs[#form.slots + 1]
  if extra then
    local hint = form.declaration.options[extra] and ("write %s=VALUE"):format(extra)
      or core.file_info(extra) and "quote a pattern of slices, and write it as: " .. usage.line(
        form)
      or "write it as: " .. usage.line(form)
    arguments.misuse("'%s' is one word too many; %s", extra, hint)
  end
  for k, slot in ipairs(form.slots) do
    local path, phrase = outputs[k], form.results[slot.results[1]].help or ""
    if path then
      local kind = slot.kind == "file" and input and files.class_in(input)
      results.check_path(kind and { kind = kind } or slot, path, kind and "a " .. kind or phrase)
    elseif slot.required and misread then
      arguments.misuse("needs a file to write; %s", words.as_file(misread))
    elseif slot.required then
      local problem = "needs a file to write, such as %s; write it as: %s"
      arguments.misuse(problem, results.example(slot), usage.line(form))
    end
  end
end

---@param input Input
---@param list Given[]
---@param reading table<string, Given>
---@return any
local function prepare_input(input, list, reading)
  local item_type, prepared = forms.item_type(input), {}
  for i, given in ipairs(list) do
    given = forms.is_read(input) and routing.with_reading(given, reading) or given
    prepared[i] = values.prepare(item_type and { type = item_type } or input, input.name, given)
  end
  return item_type and values.pending_table(prepared) or prepared[1]
end

-- The text of the input that says which names the collector needs, if it has one.
---@param form Form
---@param taken table<Input, Given[]>
---@return string?
local function expression_of(form, taken)
  for _, input in ipairs(form.inputs) do
    if input.name == form.collector.named_by then
      return taken[input][1] and taken[input][1].text or ""
    end
  end
end

-- The first of the inputs that vox.read reads.
---@param form Form
---@param taken table<Input, Given[]>
---@return string?
local function first_file(form, taken)
  for _, input in ipairs(form.inputs) do
    if forms.is_read(input) and taken[input][1] then
      return taken[input][1].text
    end
  end
end

---@param form Form
---@param list string[]
---@param may_overwrite boolean?
---@param watch Watch
---@return Call
return function(form, list, may_overwrite, watch)
  local outputs, named = words.split(list, forms.names(form), form.collector ~= nil)
  form = forms.of(form.declaration, named)
  local taken, misread = take_inputs(form, outputs, named), words.like_output(named)
  local variables = form.collector and collector.take(form, named, expression_of(form, taken))
  local first = form.inputs[1] and forms.is_read(form.inputs[1]) and taken[form.inputs[1]][1]
  local source = first and first.text or nil
  check_outputs(form, outputs, source, misread)
  source = source or first_file(form, taken) or variables and collector.source(variables)

  local reading, writing = routing.take(form, named, source, outputs)
  routing.spread_reading(form, named, reading, source)
  local call = { form = form, inputs = {}, outputs = outputs, files = watch }
  call.may_overwrite, call.writing = may_overwrite, routing.spread_writing(form, writing, outputs)
  if variables then
    call.inputs[form.collector.position] = collector.prepare(variables, reading)
  end
  call.options = values.prepare_all(form.declaration.options, named, "")
  for _, input in ipairs(form.inputs) do
    call.inputs[input.position] = prepare_input(input, taken[input], reading)
  end

  local takes_several = first and forms.item_type(form.inputs[1])
  if takes_several and outputs[1] and core.file_info(outputs[1]) and not may_overwrite then
    local problem = "the last name is the output, and %s exists; name a new file, or --overwrite"
    arguments.misuse(problem, outputs[1])
  end
  overwrite.check_apart(outputs, call)
  overwrite.check_before(call)
  return call
end
