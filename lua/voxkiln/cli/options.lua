-- The options of vox.read and write as words of a command, such as step=2 or size=64,64,32.
local arguments = require("voxkiln.cli.arguments")
local formats = require("voxkiln.io.formats")

local options = {}

local TRUTHS = { ["true"] = true, ["false"] = false }

---@param text string
---@return any
local function value_of(text)
  local numbers = {}
  for word in (text .. ","):gmatch("([^,]*),") do
    numbers[#numbers + 1] = tonumber(word)
    if not tonumber(word) then
      return TRUTHS[text] == nil and text or TRUTHS[text]
    end
  end
  return #numbers == 1 and numbers[1] or numbers
end

-- Those after the first `count` words, which must be there.
---@param words string[]
---@param count integer
---@param usage string
---@return table<string, any>
function options.parse(words, count, usage)
  if #words < count then
    arguments.misuse("write it as: voxkiln %s", usage)
  end
  local parsed = {}
  for i = count + 1, #words do
    local name, text = words[i]:match("^([%a_]+)=(.+)$")
    if not name then
      arguments.misuse("expected NAME=VALUE, not '%s'; quote a pattern of slices", words[i])
    end
    parsed[name] = name == "dataset" and text or value_of(text)
  end
  return parsed
end

-- Takes from `given` those that are for writing `path`. One that reading takes too stays for that.
---@param given table<string, any>
---@param input string
---@param output string
---@return table<string, any>
function options.take_for_writing(given, input, output)
  local from, taken = formats.of(input), {}
  for name in pairs(formats.declare_options({}, "write_options")) do
    local to = formats.of(output)
    local is_read = from and from.read_options and from.read_options[name]
    if not is_read or (to and to.write_options and to.write_options[name]) then
      taken[name] = given[name]
    end
    given[name] = is_read and given[name] or nil
  end
  return taken
end

return options
