-- What may come next on a command line.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local files = require("voxkiln.front.cli.files")
local forms = require("voxkiln.front.cli.forms")
local registry = require("voxkiln.declare.registry")
local types = require("voxkiln.declare.types")
local values = require("voxkiln.front.cli.values")

local candidates = {}

-- Each word, with what it means. Where a function gives nil instead, a file's name comes next.
---@alias Candidates table<string, string>

---@param list any[]
---@param prefix? string
---@return Candidates
function candidates.of_list(list, prefix)
  local found = {}
  for _, word in ipairs(list) do
    found[(prefix or "") .. tostring(word)] = ""
  end
  return found
end

---@param declarations Declaration[]
---@return Candidates
function candidates.of_commands(declarations)
  local cli, found = require("voxkiln.front.cli"), {}
  for _, declaration in ipairs(declarations) do
    found[declaration.name] = declaration.summary or ""
  end
  for _, name in ipairs(cli.command_names()) do
    found[name] = assert(cli.find_command(name)).usage[1][2]
  end
  return found
end

---@param typed string
---@return boolean
local function starts_a_file(typed)
  local folder, start = typed:match("^(.-)([^/]*)$")
  for _, name in ipairs(folder == "" and core.list_folder(".") or {}) do
    if name:sub(1, #start) == start then
      return true
    end
  end
  return typed == "" or typed:find("[/~$]") ~= nil
end

-- The operations that make the parameter's value, if it is a geometry or the like.
---@param parameter Parameter
---@return table<string, Declaration>
local function makers_of(parameter)
  local kind = parameter.type:match("^[^|]*")
  return not values.READ[kind] and registry.find(kind) and values.makers(kind) or {}
end

---@param parameter Parameter?
---@param prefix string
---@param typed string
---@return Candidates?
local function of_value(parameter, prefix, typed)
  if not parameter then
    return {}
  end
  local choices = types.choices(parameter)
  local makers, kind = makers_of(parameter), parameter.type:match("^[^|]*")
  for name, maker in pairs(makers) do
    choices[#choices + 1] = name ~= kind and name or nil
    local presets = name == kind and maker.options.preset and maker.options.preset.choices or {}
    table.move(presets, 1, #presets, #choices + 1, choices)
  end
  local found = candidates.of_list(choices, prefix)
  for word in pairs(found) do
    if word:sub(1, #prefix + #typed) == prefix .. typed then
      return found
    end
  end
  local takes_file = next(makers)
    or forms.is_read(parameter)
    or parameter.type:find("path")
    or parameter.type:find("list")
  return not takes_file and {} or nil
end

-- The options behind `name.`, given the words so far.
---@param name string
---@param parameter Parameter?
---@param words string[]
---@return table<string, Parameter>
local function parts_of(name, parameter, words)
  if name == "read" or name == "write" then
    return files.options(name)
  elseif not parameter then
    return {}
  end
  local makers = makers_of(parameter)
  local maker = makers[parameter.type]
  for _, word in ipairs(words) do
    maker = word:sub(1, #name + 1) == name .. "=" and makers[word:sub(#name + 2)] or maker
  end
  return maker and maker.options or forms.is_read(parameter) and files.options("read") or {}
end

-- Options by name, after `paths` words that are paths. Those of `others` show once they are begun.
---@param options table<string, Parameter>
---@param words string[]
---@param typed string
---@param paths integer
---@param others? table<string, Parameter>
---@return Candidates?
function candidates.of_options(options, words, typed, paths, others)
  local all, used, is_value = setmetatable({}, { __index = others }), {}, false
  for name, option in pairs(options) do
    all[name] = option
  end
  for _, word in ipairs(words) do
    local name = word:match("^%-%-([%w_]+)$")
    used[word:match("^%-*([%w_.]+)=") or name or ""] = true
    paths = paths - ((is_value or word:find("^%-%-") or word:find("^[%w_.]+=")) and 0 or 1)
    is_value = name and all[name] and all[name].type ~= "boolean" and name
  end
  if is_value then
    return of_value(all[is_value], "", typed)
  end
  local dashes, owner = typed:match("^%-?%-?"), typed:match("^%-*([%w_]+)%.")
  local is_part = owner and all[owner] and not starts_a_file(typed)
  local declared = is_part and parts_of(owner, all[owner], words) or all
  local start = (dashes ~= "" and "--" or "") .. (is_part and owner .. "." or "")
  local name, value = typed:sub(#start + 1):match("^([%w_]+)=(.*)$")
  if name then
    return of_value(declared[name], start .. name .. "=", value)
  elseif paths > 0 and dashes == "" and starts_a_file(typed) then
    return nil
  end
  local found = {}
  for _, set in ipairs({ declared, not is_part and #typed > #dashes and others or {} }) do
    for _, key in ipairs(errors.sorted_keys(set)) do
      local word = start
        .. key
        .. ((key == "read" or key == "write") and "." or dashes == "" and "=" or "")
      if
        not used[word:match("[%w_.]+")]
        and word:sub(1, #typed) == typed
        and values.can_type(set[key])
      then
        found[word] = found[word] or set[key].help or types.wants(set[key])
      end
    end
  end
  return (next(found) or dashes ~= "") and found or nil
end

---@param form Form
---@param words string[]
---@param typed string
---@return Candidates?
function candidates.of_operation(form, words, typed)
  local paths, others = #form.inputs, forms.names(form)
  for _, slot in ipairs(form.slots) do
    paths = paths + (slot.required and 1 or 0)
  end
  for _, input in ipairs(form.inputs) do
    others[input.name] = form.declaration.options[input.name]
  end
  if form.collector and typed:find("^[%w_]+=") and not others[typed:match("^[^=]*")] then
    return nil
  end
  return candidates.of_options(form.declaration.options, words, typed, paths, others)
end

return candidates
