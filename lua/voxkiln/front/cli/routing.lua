-- Sends the options of read and write, which are typed among an operation's own, to its files. One
-- that reaches no file is named.
local arguments = require("voxkiln.front.cli.arguments")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local files = require("voxkiln.front.cli.files")
local formats = require("voxkiln.io.formats")
local forms = require("voxkiln.front.cli.forms")
local words = require("voxkiln.front.cli.words")

local routing = {}

-- The options of read that a mask needs too, if it is to match the input.
local KEEPS_ALIGNED = {
  from = true, size = true, step = true, spacing = true, unit = true, stream = true,
}

-- Adds to a file's own options those of `reading` that are among `names`, by default all.
---@param given Given
---@param reading table<string, Given>
---@param names? table<string, true>
---@return Given
function routing.with_reading(given, reading, names)
  for name, value in pairs(reading) do
    value.is_shared = true
    given.parts[name] = given.parts[name] or (not names or names[name]) and value or nil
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
      routing.with_reading(given, streaming)
      if is_only_theirs then
        named.stream = nil
      end
    end
  end
end

---@param named table<string, Given>
---@param verb "read"|"write"
---@return table<string, Given>
local function take_prefixed(named, verb)
  local given = named[verb] or words.given()
  if given.text then
    arguments.misuse("write an option of %s as %s.NAME=VALUE", verb, verb)
  end
  named[verb] = nil
  return given.parts
end

---@param outputs string[]
---@param name string
---@return Parameter? # as the first output's format that has it declares it
local function option_of(outputs, name)
  for _, path in ipairs(outputs) do
    local own = ((formats.of(path) or {}).write_options or {})[name]
    if own then
      return own
    end
  end
end

---@param outputs string[]
---@param name string an option of write
---@return boolean
local function takes_volumes(outputs, name)
  return (option_of(outputs, name) or files.options("write")[name] or {}).of == "volume"
end

-- Volumes that are written with a result, such as its labels, must be read as the input is.
---@param writing table<string, Given>
---@param reading table<string, Given>
---@param outputs string[]
local function align_written(writing, reading, outputs)
  for name, given in pairs(writing) do
    local named = given.text and { given } or given.parts
    for _, file in pairs(takes_volumes(outputs, name) and named or {}) do
      routing.with_reading(file, reading, KEEPS_ALIGNED)
    end
  end
end

-- Whether a name without a prefix is for read, and whether for write. One that both have goes to
-- read, and to write as well if it is an output format's own. A collector's files may be of several
-- formats, so there write comes first.
---@param form Form
---@param name string
---@param input string?
---@param outputs string[]
---@param given Given
---@return boolean, boolean
local function destinations(form, name, input, outputs, given)
  local from, is_own = input and formats.of_input(input), option_of(outputs, name) ~= nil
  if takes_volumes(outputs, name) and files.options("read")[name] then -- there it is a name
    local is_file = not given.text or formats.of(given.text) or given.text:find("/")
    local is_written = is_file and is_own or not given.text
    return not is_written, is_written
  end
  local is_read = input and files.options("read", from)[name]
    and (not is_own or from and not form.collector)
  local is_written = is_own or not is_read and files.options("write")[name] ~= nil
  return (is_read or not is_written) and true, is_written
end

---@param options table<string, Given>
---@param name string
---@param given Given
---@return boolean # false if the one with a prefix was there first
local function offer(options, name, given)
  options[name] = options[name] or given
  return options[name] == given
end

-- Takes from `named` what is meant for read and for write.
---@param form Form
---@param named table<string, Given>
---@param input string? the first file that is read
---@param outputs string[]
---@return table<string, Given> reading
---@return table<string, Given> writing
function routing.take(form, named, input, outputs)
  stream_options(form, named)
  local own = form.declaration.options
  local reading, writing = take_prefixed(named, "read"), take_prefixed(named, "write")
  -- An operation that has `stream` too needs both, unless it reads a mesh, which cannot take it.
  if named.stream and own.stream and input and not form.declaration.method_of.mesh then
    offer(reading, "stream", named.stream)
  end
  for _, name in ipairs(errors.sorted_keys(named)) do
    if not own[name] then
      local is_read, is_written = destinations(form, name, input, outputs, named[name])
      is_read = is_read and offer(reading, name, named[name])
      is_written = is_written and offer(writing, name, named[name])
      if not (is_read or is_written) then
        core.warn(("%s= is not used, since it is also given after read. or write."):format(name))
      end
      named[name] = nil
    end
  end
  align_written(writing, reading, outputs)
  return reading, writing
end

-- Gives the volumes among the options what keeps them on the input's grid.
---@param form Form
---@param named table<string, Given>
---@param reading table<string, Given>
---@param input string?
function routing.spread_reading(form, named, reading, input)
  local name = errors.sorted_keys(reading)[1]
  if name and not forms.reads(form) then
    words.unknown(name, errors.sorted_keys(form.declaration.options))
  elseif name and not input then
    core.warn(("%s= is not used: it is an option of read, and no input is a file%s"):format(
      table.concat(errors.sorted_keys(reading), "=, "),
      named.like and ("; write like.%s= for that one"):format(name) or ""))
  end
  for key, given in pairs(named) do
    local option = form.declaration.options[key]
    local each = option.of == "volume" and not given.text and given.parts or { given }
    for _, file in pairs(option.type:find("aligned") and each or {}) do
      if core.file_info(file.text or "") then
        routing.with_reading(file, reading, KEEPS_ALIGNED)
      end
    end
  end
end

-- Nil for the .txt of a geometry or the like, which vox.write does not write.
---@param path string
---@return Format?
local function writer_of(path)
  local format = formats.of(path)
  return format and format.write and format
end

---@param path string
---@param name string
---@return boolean
local function takes(path, name)
  local format = writer_of(path)
  if format and name == "unit" then
    return (format.write.volume or format.write.mesh) ~= nil
  end
  return format ~= nil and files.options("write", format)[name] ~= nil
end

-- The outputs that an option of write is for. If it suits none, the first will refuse it.
---@param form Form
---@param name string
---@param outputs string[]
---@return string[]
local function takers_of(form, name, outputs)
  local takers, kinds = {}, {}
  for k, path in ipairs(outputs) do
    if takes(path, name) then
      takers[#takers + 1], kinds[form.slots[k].kind] = path, true
    end
  end
  for k, path in ipairs(outputs) do
    local is_due = kinds[form.slots[k].kind] or k == 1 and not takers[1] and not writer_of(path)
    if is_due and not takes(path, name) then
      core.warn(("%s= is not used for %s, whose format does not have it"):format(name, path))
    end
  end
  return takers[1] and takers or { outputs[1] }
end

-- The options of write for each output.
---@param form Form
---@param writing table<string, Given>
---@param outputs string[]
---@return table<string, table>
function routing.spread_writing(form, writing, outputs)
  if next(writing) and not outputs[1] then
    arguments.misuse("%s= is an option of write, but no file is written", next(writing))
  end
  local given, prepared = {}, {}
  for _, path in ipairs(outputs) do
    given[path] = {}
  end
  for _, name in ipairs(errors.sorted_keys(writing)) do
    for _, path in ipairs(takers_of(form, name, outputs)) do
      given[path][name] = writing[name]
    end
  end
  for _, path in ipairs(outputs) do
    prepared[path] = writer_of(path) and files.prepare_options("write", path, given[path], "")
  end
  return prepared
end

return routing
