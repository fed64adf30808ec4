-- The scripts in cli/shells hand the line to `completion --line`. The answer is the word "files",
-- or "words" and then a line for each candidate: the word, a tab and what it means.
local arguments = require("voxkiln.front.cli.arguments")
local errors = require("voxkiln.base.errors")
local paths = require("voxkiln.base.paths")

local SHELLS = { "bash", "fish", "zsh" }

-- Splits as a shell does, and expands nothing. The last word is the one being typed.
---@param line string
---@return string[]
local function split(line)
  local words, quote, is_escaped, has_begun = { "" }, nil, false, false
  for character in line:gmatch(".") do
    local is_space = not (quote or is_escaped) and character:find("%s")
    if is_space then
      words[#words + 1] = has_begun and "" or nil
    elseif not is_escaped and character == "\\" and quote ~= "'" then
      is_escaped = true
    elseif not is_escaped and character == (quote or character:match("['\"]")) then
      quote = not quote and character or nil
    else
      words[#words], is_escaped = words[#words] .. character, false
    end
    has_begun = not is_space
  end
  return words
end

-- Returns the command, its words without the flags, and the flag whose value comes next.
---@param words string[]
---@return Command|false|nil # false for one that does not exist
---@return string[]
---@return Flag?
local function follow(words)
  local cli = require("voxkiln.front.cli")
  local command, own, waiting = nil, {}, nil
  for i = 2, #words do
    local is_ours = not (command and command.takes_the_rest and own[1])
    local flag = is_ours
      and not waiting
      and arguments.flag(words[i], { cli.flags, command and command.flags or nil })
    if not (flag or waiting) and command == nil then
      command = cli.find_command(words[i]) or false
    elseif not (flag or waiting) then
      own[#own + 1] = words[i]
    end
    waiting = flag and flag.value and not words[i]:find("=") and flag or nil
  end
  return command, own, waiting
end

-- A command with no `complete` offers the alternatives in its usage, as in "cache list|clear".
---@param command Command
---@param own string[]
---@param typed string
---@return Candidates?
local function of_command(command, own, typed)
  if command.complete then
    return command.complete(own, typed)
  end
  local form = command.usage[1][1]
  local alternatives = form:match("^%S+ (%l+|[%l|]+)")
  local found = (alternatives or not form:find(" ")) and {} or nil
  for word in (not own[1] and alternatives or ""):gmatch("[^|]+") do
    found[word] = ""
  end
  return found
end

---@param words string[]
---@param typed string
---@return Candidates?
local function find(words, typed)
  local candidates, cli = require("voxkiln.front.cli.candidates"), require("voxkiln.front.cli")
  local command, own, waiting = follow(words)
  local sets = { cli.flags, command and command.flags or nil }
  local flag = waiting or typed:find("=") and arguments.flag(typed, sets)
  if flag then
    local prefix = not waiting and typed:match("^[^=]*=") or nil
    return flag.choices and candidates.of_list(flag.choices, prefix)
  elseif command == false or (command and command.takes_the_rest and own[1]) then
    return nil
  elseif not typed:find("^%-") then
    return command and of_command(command, own, typed)
      or not command and candidates.of_commands(require("voxkiln.front.cli.forms").usable())
      or nil
  end
  local found = command and command.has_options and of_command(command, own, typed)
  if not found and typed:find("=") then
    return nil
  end
  found = found or {}
  for _, set in ipairs(sets) do
    for name, known in pairs(set) do
      found["--" .. name] = known.help
    end
  end
  return found
end

---@param line string
local function answer(line)
  local words = split(line)
  local typed = table.remove(words)
  local found = find(words, typed)
  print(found and "words" or "files")
  for _, word in ipairs(errors.sorted_keys(found or {})) do
    -- The shell inserts a word as it is, so one that it would take for more than text is left out.
    if word:sub(1, #typed) == typed and word:find("^[%w_.=+/-]+$") then
      print(word .. "\t" .. assert(found)[word]:gsub("%s+", " "):gsub("%c", ""))
    end
  end
end

---@type Command
return {
  usage = { { "completion bash|fish|zsh", "print the script that makes Tab complete" } },
  flags = { line = { value = "TEXT", help = "list what may follow TEXT, as those scripts ask" } },
  run = function(words, flags)
    if flags.line then
      require("voxkiln")
      return answer(flags.line)
    end
    local file <close> = #words == 1
      and words[1]:find("^%l+$")
      and io.open(("%s/front/cli/shells/%s"):format(paths.lua, words[1]))
    if not file then
      arguments.misuse("completion takes a shell's name; %s", errors.hint(words[1] or "", SHELLS))
    end
    io.write(assert(file):read("a"))
  end,
}
