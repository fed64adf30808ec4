-- Flags on the command line, and mistakes in it.
local errors = require("voxkiln.base.errors")

local arguments = {}

---@class Flag
---@field value? string what its value is called, if it takes one
---@field choices? string[] for completion
---@field repeats? boolean its values make a list
---@field short? string a letter that stands for it, with its value attached or next; it repeats
---@field help string

-- The command whose --help a mistake points to.
arguments.command = "voxkiln"

local Misuse = {
  __tostring = function(self)
    return ("%s\nRun `%s --help` for the usage."):format(self.message, arguments.command)
  end,
}

-- Ends the program with the status 2.
---@param format string
---@param ... any
---@return any # it never does
function arguments.misuse(format, ...)
  error(setmetatable({ message = format:format(...) }, Misuse))
end

---@param problem any
---@return boolean
function arguments.is_misuse(problem)
  return getmetatable(problem) == Misuse
end

-- step(...), where what it refuses is the fault of the command line.
---@param step function
---@param ... any
---@return any
function arguments.blame(step, ...)
  local ok, outcome = pcall(step, ...)
  if not ok and type(outcome) == "string" then
    arguments.misuse("%s", errors.bare(outcome))
  elseif not ok then
    error(outcome, 0)
  end
  return outcome
end

---@param name string
---@param sets table<string, Flag>[]
---@return Flag
local function find(name, sets)
  local known = {}
  for _, set in ipairs(sets) do
    for key, flag in pairs(set) do
      known["--" .. key] = flag
    end
  end
  if not known[name] then
    arguments.misuse("unknown option %s; %s", name, errors.hint(name, errors.sorted_keys(known)))
  end
  return known[name]
end

-- "-Ifolder" as "--include=folder".
---@param word string
---@param sets table<string, Flag>[]
---@return string
local function in_full(word, sets)
  for name, flag in pairs(sets[2] or {}) do
    if flag.short and word:sub(1, 2) == "-" .. flag.short then
      return "--" .. name .. (#word > 2 and "=" .. word:sub(3) or "")
    end
  end
  return word == "-h" and "--help" or word
end

-- Reads the flag at argv[at] into `values`. Returns the index of the next word.
---@param argv string[]
---@param at integer
---@param sets table<string, Flag>[]
---@param values table<string, any>
---@return integer
function arguments.take_flag(argv, at, sets, values)
  local name, value = in_full(argv[at], sets):match("^([^=]*)(.*)$")
  local flag = find(name, sets)
  if flag.value and value == "" then
    at = at + 1
    value = "=" .. (argv[at] or "")
  end
  if flag.value and value == "=" then
    arguments.misuse("%s needs a value: %s %s", name, name, flag.value)
  elseif not flag.value and value ~= "" then
    arguments.misuse("%s takes no value", name)
  end
  local key = name:sub(3)
  if flag.repeats or flag.short then
    values[key] = values[key] or {}
    table.insert(values[key], value:sub(2))
  else
    values[key] = not flag.value or value:sub(2)
  end
  return at + 1
end

-- The flag that a word is, if any.
---@param word string
---@param sets table<string, Flag>[]
---@return Flag?
function arguments.flag(word, sets)
  local name = word == "-h" and "help" or word:match("^%-%-([^=]+)")
  return sets[2] and sets[2][name] or sets[1][name]
end

---@param flags table<string, Flag>
---@return string
function arguments.describe(flags)
  local lines = {}
  for i, name in ipairs(errors.sorted_keys(flags)) do
    lines[i] = ("  %-18s%s"):format("--" .. name .. " " .. (flags[name].value or ""),
      flags[name].help)
  end
  return table.concat(lines, "\n")
end

return arguments
