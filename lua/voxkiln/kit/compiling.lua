-- What a template is compiled with beyond its parameters: folders, macros and NVRTC's options.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local paths = require("voxkiln.base.paths")

local compiling = {}

---@class Compiling
---@field include string[] folders
---@field defines string[] NAME or NAME=TEXT, as after -D; -NAME undefines
---@field options string[]

-- The options of vox.kernel, for the operations that share them.
---@type table<string, Parameter>
compiling.options = {
  include = {
    type = "path|list",
    optional = true,
    help = "folders for #include, relative to the calling script",
  },
  defines = { type = "table", optional = true, help = "macros, as in {N=4, FAST=true}" },
  options = {
    type = "string|list",
    optional = true,
    help = 'for NVRTC, as in {"--use_fast_math"}',
  },
}

-- These bring in files or change what the text means, so the engine must know of them.
local OURS = {
  ["-I"] = "include",
  ["--include-path"] = "include",
  ["-D"] = "define",
  ["--define-macro"] = "define",
  ["-U"] = "undefine",
  ["--undefine-macro"] = "undefine",
}
local REFUSED = {
  arch = "the architecture is the GPU's, or that of `precompile --arch`",
  ["gpu-architecture"] = "the architecture is the GPU's, or that of `precompile --arch`",
  include = "write an #include in the template",
  ["pre-include"] = "write an #include in the template",
}

---@param value string|any[]|nil
---@param what string
---@return string[]
local function strings(value, what)
  local list = type(value) == "table" and value or { value }
  for _, item in ipairs(list) do
    if type(item) ~= "string" or item == "" or item:find("[\0\n]") then
      errors.fail("%s takes strings of one line, not %s", what, tostring(item))
    end
  end
  return list
end

---@param c Compiling
---@param kind string
---@param value string
---@param folder string
local function add(c, kind, value, folder)
  if kind == "include" then
    local path = paths.join(folder, value)
    if core.file_info(path) ~= "folder" then
      errors.raise(("cannot find the include folder %s"):format(path), "missing_file", path)
    end
    table.insert(c.include, path)
  elseif not value:gsub("=.*", ""):gsub("%b()$", ""):find("^[%a_][%w_]*$") then
    errors.fail("'%s' cannot be the name of a macro", (value:gsub("=.*", "")))
  elseif value:find("[\0\n]") or value:find("\\$") then
    errors.fail("the macro %s must be one line", (value:gsub("=.*", "")))
  else
    table.insert(c.defines, kind == "undefine" and "-" .. value or value)
  end
end

---@param c Compiling
---@param words string[]
---@param folder string
local function add_options(c, words, folder)
  local at = 1
  while words[at] do
    local word = words[at]
    local pattern = word:find("^%-[IDU]") and "^(..)[= ]?(.*)" or "^([^= ]*)[= ]?(.*)"
    local name, value = word:match(pattern)
    local refusal = REFUSED[name:gsub("^%-+", "")]
    if value == "" and (OURS[name] or (words[at + 1] or "-"):find("^[^-]")) then
      at, value = at + 1, words[at + 1] or errors.fail("the option %s needs a value", name)
    end
    if refusal or not name:find("^%-+%a") then
      errors.fail("cannot take the option %s: %s", word, refusal or "each begins with a dash")
    elseif OURS[name] then
      add(c, OURS[name], value, folder)
    else
      table.insert(c.options, value == "" and name or name .. "=" .. value)
    end
    at = at + 1
  end
end

---@param name any
---@param value any
---@return string?
local function as_define(name, value)
  if math.type(name) == "integer" and type(value) == "string" then
    return value
  elseif type(name) ~= "string" or type(value) == "table" or type(value) == "function" then
    errors.fail("defines takes numbers, strings and booleans by name, as in {N=4}")
  elseif type(value) == "number" then
    local digits = core.format_number(value)
    local is_whole_float = math.type(value) == "float" and digits:find("^%-?%d+$")
    return name .. "=" .. digits .. (is_whole_float and ".0" or "")
  end
  return value == true and name or value and name .. "=" .. tostring(value) or nil
end

-- Nil where nothing is given.
---@param o {include?: string|string[], defines?: table, options?: string|string[]}
---@param folder string of the script
---@return Compiling?
function compiling.gather(o, folder)
  if not (o.include or o.defines or o.options) then
    return nil
  end
  local c, defines = { include = {}, defines = {}, options = {} }, {}
  for _, path in ipairs(strings(o.include, "include")) do
    add(c, "include", path, folder)
  end
  for name, value in pairs(o.defines or {}) do
    defines[#defines + 1] = as_define(name, value)
  end
  table.sort(defines)
  for _, define in ipairs(defines) do
    add(c, "define", define, folder)
  end
  add_options(c, strings(o.options, "options"), folder)
  return c
end

-- The last three arguments of core.template_load.
---@param c Compiling?
---@return string? preamble
---@return string[]? folders
---@return string? options
function compiling.for_engine(c)
  if not c then
    return nil
  end
  local lines = {}
  for i, define in ipairs(c.defines) do
    local name, text = define:match("^%-?([^=]*)=?(.*)$")
    lines[i] = "#undef " .. name:match("^[%w_]*")
    if not define:find("^%-") then
      lines[i] = ("%s\n#define %s %s"):format(lines[i], name, define:find("=") and text or "1")
    end
  end
  return table.concat(lines, "\n"), c.include, table.concat(c.options, "\0")
end

return compiling
