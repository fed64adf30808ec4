-- Under --check: finds a halo that is too small, by doing the work again in parts and comparing.
local boxes = require("voxkiln.kit.boxes")
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local errors = require("voxkiln.base.errors")
local memory = require("voxkiln.kit.memory")
local summarize = require("voxkiln.kit.statistics").summarize

local PARTS, MOST_MORE = 3, 16
-- Of the largest value. A sum's order may depend on where a slab starts.
local FLOAT_TOLERANCE = 1e-5

---@class HaloTrial
---@field axis integer
---@field halo integer[] before and after
---@field first integer of the inputs' planes that have results
---@field count integer
---@field multiple? integer at which parts start
---@field wraps? boolean
---@field inputs (Volume|false)[] in memory
---@field run fun(first: integer, count: integer, skip: integer, ...: any): ... for those planes

---@param v Volume
---@param axis integer
---@param first integer
---@param count integer
---@return Volume
local function cut(v, axis, first, count)
  local from, size = { 0, 0, 0 }, { table.unpack(v.size) }
  from[axis], size[axis] = first, count
  return boxes.read(v, from, size)
end

-- The most by which they differ, or 0 if that is rounding.
---@param a Volume
---@param b Volume
---@return number
local function difference(a, b)
  local change <close> = a - b
  local ours, theirs, between =
    summarize(a), summarize(b), summarize(change)
  local most = between.valid > 0 and math.max(between.max, -between.min) or 0
  local largest = dtype.info[a.dtype].is_float and math.max(ours.max, -ours.min) or 0
  local noise = largest < math.huge and FLOAT_TOLERANCE * largest or 0
  return ours.valid ~= theirs.valid and math.huge or most > noise and most or 0
end

---@param trial HaloTrial
---@param whole table the results
---@param length integer of the inputs
---@param part Span
---@param more integer planes, beyond the halo
---@return number
local function try_part(trial, whole, length, part, more)
  local axis, inputs, most = trial.axis, {}, 0
  local low = part.first - trial.halo[1] - more
  local high = part.first + part.count + trial.halo[2] + more
  if trial.wraps and (low < 0 or high > length) then
    return 0
  end
  low, high = math.max(low, 0), math.min(high, length)
  local _ <close> = memory.holding(inputs)
  for i, v in ipairs(trial.inputs) do
    inputs[i] = v and cut(v, axis, low, high - low)
  end
  local made = { trial.run(part.first, part.count, part.first - low, table.unpack(inputs)) }
  local _ <close> = memory.holding(made)
  for i, v in ipairs(made) do
    if class.of(v) == "volume" and class.of(whole[i]) == "volume" then
      local start = whole[i].size[axis] > trial.count and part.first or part.first - trial.first
      local a <close> = cut(whole[i], axis, start, part.count)
      local skip = v.size[axis] > part.count and part.first - low or 0
      local b <close> = cut(v, axis, skip, part.count)
      most = math.max(most, difference(a, b))
    end
  end
  return most
end

---@param trial HaloTrial
---@param whole table
---@param length integer
---@param more integer
---@return number
local function try_parts(trial, whole, length, more)
  local unit, stop, most = trial.multiple or 1, trial.first + trial.count, 0
  local step = math.max(trial.count // PARTS // unit, 1) * unit
  for first = trial.first, step < trial.count and stop - 1 or -1, step do
    local part = { first = first, count = math.min(step, stop - first) }
    most = math.max(most, try_part(trial, whole, length, part, more))
  end
  return most
end

-- The names of the kernels that `work` launches, and what it returns.
---@param work fun(): any
---@return string
---@return any
local function with_kernels(work)
  local methods, names = assert(core.Kernel.methods), {}
  local launch = methods.launch
  local _ <close> = setmetatable({}, {
    __close = function()
      methods.launch = launch
    end,
  })
  function methods.launch(k, ...)
    names[k.entry] = true
    return launch(k, ...)
  end

  local result = table.pack(work())
  return table.concat(errors.sorted_keys(names), ", "), result
end

-- Calls `work`, and fails if any of the trials gives other results. Returns them, packed.
---@param work fun(): ...
---@param trials HaloTrial[]
---@return table
return function(work, trials)
  local kernels, whole = with_kernels(work)
  for _, trial in ipairs(trials) do
    local length = 0
    for _, v in ipairs(trial.inputs) do
      length = v and v.size[trial.axis] or length
    end
    local wrong, more = try_parts(trial, whole, length, 0), 1
    while wrong > 0 and more <= MOST_MORE and try_parts(trial, whole, length, more) > 0 do
      more = more + 1
    end
    if wrong > 0 then
      local halo = math.max(table.unpack(trial.halo))
      errors.fail("its halo of %d along %s is too small for kernel %s: in slabs, the result is "
        .. "wrong by up to %s. %s", halo, ("xyz"):sub(trial.axis, trial.axis), kernels,
        core.format_number(wrong, true),
        more <= MOST_MORE and ("It needs at least %d"):format(halo + more)
        or "It reads farther, or depends on where a voxel lies")
    end
  end
  return whole
end
