-- Keeps a command's outputs from replacing what it reads, or one another.
local arguments = require("voxkiln.front.cli.arguments")
local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local ledger = require("voxkiln.base.ledger")
local paths = require("voxkiln.base.paths")
local slices = require("voxkiln.io.slices")
local values = require("voxkiln.front.cli.values")

local overwrite = {}

-- The files that writing `path` makes or may replace. Of slices, those are the ones that exist, and
-- the pattern itself.
---@param path string
---@param call Call
---@return string[]
local function files_written(path, call)
  local format = formats.of(path)
  local found = slices.existing(path)
  table.insert(found, 1, path)
  for i = 1, format and format.companion and #found or 0 do
    local usual, chosen = assert(format).companion(found[i], call.writing[path] or {})
    found[#found + 1] = usual
    found[#found + 1] = chosen ~= usual and chosen or nil
  end
  return found
end

---@param pattern string
---@param file string
---@return boolean
local function is_slice_of(pattern, file)
  return slices.is_named(ledger.identity(pattern), ledger.identity(file))
end

-- Refuses outputs that have a file in common.
---@param outputs string[]
---@param call Call
function overwrite.check_apart(outputs, call)
  local owners, patterns = {}, {}
  for _, output in ipairs(outputs) do
    patterns[#patterns + 1] = slices.namer(output) and output or nil
  end
  for i, output in ipairs(outputs) do
    for _, file in ipairs(files_written(output, call)) do
      local owner = owners[ledger.identity(file)]
      local other = owner ~= i and outputs[owner]
      for _, pattern in ipairs(patterns) do
        other = other or pattern ~= output and is_slice_of(pattern, file) and pattern
      end
      if other == output then
        arguments.misuse("%s is named for two results", output)
      elseif other then
        arguments.misuse("%s and %s would both write %s; give two results different names", other,
          output, file)
      end
      owners[ledger.identity(file)] = i
    end
  end
end

-- The input that writing `file` would replace, if any. A store goes with all that is in it.
---@param file string
---@param watch Watch
---@return string?
local function input_at(file, watch)
  local identity = ledger.identity(file)
  if watch.written[identity] then
    return nil
  end
  for read in pairs((formats.of(file) or {}).is_store and watch.read or {}) do
    if read:sub(1, #identity + 1) == identity .. "/" then
      return file
    end
  end
  return watch.read[identity]
end

-- Refuses an output that would replace a file which was read, or will be.
---@param outputs string[]
---@param call Call
function overwrite.check_inputs(outputs, call)
  for _, output in ipairs(call.may_overwrite and {} or outputs) do
    for _, file in ipairs(files_written(output, call)) do
      local input = input_at(file, call.files)
      if input then
        local problem = "writing %s would replace the input %s; use another name, or --overwrite"
        arguments.misuse(problem, output, input)
      end
    end
  end
end

---@param path string a file, a folder or a pattern
local function expect(path)
  for _, file in ipairs(core.file_info(path) == "file" and { path } or paths.matching(path)) do
    ledger.note_read(file)
  end
end

-- The inputs that are paths. The operation may read one, or write it as `write` does.
---@param call Call
---@return string[]
local function paths_taken(call)
  local found = {}
  for _, input in ipairs(call.form.inputs) do
    local path = input.type:find("path") and call.inputs[input.position]
    found[#found + 1] = type(path) == "string" and path or nil
  end
  return found
end

-- Notes the files that the command names, so that most mistakes show before any is read.
---@param call Call
function overwrite.check_before(call)
  local pending = { values.pending_table(call.inputs), values.pending_table(call.options) }
  for _, writing in pairs(call.writing) do
    table.insert(pending, values.pending_table(writing or {}))
  end
  for _, path in ipairs(values.paths(pending)) do
    expect(path)
  end
  overwrite.check_inputs(paths_taken(call), call)
  overwrite.check_inputs(call.outputs, call)
end

-- Once the inputs are read, their data files are known too.
---@param call Call
function overwrite.check_loaded(call)
  for _, path in ipairs(paths_taken(call)) do
    overwrite.check_inputs({ path }, call)
    expect(path)
  end
  for name, option in pairs(call.form.declaration.options) do
    local path = option.type:find("path") and call.options[name]
    if type(path) == "string" and core.file_info(path) == "file" then
      ledger.note_read(path)
    end
  end
  overwrite.check_inputs(call.outputs, call)
end

return overwrite
