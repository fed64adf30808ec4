-- The LuaLS annotations in Voxkiln's own Lua, which the lint keeps true.
local core = require("voxkiln.core")
local paths = require("voxkiln.base.paths")

-- By a type's name: the lines of its public fields, what it stands for, and its own methods.
local sources = { classes = {}, aliases = {}, methods = {} }

local function read_lines(path)
  local lines = {}
  for line in io.lines(path) do
    lines[#lines + 1] = line:match("^%s*(.*)")
  end
  return lines
end

local function comment_above(lines, number)
  local first = number
  while (lines[first - 1] or ""):find("^%-%-") do
    first = first - 1
  end
  return table.move(lines, first, number - 1, 1, {})
end

local function add_method(class, name, parameters, comment)
  sources.methods[class] = sources.methods[class] or {}
  table.insert(sources.methods[class], { name = name, parameters = parameters, comment = comment })
end

-- A catch-all for methods would hide a user's typos.
local function is_public(name, kind)
  local is_catch_all = name == "[string]" and (kind == "function" or kind:find("methods$"))
  return not name:find("^_") and not is_catch_all
end

local function scan_file(path)
  local lines, declared = read_lines(path), nil
  for number, line in ipairs(lines) do
    local tag, name, rest = line:match("^%-%-%-@(%a+) ([^%s:]+):? ?(.*)")
    if tag == "class" then
      declared, sources.classes[name] = name, {}
    elseif tag == "operator" or tag == "field" and is_public(name, rest) then
      table.insert(sources.classes[declared], line)
    elseif tag == "alias" then
      sources.aliases[name] = rest
    end
    local class, method, parameters = line:match("^function (%u%w+)%.methods%.([%w_]+)%(self(.-)%)")
    if class then
      add_method(class, method, parameters:gsub("^, ", ""), comment_above(lines, number))
    end
    class, method = line:match("^(%u%w+)%.methods%.([%w_]+) = ")
    if class then
      add_method(class, method, "...", {})
    end
  end
end

local function scan(folder)
  for _, name in ipairs(paths.sort_naturally(core.list_folder(folder))) do
    local path = paths.join(folder, name)
    if core.file_info(path) == "folder" then
      scan(path)
    elseif name:find("%.lua$") then
      scan_file(path)
    end
  end
end

scan(paths.folder(paths.lua))

return sources
