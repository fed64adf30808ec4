-- Finds the variants that an operation needs, by running it on a small volume.
local core = require("voxkiln.core")
local kernel = require("voxkiln.kit.kernel")
local kit = require("voxkiln.kit")
local literal = require("voxkiln.front.cli.literal")
local registry = require("voxkiln.declare.registry")
local variants = require("voxkiln.front.precompile.variants")
local vox = require("voxkiln")

local operations = {}

local USUAL_TYPES = { "u8", "u16", "f32" }

-- Blobs on a background of zeros, for an operation that has no example.
---@return Volume
local function sample()
  local data = {}
  for i = 0, 24 ^ 3 - 1 do
    local x, y, z = i % 24, i // 24 % 24, i // 24 // 24
    local wave = math.sin(x / 2) * math.sin(y / 3) * math.sin(z / 4)
    data[#data + 1] = math.max(math.floor(100 * wave), 0)
  end
  return vox.volume({ size = { 24, 24, 24 }, data = data })
end

-- Runs the example until it calls the operation, or until it would write among the user's files.
---@param declaration Declaration
---@return table? arguments
local function first_call(declaration)
  local write, found = assert(registry.find("write")), nil
  local run, run_write = declaration.run, write.run
  write.run = error
  function declaration.run(...)
    found = table.pack(...)
    error("that is far enough")
  end

  local quiet = setmetatable({ vox = vox, print = type }, { __index = _G })
  pcall(load(declaration.example or "", "=example", "t", quiet) or type)
  declaration.run, write.run = run, run_write
  return found
end

-- The arguments of its example, or else a sample. They end in the options.
---@param declaration Declaration
---@return table
local function example_arguments(declaration)
  local found = first_call(declaration)
  if found then
    return found
  end
  local made = { n = #declaration.inputs + 1, [#declaration.inputs + 1] = {} }
  for i, input in ipairs(declaration.inputs) do
    made[i] = (input.type:find("volume") or input.type == "aligned") and sample() or nil
  end
  return made
end

---@param text string
---@return any
local function option_value(text)
  local list = text:match("^[{%[(](.*)[}%])]$")
  return list and literal.items(list) or literal.word(text)
end

---@param declaration Declaration
---@param arguments table
---@param choice table<string, string>
local function call(declaration, arguments, choice)
  local given, o = table.move(arguments, 1, arguments.n, 1, {}), {}
  for name, value in pairs(arguments[arguments.n]) do
    o[name] = value
  end
  for name, text in pairs(choice) do
    if name ~= "T" then
      o[name] = option_value(text)
    end
  end
  given[arguments.n] = o
  if kit.class.of(given[1]) == "volume" then
    local note = kernel.on_open
    kernel.on_open = nil -- the operation itself does not need the conversion
    local ok, converted = pcall(vox.astype, given[1], { dtype = choice.T })
    kernel.on_open, given[1] = note, ok and converted or error(converted, 0)
  end
  declaration.call(table.unpack(given, 1, arguments.n))
end

-- Of the usual types, those that it refuses are passed over.
---@param declaration Declaration
---@param arguments table
---@param values table<string, string[]>
local function call_each(declaration, arguments, values)
  local lists, failure, has_run = { T = USUAL_TYPES }, nil, false
  for name, list in pairs(values) do
    lists[name] = list
  end
  for _, choice in ipairs(variants.combinations(lists)) do
    local ok, problem = pcall(call, declaration, arguments, choice)
    has_run, failure = has_run or ok, failure or problem
  end
  if failure and (values.T or not has_run) then
    error(failure, 0)
  end
end

---@param declaration Declaration
---@param values table<string, string[]>
---@return boolean
function operations.takes(declaration, values)
  for name in pairs(values) do
    if name ~= "T" and not declaration.options[name] then
      return false
    end
  end
  return true
end

-- Adds the launch-time variants for each combination of `values`: T is the type of the first input,
-- and the others are options.
---@param plans Plan[]
---@param declaration Declaration
---@param values table<string, string[]>
---@param targets string[]
function operations.add(plans, declaration, values, targets)
  if declaration.family == "io" or declaration.script_only then
    kit.fail("%s has no kernels of its own to compile", declaration.name)
  end
  kernel.on_compile = nil -- this machine's kernels are only a means here
  local arguments, needed, is_done = example_arguments(declaration), {}, {}
  for _, target in ipairs(targets) do
    local is_for_cpu = target == "cpu"
    if not is_done[is_for_cpu] then
      is_done[is_for_cpu] = true
      kernel.record(function(state)
        needed[#needed + 1] = state
      end, is_for_cpu)
      call_each(declaration, arguments, values)
    end
  end
  kernel.on_open = nil
  if #needed == 0 then
    core.note(declaration.name .. " launches no kernel, so there is nothing to compile")
  end
  for _, state in ipairs(needed) do
    variants.add_recorded(plans, state, true)
  end
end

return operations
