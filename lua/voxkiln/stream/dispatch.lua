-- How an operation runs when one of its volumes is streamed: as its declaration says, or else on
-- the whole volumes if there is room for them.
local boxes = require("voxkiln.kit.boxes")
local core = require("voxkiln.core")
local halo = require("voxkiln.stream.halo")
local kit = require("voxkiln.kit")
local memory = require("voxkiln.kit.memory")
local passes = require("voxkiln.kit.passes")
local ranks = require("voxkiln.stream.ranks")
local settings = require("voxkiln.base.settings")
local types = require("voxkiln.declare.types")
local volume = require("voxkiln.values.volume")
local class = kit.class

local check_reach = types.checker({ type = "integers", range = { 0 } }, "its halo")
local check_memory = types.checker({ type = "finite", range = { 0 } }, "its memory")

---@param declaration Declaration
---@param arguments table
---@return number bytes a voxel
local function memory_of(declaration, arguments)
  local bytes = declaration.memory or memory.USUAL
  if type(bytes) == "function" then
    return check_memory(bytes(table.unpack(arguments, 1, arguments.n)))
  end
  return bytes
end

-- Replaces each option that is declared `whole` by a volume of its own, in memory.
---@param declaration Declaration
---@param o table
---@return table<Volume, boolean>
local function load_whole(declaration, o)
  local loaded = {}
  for name, value in pairs(o) do
    if class.of(value) == "volume" and (declaration.options[name] or {}).whole then
      o[name] = value.streamed and boxes.load(value) or volume.share(value)
      loaded[o[name]] = true
    end
  end
  return loaded
end

-- The volumes among the arguments, and in tables of named ones such as the options.
---@param arguments table
---@param seen table<Volume, boolean> those to leave out
---@return Volume[]
local function volumes_in(arguments, seen)
  local found = {}
  local function add(value)
    if class.of(value) == "volume" and not seen[value] then
      found[#found + 1], seen[value] = value, true
    end
  end
  for i = 1, arguments.n do
    local argument = arguments[i]
    add(argument)
    for _, value in pairs(class.of(argument) == "table" and #argument == 0 and argument or {}) do
      add(value)
    end
  end
  return found
end

-- Calls `run` with the arguments, in which each of `volumes` is replaced by its stand-in.
---@param run function
---@param arguments table
---@param volumes Volume[]
---@param stand_ins Volume[]
---@return any ...
local function run_with(run, arguments, volumes, stand_ins)
  local replacement, replaced = {}, {}
  for i, v in ipairs(volumes) do
    replacement[v] = stand_ins[i]
  end
  for i = 1, arguments.n do
    local argument = arguments[i]
    replaced[i] = argument ~= nil and replacement[argument] or argument
    if class.of(argument) == "table" and #argument == 0 then
      replaced[i] = {}
      for name, value in pairs(argument) do
        replaced[i][name] = replacement[value] or value
      end
    end
  end
  return run(table.unpack(replaced, 1, arguments.n))
end

---@param declaration Declaration
---@param arguments table
---@return integer[] reach
---@return boolean? wraps
local function halo_of(declaration, arguments)
  local reach, wraps = declaration.halo, nil
  if type(reach) == "function" then
    reach, wraps = reach(arguments[arguments.n])
  end
  return check_reach(reach), wraps
end

-- Runs an operation that declares a halo on volumes in memory. Under --check a user's halo is tried
-- too, along the two axes across which streaming cuts.
---@param declaration Declaration
---@param arguments table
---@param volumes Volume[]
---@param stand_ins Volume[]
---@return any ...
local function run_bounded(declaration, arguments, volumes, stand_ins)
  local function run(...)
    return run_with(declaration.run, arguments, volumes, { ... })
  end
  if not settings.checks or declaration.family ~= "yours" or not stand_ins[1] then
    return run(table.unpack(stand_ins))
  end
  local trials, reach, wraps = {}, halo_of(declaration, arguments)
  for i, axis in ipairs({ 3, 2 }) do
    trials[i] = {
      axis = axis,
      halo = { reach[axis], reach[axis] },
      first = 0,
      count = stand_ins[1].size[axis],
      wraps = wraps,
      inputs = stand_ins,
      run = function(_, _, _, ...)
        return run(...)
      end,
    }
  end
  return table.unpack(passes.check_halo(function()
    return run(table.unpack(stand_ins))
  end, trials))
end

---@param declaration Declaration
---@param arguments table
---@param volumes Volume[]
---@return any ...
local function run_in_slabs(declaration, arguments, volumes)
  local reach, wraps = halo_of(declaration, arguments)
  for _, v in ipairs(volumes) do
    kit.grid.check_same(volumes[1].grid, v.grid, "its volumes, which are cut into the same slabs,")
  end
  return halo.run({
    label = declaration.name,
    inputs = volumes,
    reach = reach,
    wraps = wraps,
    memory = memory_of(declaration, arguments),
    run = function(...)
      return run_bounded(declaration, arguments, volumes, { ... })
    end,
  })
end

---@param declaration Declaration
---@param arguments table
---@param volumes Volume[]
---@return any ...
local function run_whole(declaration, arguments, volumes)
  local streamed, loaded, voxels, bytes = {}, {}, 0, 0.0
  for _, v in ipairs(volumes) do
    streamed[#streamed + 1] = volume.store(v) and v or nil
    voxels = math.max(voxels, v.voxels)
    bytes = bytes + (v.streamed and volume.plane_bytes(v) * v.size.z or 0)
  end
  bytes = bytes + voxels * memory_of(declaration, arguments)
  local unless = declaration.family == "yours" and " unless it declares halo= or stream=" or ""
  memory.need(bytes, ("cannot stream%s, and on the whole volume it"):format(unless))
  local note = "%s cannot stream, so it loads the whole volume; that takes about %s"
  core.note(note:format(declaration.name, core.format_size(bytes)))
  for i, v in ipairs(streamed) do
    loaded[i] = boxes.load(v)
  end
  return run_with(declaration.run, arguments, streamed, loaded)
end

---@param declaration Declaration
---@param arguments table
---@return table<string, any>
local function by_name(declaration, arguments)
  local named = {}
  for i, input in ipairs(declaration.inputs) do
    named[input.name] = arguments[i]
  end
  for name, value in pairs(arguments[arguments.n]) do
    named[name] = value
  end
  return named
end

-- `arguments` have been checked, and end in the options. `like` is that option as it was given.
---@param declaration Declaration
---@param arguments table
---@param like any
---@return any ...
return function(declaration, arguments, like)
  local o = arguments[arguments.n]
  local volumes = volumes_in(arguments, load_whole(declaration, o))
  local has_streamed = false
  for _, v in ipairs(volumes) do
    has_streamed = has_streamed or v.streamed
  end
  if declaration.options.stream and o.stream == nil then
    -- read refuses even false for a mesh
    o.stream = has_streamed or class.of(like) == "volume" and like.streamed or nil
  elseif declaration.options.stream and has_streamed and not o.stream then
    kit.fail("a streamed volume gives a streamed result; load() that, or leave out stream=false")
  end
  local streams = has_streamed or (declaration.options.stream and o.stream)
  local is_shared = streams or (class.of(arguments[1]) == "mesh" and arguments[1].streamed)
  local _ <close> = is_shared and ranks.expect_alike(by_name(declaration, arguments))
  if settings.checks and declaration.halo and not streams then
    return run_bounded(declaration, arguments, volumes, volumes)
  elseif not streams or declaration.stream == true or not (has_streamed or declaration.stream) then
    return declaration.run(table.unpack(arguments, 1, arguments.n))
  elseif declaration.stream then
    return declaration.stream(table.unpack(arguments, 1, arguments.n))
  end
  return (declaration.halo and run_in_slabs or run_whole)(declaration, arguments, volumes)
end
