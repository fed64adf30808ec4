-- Where an operation goes by the element type to tell labels from grey values, the values may say
-- otherwise. These checks only ever add a warning.
local array = require("voxkiln.values.array")
local boxes = require("voxkiln.kit.boxes")
local dtype = require("voxkiln.base.dtype")
local errors = require("voxkiln.base.errors")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")
local memory = require("voxkiln.kit.memory")
local vector = require("voxkiln.base.vector")
local volume = require("voxkiln.values.volume")

local guess = {}

local BLOCKS = 48 -- of samples
local COUNTS = { "pairs", "steps", "inner_steps", "small_steps", "slopes", "odd" }
local FEWEST_VOXELS = 512 -- in fewer, labels may differ at every step
local BOX = { 512, 512, 8 } -- the most that is read of a streamed volume

-- The result of `check`, or nil if it cannot run for want of memory or of a compiler. A run that
-- works without a check must not fail by it.
---@generic T
---@param check fun(...): T
---@param ... any
---@return T?
function guess.if_possible(check, ...)
  local ran, outcome = pcall(check, ...)
  local cause = not ran and errors.cause(outcome)
  if cause and cause ~= "out_of_memory" and cause ~= "not_compiled" then
    error(outcome, 0)
  end
  return ran and outcome or nil
end

-- The middle of a streamed volume. Close it.
---@param v Volume
---@return Volume
local function middle_of(v)
  local side = math.sqrt(memory.room() / (4 * BOX[3] * dtype.info[v.dtype].size))
  local size = vector.build(function(axis)
    return math.min(v.size[axis], BOX[axis], math.max(math.floor(side), BOX[3]))
  end)
  return boxes.read(v, vector.build(function(axis)
    return (v.size[axis] - size[axis]) // 2
  end), size)
end

-- The sums of the template's Surveys.
---@param v Volume
---@return table<string, integer>
local function survey(v)
  local part <close> = v.streamed and middle_of(v) or volume.share(v)
  local width = #COUNTS + 2
  local surveys <close> = array.zeros("u32", BLOCKS * width)
  local k = kernel.builtin("core/survey", { T = v.dtype }).survey
  k:launch({ grid = BLOCKS, block = launch.THREADS }, surveys, part, part.size)
  local bytes, all = array.read(surveys), { highest = 0, lowest = math.maxinteger }
  for block = 0, BLOCKS - 1 do
    local own = { ("I4"):rep(width):unpack(bytes, 4 * width * block + 1) }
    for i, name in ipairs(COUNTS) do
      all[name] = (all[name] or 0) + own[i]
    end
    all.highest = math.max(all.highest, own[width - 1])
    all.lowest = math.min(all.lowest, 0xffffffff - own[width])
  end
  return all
end

-- Labels are two or more whole numbers besides 0, in even patches with sharp edges. A smooth image
-- in few bits has patches too, but many levels, and each leads to the next.
---@param s table<string, integer>
---@return boolean
local function has_patches(s)
  local is_terraced = s.small_steps > 0.8 * s.inner_steps and s.highest - s.lowest >= 4
  return s.odd == 0
    and s.lowest < s.highest
    and s.pairs - s.steps > math.max(2 * s.inner_steps, 0.25 * s.pairs)
    and s.slopes < 0.1 * s.steps
    and not is_terraced
end

-- What a sample of the voxels clearly looks like, if anything. A mask is neither.
---@param v Volume
---@return ("labels"|"grey")?
function guess.looks_like(v)
  local s = guess.if_possible(survey, v)
  if not s then
    return nil
  elseif has_patches(s) then
    return "labels"
  end
  local is_uneven = s.inner_steps > 0.6 * s.pairs or s.slopes > 0.3 * s.pairs
  return is_uneven and v.voxels >= FEWEST_VOXELS and "grey" or nil
end

return guess
