-- From the words after `voxkiln OP` to a checked call, with nothing read yet.
local arguments = require("voxkiln.front.cli.arguments")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local files = require("voxkiln.front.cli.files")
local formats = require("voxkiln.io.formats")
local forms = require("voxkiln.front.cli.forms")
local guard_of = require("voxkiln.front.cli.overwrite")
local literal = require("voxkiln.front.cli.literal")
local results = require("voxkiln.front.cli.results")
local usage = require("voxkiln.front.cli.usage")
local values = require("voxkiln.front.cli.values")
local words = require("voxkiln.front.cli.words")

---@class Call
---@field form Form
---@field inputs any[] values or Pending ones, by position
---@field options table<string, any> likewise, by name
---@field outputs string[] a file for each of the first slots
---@field writing table<Format, table> the options of write
---@field guard fun(output: string)

-- The options of read that a mask needs too, if it is to match the input.
local KEEPS_ALIGNED = {
  from = true, size = true, step = true, spacing = true, unit = true, stream = true,
}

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
local function check_outputs(form, outputs, input)
  local extra, seen = outputs[#form.slots + 1], {}
  if extra then
    local hint = form.declaration.options[extra] and ("write %s=VALUE"):format(extra)
      or core.file_info(extra) and "quote a pattern of slices, and write it as: " .. usage.line(
        form)
      or "write it as: " .. usage.line(form)
    arguments.misuse("'%s' is one word too many; %s", extra, hint)
  end
  for k, slot in ipairs(form.slots) do
    local path, phrase = outputs[k], form.results[slot.results[1]].help or ""
    if path and seen[path] then
      arguments.misuse("%s is named for two results", path)
    elseif path then
      seen[path] = true
      local kind = slot.kind == "file" and input and files.class_in(input)
      results.check_path(kind and { kind = kind } or slot, path, kind and "a " .. kind or phrase)
    elseif slot.required then
      local problem = "needs a file to write, such as %s; write it as: %s"
      arguments.misuse(problem, results.example(slot), usage.line(form))
    end
  end
end

-- Takes from `named` what is meant for read and for write. A name that both have goes to read, and
-- to write as well if it is the output format's own.
---@param form Form
---@param named table<string, Given>
---@param input string?
---@param output string?
---@return table<string, Given> reading
---@return table<string, Given> writing
local function take_file_options(form, named, input, output)
  local reading, writing = (named.read or words.given()).parts, (named.write or words.given()).parts
  for _, verb in ipairs({ "read", "write" }) do
    if named[verb] and named[verb].text then
      arguments.misuse("write an option of %s as %s.NAME=VALUE", verb, verb)
    end
  end
  named.read, named.write = nil, nil
  local from, to = input and formats.of(input), output and formats.of(output)
  -- An operation that has `stream` too needs both, unless it reads a mesh, which cannot take it.
  if named.stream and forms.reads(form) and not form.declaration.method_of.mesh then
    reading.stream = reading.stream or named.stream
    named.stream = form.declaration.options.stream and named.stream
  end
  for name, given in pairs(named) do
    if not form.declaration.options[name] and not form.collector then
      local is_own = to and to.write_options and to.write_options[name]
      local is_read = input and files.options("read", from)[name] and (from or not is_own)
      local is_written = is_own or not is_read and files.options("write")[name]
      reading[name] = reading[name] or (is_read or not is_written) and given or nil
      writing[name], named[name] = writing[name] or is_written and given or nil, nil
    elseif not form.declaration.options[name] and files.options("write")[name] then
      writing[name], named[name] = given, nil
    end
  end
  if next(writing) and not output then
    arguments.misuse("%s= is an option of write, but no file is written", next(writing))
  end
  return reading, writing
end

---@param given Given
---@param reading table<string, Given>
---@param takes fun(name: string): any
---@return Given
local function with_reading(given, reading, takes)
  for name, value in pairs(reading) do
    given.parts[name] = given.parts[name] or takes(name) and value or nil
  end
  return given
end

-- stream= is for the volumes among the options too, such as a flat field. A mesh cannot take it.
---@param form Form
---@param named table<string, Given>
local function stream_options(form, named)
  local streaming, first = { stream = named.stream }, form.inputs[1]
  local is_only_theirs = first and first.type == "mesh" and not form.declaration.options.stream
  for name, option in pairs(form.declaration.options) do
    local given = option.type:find("^volume") and named[name]
    if given and core.file_info(given.text or "") then
      with_reading(given, streaming, tostring)
      if is_only_theirs then
        named.stream = nil
      end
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
    given = forms.is_read(input) and with_reading(given, reading, tostring) or given
    prepared[i] = values.prepare(item_type and { type = item_type } or input, input.name, given)
  end
  return item_type and values.pending_table(prepared) or prepared[1]
end

-- Takes from `named` what the expression has a name for, even if an option has that name too.
---@param form Form
---@param named table<string, Given>
---@param expression string
---@return table<string, Given>
local function take_variables(form, named, expression)
  local variables = {}
  for name in (form.collector and expression or ""):gmatch("%f[%w_][%a_][%w_]*") do
    local is_assigned = expression:find("%f[%w_]" .. name .. "%s*=%f[^=]")
    if form.declaration.options[name] and named[name] and not is_assigned then
      variables[name], named[name] = named[name], nil
    end
  end
  return variables
end

-- These, and every name that is not an option, are numbers or volumes for the collector.
---@param form Form
---@param named table<string, Given>
---@param variables table<string, Given>
---@param reading table<string, Given>
---@return Pending
local function collect(form, named, variables, reading)
  local collected = {}
  for name, given in pairs(named) do
    if not form.declaration.options[name] then
      variables[name], named[name] = given, nil
    end
  end
  for name, given in pairs(variables) do
    local number = literal.word(given.text or "")
    collected[name] = type(number) == "number" and number
      or values.prepare({ type = "volume" }, name, with_reading(given, reading, tostring))
  end
  return values.pending_table(collected)
end

-- A path that an operation takes may be one that it reads, or one that it writes.
---@param call Call
---@return fun(output: string)
local function guard_inputs(call)
  local read =
    values.paths({ values.pending_table(call.inputs), values.pending_table(call.options) })
  local guard = guard_of(read)
  for _, input in ipairs(call.form.inputs) do
    local path = input.type:find("path") and call.inputs[input.position]
    if type(path) == "string" then
      guard(path)
      read[#read + 1] = path
    end
  end
  return guard_of(read)
end

---@param form Form
---@param list string[]
---@param may_overwrite boolean?
---@return Call
return function(form, list, may_overwrite)
  local outputs, named = words.split(list, forms.names(form), form.collector ~= nil)
  local taken = take_inputs(form, outputs, named)
  local formula = form.inputs[1] and form.inputs[1].type == "string" and taken[form.inputs[1]][1]
  local variables = take_variables(form, named, formula and formula.text or "")
  form = forms.repeated(form, named)
  local first = form.inputs[1] and forms.is_read(form.inputs[1]) and taken[form.inputs[1]][1]
  local source = first and first.text or nil
  check_outputs(form, outputs, source)

  stream_options(form, named)
  local reading, writing = take_file_options(form, named, source, outputs[1])
  if next(reading) and not forms.reads(form) then
    words.unknown(next(reading) --[[@as string]], errors.sorted_keys(form.declaration.options))
  end
  local call = { form = form, inputs = {}, outputs = outputs, writing = {} }
  for _, path in ipairs(outputs) do
    local format = formats.of(path)
    if format then
      call.writing[format] =
        files.prepare_options("write", path, path == outputs[1] and writing or {}, "")
    end
  end
  if form.collector then
    call.inputs[form.collector.position] = collect(form, named, variables, reading)
  end
  for name, given in pairs(named) do
    if form.declaration.options[name].type:find("aligned") and core.file_info(given.text or "") then
      with_reading(given, reading, function(key)
        return KEEPS_ALIGNED[key]
      end)
    end
  end
  call.options = values.prepare_all(form.declaration.options, named, "")
  for _, input in ipairs(form.inputs) do
    call.inputs[input.position] = prepare_input(input, taken[input], reading)
  end

  local takes_several = form.inputs[1] and forms.item_type(form.inputs[1])
  if takes_several and outputs[1] and core.file_info(outputs[1]) and not may_overwrite then
    local problem = "the last name is the output, and %s exists; name a new file, or --overwrite"
    arguments.misuse(problem, outputs[1])
  end
  call.guard = may_overwrite and function() end or guard_inputs(call)
  for _, path in ipairs(outputs) do
    call.guard(path)
  end
  return call
end
