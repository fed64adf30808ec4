-- Finds the variants that an operation needs, by running it on a small volume.
local core = require("voxkiln.core")
local kernel = require("voxkiln.kit.kernel")
local kit = require("voxkiln.kit")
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
    data[#data + 1] = math.max(math.floor(100 * math.sin(x / 2) * math.sin(y / 3) * math.sin(z / 4)),
      0)
  end
  return vox.volume({ size = { 24, 24, 24 }, data = data })
end

-- The arguments with which its example first calls it, or else a sample. They end in the options.
---@param declaration Declaration
---@return table
local function example_arguments(declaration)
  local run, found = declaration.run, nil
  function declaration.run(...)
    found = found or table.pack(...)
    return run(...)
  end

  local quiet = setmetatable({ vox = vox, print = type }, { __index = _G })
  -- An example may write files, which must not land among the user's.
  local has_files = (declaration.example or ""):find("write") or declaration.family == "io"
  local ok, problem = pcall(assert(load(not has_files and declaration.example or "", "=example", "t",
    quiet)))
  declaration.run = run
  assert(ok, problem)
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
  local booleans = { ["true"] = true, ["false"] = false }
  if booleans[text] ~= nil then
    return booleans[text]
  end
  local numbers = {}
  for item in (text:match("^[{%[(](.*)[}%])]$") or ""):gmatch("[^,]+") do
    numbers[#numbers + 1] = tonumber(item)
  end
  return tonumber(text) or numbers[1] and numbers or text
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
    given[1] = given[1]:astype({ dtype = choice.T })
  end
  declaration.call(table.unpack(given, 1, arguments.n))
end

-- Adds the launch-time variants for each combination of `values`: T is the type of the first input,
-- and the others are options. Of the usual types, those that it refuses are passed over.
---@param plans Plan[]
---@param declaration Declaration
---@param values table<string, string[]>
function operations.add(plans, declaration, values)
  local needed, is_usual = {}, not values.T
  kernel.record(nil)
  local arguments = example_arguments(declaration)
  kernel.record(function(state)
    needed[#needed + 1] = state
  end)
  local lists, failure, has_run = { T = USUAL_TYPES }, nil, false
  for name, list in pairs(values) do
    lists[name] = list
  end
  for choice in variants.combinations(lists) do
    local ok, problem = pcall(call, declaration, arguments, choice)
    has_run, failure = has_run or ok, failure or problem
  end
  kernel.on_open = nil
  if failure and not (is_usual and has_run) then
    error(failure, 0)
  elseif #needed == 0 then
    core.note(declaration.name .. " launches no kernel, so there is nothing to compile")
  end
  for _, state in ipairs(needed) do
    variants.add_recorded(plans, state, true)
  end
end

return operations
