-- From what was typed to the value of a declared parameter. Everything that can be checked is
-- checked at once, while the reading of volumes and meshes is put off until `values.load_all`.
local arguments = require("voxkiln.front.cli.arguments")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local literal = require("voxkiln.front.cli.literal")
local registry = require("voxkiln.declare.registry")
local types = require("voxkiln.declare.types")

local values = {}

local LONGEST_TEXT_FILE = 64 << 20

-- The types whose values come from vox.read, and the class of each.
values.READ = {
  volume = "volume", aligned = "volume", mesh = "mesh", ["data table"] = "data table",
}

local TEXT_FILES = { txt = true, csv = true, tsv = true, tlt = true, rawtlt = true }
local IS_TEXT = { string = true, path = true }
local IS_ITEMS = { list = true, table = true, axes = true }
local TRUTHS = { yes = true, no = false, on = true, off = false, ["1"] = true, ["0"] = false }

-- A value that is yet to be read or made.
---@class Pending
---@field load fun(): any
---@field paths string[] the files that it will read
---@field options? table those of read, if it is one file

local Pending = {}

---@param load fun(): any
---@param paths string[]
---@return Pending
function values.pending(load, paths)
  return setmetatable({ load = load, paths = paths }, Pending)
end

---@param prepared table
---@return table
function values.load_all(prepared)
  local loaded = {}
  for key, value in pairs(prepared) do
    loaded[key] = getmetatable(value) == Pending and value.load() or value
  end
  return loaded
end

---@param prepared table
---@return string[]
function values.paths(prepared)
  local all = {}
  for _, value in pairs(prepared) do
    local paths = getmetatable(value) == Pending and value.paths or {}
    table.move(paths, 1, #paths, #all + 1, all)
  end
  return all
end

-- A table that holds Pending values, as one.
---@param prepared table
---@return Pending
function values.pending_table(prepared)
  return values.pending(function()
    return values.load_all(prepared)
  end, values.paths(prepared))
end

-- The operations that make a class from options alone, as cone and parallel make a geometry.
---@param kind string
---@return table<string, Declaration>
function values.makers(kind)
  local makers = {}
  for _, declaration in ipairs(registry.all()) do
    local results = declaration.results or {}
    local makes = declaration.name == kind or #results == 1 and results[1].type == kind
    makers[declaration.name] = makes and #declaration.inputs == 0 and declaration or nil
  end
  return makers
end

---@param kind string
---@return boolean
function values.is_class(kind)
  for _, name in ipairs(types.names()) do
    if name == kind then
      return kind == "grid" or kind == "aligned"
    end
  end
  return not (IS_TEXT[kind] or IS_ITEMS[kind] or kind == "function")
end

-- Whether any text could give the parameter a value.
---@param parameter Parameter
---@return boolean
function values.can_type(parameter)
  for kind in parameter.type:gmatch("[^|]+") do
    local maker = values.is_class(kind) and registry.find(kind)
    if values.READ[kind] or (maker and #maker.inputs == 0) then
      return true
    elseif kind ~= "function" and not values.is_class(kind) then
      return true
    end
  end
  return false
end

---@param path string
---@return boolean
local function is_text_file(path)
  local extension = path:lower():match("%.(%a+)$")
  return TEXT_FILES[extension] ~= nil and core.file_info(path) == "file"
end

---@param path string
---@return string? # if it is a file of text, by its name
local function text_in(path)
  if not is_text_file(path) then
    return nil
  elseif select(2, core.file_info(path)) > LONGEST_TEXT_FILE then
    arguments.misuse("%s is too long for a value; the limit is 64 MiB", path)
  end
  return require("voxkiln.io.text").read(path)
end

-- The forms that the text could mean for a plain type, the likeliest first.
---@param kind string
---@param text string
---@param label string
---@return any[]
local function readings(kind, text, label)
  if IS_TEXT[kind] then
    return { text }
  elseif not IS_ITEMS[kind] then
    local items = literal.items(text:find("^%d+x[%dx]+$") and text:gsub("x", ",") or text)
    local is_list = items and #items > 1 and type(items[1]) == "number"
    if kind == "boolean" and TRUTHS[text] ~= nil then
      return { TRUTHS[text] }
    end
    return { is_list and items or literal.word(text), text }
  end
  local content = text_in(text)
  local items, problem = (content and literal.rows or literal.items)(content or text)
  if not content and TEXT_FILES[text:lower():match("^[^{,]*%.(%a+)$")] then
    require("voxkiln.front.cli.files").check_exists(text)
  elseif not items then
    arguments.misuse("cannot understand %s: %s", content and text or label, problem)
  end
  return { items }
end

---@param parameter Parameter
---@param label string
---@param text string
---@param kinds string[] its plain types
---@return any # nil if none suits
local function plain_value(parameter, label, text, kinds)
  local check = types.checker(parameter, label)
  for _, kind in ipairs(kinds) do
    for _, reading in ipairs(readings(kind, text, label)) do
      local suits, value = pcall(check, reading)
      if suits then
        return value
      end
    end
  end
end

---@param parameter Parameter
---@param label string
---@param text string
local function refuse(parameter, label, text)
  local names = {}
  for i, choice in ipairs(parameter.choices or {}) do
    names[i] = tostring(choice)
  end
  local nearest = errors.nearest(text, names)
  local is_decimal = text:find("^%-?%d+,%d+$") and not types.wants(parameter):find("{")
  local hint = nearest and ("; did you mean %s?"):format(nearest)
    or is_decimal and "; a decimal has a point"
    or ""
  arguments.misuse("%s must be %s, not '%s'%s", label, values.wants(parameter), text, hint)
end

-- What a parameter takes, as it is typed.
---@param parameter Parameter
---@return string
function values.wants(parameter)
  return (
    types.wants(parameter):gsub("{([%a, ]*)}", function(names)
      return (names:upper():gsub(" ", ""))
    end)
  )
end

-- The options of `maker`, from the text in braces and from dotted words.
---@param maker Declaration
---@param label string
---@param text string
---@param parts table<string, Given>
---@return Pending? # nil if the text is not options
local function made_by(maker, label, text, parts)
  local fields, problem = literal.items(text)
  if not fields then
    arguments.misuse("cannot understand %s: %s", label, problem)
  end
  ---@cast fields table
  local declared = {}
  for name, parameter in pairs(maker.options) do
    declared[name] = (parts[name] or fields[name] == nil) and parameter or nil
    for _, choice in ipairs(parameter.choices or {}) do
      if choice == fields[1] then -- so that transfer=bone is short for transfer.preset=bone
        fields[name], declared[name] = table.remove(fields, 1), nil
      end
    end
  end
  if fields[1] ~= nil then
    return nil
  end
  local prepared = values.prepare_all(declared, parts, label .. ".")
  local function make()
    for name, value in pairs(values.load_all(prepared)) do
      fields[name] = value
    end
    return maker.call(fields)
  end
  return values.pending(make, values.paths(prepared))
end

-- A geometry, a grid or the like: cone{views=90, ...}, or a text file that says so.
---@param kind string
---@param label string
---@param given Given
---@return any # nil or false if the text means something else
local function made_value(kind, label, given)
  local text = text_in(given.text or "") or given.text or ""
  text = text:gsub("^%s*#[^\n]*", ""):gsub("\n%s*#[^\n]*", "\n")
  local name, rest = text:match("^%s*([%w_]+)%s*({.*)$")
  name = name or text:match("^%s*([%w_]+)%s*$")
  local named = name and registry.find(name) and values.makers(kind)[name]
  local maker = named or not values.READ[kind] and not rest and registry.find(kind)
  local pending = maker and made_by(maker, label, named and (rest or "") or text, given.parts)
  if pending and #pending.paths == 0 and not values.READ[kind] then
    return arguments.blame(pending.load) -- it is small, and its mistakes show before any reading
  end
  return pending
end

---@param kind string
---@param label string
---@param given Given
---@param parameter Parameter
---@return any # nil or false if the text is no value of the class
local function class_value(kind, label, given, parameter)
  local files, text = require("voxkiln.front.cli.files"), given.text or ""
  local exists = core.file_info(text) and (values.READ[kind] or not is_text_file(text))
  local value = not exists and made_value(kind, label, given)
  if value or text == "" then
    return value
  elseif values.READ[kind] then
    return files.reader(text, given.parts, label, parameter)
  elseif kind == "grid" and (exists or text:find("[./*]")) then
    return files.grid_reader(text, given.parts, label)
  elseif kind == "geometry" and exists then
    return files.geometry_reader(text, given.parts, label)
  elseif text:find("^[^{=]*%.%a+$") then
    files.check_exists(text)
  end
end

-- For NAME.OPTION=VALUE, where NAME has a value that takes no options, or none at all.
---@param label string
---@param given Given
function values.warn_of_parts(label, given)
  for _, name in ipairs(errors.sorted_keys(given.parts)) do
    if not given.parts[name].is_shared then
      core.warn(("%s.%s= is not used, since %s is not a file"):format(label, name, label))
    end
  end
end

-- NAME.KEY=FILE gives a table of volumes by name, where a parameter takes one.
---@param parameter Parameter
---@param label string
---@param given Given
---@return Pending
local function named_volumes(parameter, label, given)
  if given.text and (parameter.type:find("volume") or parameter.type:find("aligned")) then
    return values.prepare({ type = "volume" }, label, given)
  elseif given.text then
    arguments.misuse("each of %s needs a name, as in %s.NAME=%s", label, label, given.text)
  end
  local prepared = {}
  for name, part in pairs(given.parts) do
    prepared[name] = values.prepare({ type = "volume" }, label .. "." .. name, part)
  end
  return values.pending_table(prepared)
end

-- A name such as Alexa 488 or 007 stays as it is typed.
---@param text string
---@return string[]? # nil if they are in braces, in quotes or in a file
local function plain_names(text)
  if text:find("^[{[\"']") or is_text_file(text) then
    return nil
  end
  local names = {}
  for name in (text .. ","):gmatch("%s*(.-)%s*,") do
    table.insert(names, name)
  end
  return names
end

-- The value, or a Pending one. A mistake is a misuse.
---@param parameter Parameter
---@param label string
---@param given Given
---@return any
function values.prepare(parameter, label, given)
  if parameter.of == "volume" and parameter.type:find("table") then
    return named_volumes(parameter, label, given)
  elseif parameter.is_names and given.text and plain_names(given.text) then
    return plain_names(given.text)
  end
  local plain, classes, text = {}, {}, given.text or ""
  for kind in parameter.type:gmatch("[^|]+") do
    local list = values.is_class(kind) and classes or plain
    table.insert(list, values.READ[kind] and 1 or #list + 1, kind)
  end
  if not values.can_type(parameter) then
    arguments.misuse("%s is %s, which only a script can give", label, types.wants(parameter))
  elseif #classes == 0 and next(given.parts) then
    arguments.misuse("%s has no options, so %s.%s means nothing", label, label, next(given.parts))
  end
  local is_file = #classes > 0 and not tonumber(text) and core.file_info(text)
  local is_data = is_file and (not is_text_file(text) or values.READ[classes[1]] == "data table")
  local value
  if not is_data and text ~= "" or parameter.type == "string" then
    value = plain_value(parameter, label, text, plain)
  end
  local is_lone_name = #classes > 0 and type(value) == "table" and type(value[1]) == "string"
  if value ~= nil and not (is_lone_name and #value == 1) then
    values.warn_of_parts(label, given)
    return value
  end
  value = classes[1] and class_value(classes[1], label, given, parameter)
  if not value and classes[1] and not values.READ[classes[1]] then
    arguments.misuse("%s must be %s, not '%s'", label, values.how(parameter, label), text)
  end
  return value or refuse(parameter, label, text)
end

-- The ways to give a parameter that is made from options.
---@param parameter Parameter
---@param label string
---@return string
function values.how(parameter, label)
  local kind = parameter.type:match("^[^|]*")
  if kind == "grid" then
    return ("a volume's file, or %s.size=X,Y,Z and so on"):format(label)
  elseif values.READ[kind] or not values.is_class(kind) or not registry.find(kind) then
    return values.wants(parameter)
  end
  local forms = {}
  for _, name in ipairs(errors.sorted_keys(values.makers(kind))) do
    forms[#forms + 1] = ("'%s{...}'"):format(name)
  end
  local scan = kind == "geometry" and ", a scanner's file" or ""
  return ("%s%s or a .txt file of that"):format(table.concat(forms, ", "), scan)
end

-- Defaults are left to whoever takes the values. `prefix` goes before each name in a message.
---@param declared table<string, Parameter>
---@param named table<string, Given>
---@param prefix string
---@return table<string, any>
function values.prepare_all(declared, named, prefix)
  local prepared = {}
  for _, name in ipairs(errors.sorted_keys(named)) do
    if not declared[name] then
      local hint = next(declared) and errors.hint(name, errors.sorted_keys(declared))
      arguments.misuse("unknown option %s%s; %s", prefix, name, hint or "there are none")
    end
    prepared[name] = values.prepare(declared[name], prefix .. name, named[name])
  end
  for _, name in ipairs(errors.sorted_keys(declared)) do
    local parameter, label = declared[name], prefix .. name
    if not named[name] and parameter.default == nil and not parameter.optional then
      local help = parameter.help and (" (%s)"):format(parameter.help) or ""
      arguments.misuse("needs %s=: %s%s", label, values.how(parameter, label), help)
    end
  end
  return prepared
end

return values
