-- Where the results of an operation go when it runs from the shell.
local arguments = require("voxkiln.front.cli.arguments")
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local datatable = require("voxkiln.values.datatable")
local errors = require("voxkiln.base.errors")
local formats = require("voxkiln.io.formats")
local literal = require("voxkiln.front.cli.literal")
local overwrite = require("voxkiln.front.cli.overwrite")
local parts = require("voxkiln.front.cli.parts")
local paths = require("voxkiln.base.paths")
local registry = require("voxkiln.declare.registry")
local vox = require("voxkiln")

local results = {}

local EXAMPLES = { volume = "out.tif", file = "out.tif", mesh = "out.stl", picture = "out.png" }

---@param slot {kind: string, of: string?}
---@return fun(format: Format?): any
local function suits(slot)
  local kind = slot.of or slot.kind == "plain" and "data table" or slot.kind
  local takes_any = kind == "parts" or kind == "file" or kind == "unknown"
  return function(format)
    return format and format.write and (takes_any or format.write[kind])
  end
end

-- One for each format that suits.
---@param slot {kind: string, of: string?}
---@return string
function results.extensions(slot)
  local found = {}
  for _, format in ipairs(formats.all()) do
    found[#found + 1] = suits(slot)(format) and "." .. format.extensions[1] or nil
  end
  return slot.kind == "recipe" and ".txt" or table.concat(found, " ")
end

-- Refuses a name that could not be written, before any work is done.
---@param slot {kind: string, of: string?}
---@param path string
---@param phrase string what goes there
function results.check_path(slot, path, phrase)
  local is_recipe, format = slot.kind == "recipe" or slot.kind == "unknown", formats.of(path)
  if not (is_recipe and path:lower():find("%.txt$") or suits(slot)(format)) then
    local problem = "cannot write %s: for %s, use one of %s"
    local slices = slot.kind == "volume" and ", or for slices a name such as out/z_%04d.tif" or ""
    arguments.misuse(problem, path, phrase:match("^[^,]*"), results.extensions(slot) .. slices)
  elseif format and format.check_output then
    format.check_output(path)
  elseif not require("voxkiln.io.slices").namer(path) then
    local _ <close> = core.output_open(path)
  end
end

---@param slot Slot
---@return string
function results.example(slot)
  return EXAMPLES[slot.kind] or ("out" .. results.extensions(slot):match("%S*"))
end

-- The text that gives the value again, as an option of another command.
---@param value any
---@param call Call
---@return string
local function recipe(value, call)
  local declaration = call.form.declaration
  local own = #declaration.inputs == 0 and literal.format(call.options)
  if own then
    return declaration.name .. own .. "\n"
  end
  local maker, fields = assert(registry.find(class.of(value))), {}
  for name in pairs(maker.options) do
    fields[name] = getmetatable(value).fields[name] and value[name]
  end
  return maker.name .. literal.format(fields) .. "\n"
end

---@param value any
---@return boolean
local function is_list(value)
  return class.of(value) == "table" and (#value > 0 or next(value) == nil)
end

---@param value any
---@return Cell
local function cell(value)
  return type(value) == "table" and (literal.format(value) or tostring(value)) or value
end

-- Numbers and lists become columns, and vectors and records rows.
---@param items any[]
---@param names string[]
---@return DataTable
local function tabulate(items, names)
  local rows, columns = {}, {}
  for i, item in ipairs(items) do
    local kind = class.of(item)
    if kind == "vector" then
      rows[#rows + 1] = { x = item.x, y = item.y, z = item.z }
    elseif kind == "table" and not is_list(item) then
      rows[#rows + 1] = {}
      for name, value in pairs(item) do
        rows[#rows][tostring(name)] = cell(value)
      end
    else
      columns[#columns + 1] = names[i]
      for k, value in ipairs(kind == "table" and item or { item }) do
        rows[k] = rows[k] or {}
        rows[k][names[i]] = cell(value)
      end
    end
  end
  return datatable.from_rows(rows, columns)
end

---@param value any
---@return string
local function text_of(value)
  if type(value) == "number" then
    return core.format_number(value)
  end
  return class.of(value) == "vector" and (assert(literal.format(value)):gsub("[{} ]", ""))
    or is_list(value) and #value > 6 and ("a list of %d"):format(#value)
    or tostring(cell(value))
end

-- A terminal gets a table to look at, and a pipe all of it as CSV.
---@param t DataTable
local function print_table(t)
  if core.terminal_size() then
    print(t)
  else
    require("voxkiln.io.formats.csv").encode(t, true, io.write)
  end
end

---@param items any[]
---@param names string[]
local function print_all(items, names)
  if #items > 1 and is_list(items[1]) then
    print_table(tabulate(items, names))
    return
  end
  for _, item in ipairs(items) do
    if class.of(item) == "data table" then
      print_table(item)
    elseif is_list(item) then
      for _, value in ipairs(item) do
        print(text_of(value))
      end
    elseif class.of(item) == "table" then
      for _, name in ipairs(errors.sorted_keys(item)) do
        print(("%-18s %s"):format(name, text_of(item[name])))
      end
    else
      print(text_of(item))
    end
  end
end

---@param value any
---@return boolean
local function has_format(value)
  return ("|" .. formats.written_classes() .. "|"):find("|" .. class.of(value) .. "|", 1, true)
    ~= nil
end

---@param value any
---@return boolean
local function has_recipe(value)
  local maker = type(value) == "table" and getmetatable(value) and registry.find(class.of(value))
  return maker and #maker.inputs == 0 and not has_format(value) or false
end

---@param item any
---@param usual string
---@return string?
local function extension_of(item, usual)
  return has_format(item) and usual or has_recipe(item) and ".txt" or nil
end

-- What goes to each file, for the results that were given the name `path`.
---@param items any[]
---@param names string[]
---@param path string
---@return table<string, any>
local function plan_files(items, names, path)
  local first = items[1]
  local files = class.of(first) == "table" and parts.by_file(first, path, extension_of) or {}
  local is_empty = is_list(first) and #first == 0
  if next(files) or is_empty and not suits({ kind = "plain" })(formats.of(path)) then
    parts.check_alone(files, path)
    return files
  end
  return { [path] = extension_of(first, "") and first or tabulate(items, names) }
end

-- The main field of a result goes to `path`, and its data tables beside that.
---@param result table
---@param main string
---@param path string
---@return table<string, any>
local function plan_around(result, main, path)
  local files = parts.by_file(result, path, function(item)
    return class.of(item) == "data table" and ".csv" or nil
  end)
  files[path] = result[main]
  return files
end

---@param files table<string, any>
---@param path string
---@param call Call
local function write_files(files, path, call)
  local order = paths.sort_naturally(errors.sorted_keys(files))
  for _, name in ipairs(order) do
    if has_recipe(files[name]) then
      core.write_file(name, recipe(files[name], call))
    else
      vox.write(files[name], name, call.writing[path])
    end
  end
  if not order[1] then
    core.note("there is nothing to write")
  elseif not files[path] then
    core.note(
      ("wrote %s%s"):format(order[1], order[2] and (" and %d more"):format(#order - 1) or ""))
  end
end

---@param slot Slot
---@param form Form
---@param returned table
---@return any[] items
---@return string[] names
local function results_for(slot, form, returned)
  local items, names = {}, {}
  for i, index in ipairs(slot.results) do
    items[i], names[i] = returned[index], form.results[index].name
    if class.of(items[i]) == "array" then
      items[i] = items[i]:totable()
    end
  end
  return items, names
end

-- The files of each output. All are checked before the first is written.
---@param call Call
---@param returned table
---@return table<string, any>[]
local function plan_all(call, returned)
  local plans, all = {}, {}
  for k, path in ipairs(call.outputs) do
    local items, names = results_for(call.form.slots[k], call.form, returned)
    if items[1] == nil then
      error(("%s gave nothing to write to %s"):format(call.form.declaration.name, path), 0)
    end
    local main = call.form.results[call.form.slots[k].results[1]].main
    plans[k] = call.form.declaration.is_one_file and { [path] = items[1] }
      or main and plan_around(items[1], main, path)
      or plan_files(items, names, path)
    for _, name in ipairs(errors.sorted_keys(plans[k])) do
      all[#all + 1], call.writing[name] = name, call.writing[name] or call.writing[path]
    end
  end
  overwrite.check_apart(all, call)
  overwrite.check_inputs(all, call)
  return plans
end

-- Writes each result that was given a file, and prints the others.
---@param call Call
---@param returned table what the operation returned, packed
function results.deliver(call, returned)
  local form, plans = call.form, plan_all(call, returned)
  for k, slot in ipairs(form.slots) do
    if plans[k] then
      write_files(plans[k], call.outputs[k], call)
    elseif not slot.is_detail then
      print_all(results_for(slot, form, returned))
    end
  end
  for index = #form.results + 1, form.results[1] and returned.n or 0 do
    print_all({ returned[index] }, {})
  end
end

return results
