-- Drives the rounds of templates/include/worklist.cuh.
local array = require("voxkiln.values.array")
local core = require("voxkiln.core")
local launch = require("voxkiln.kit.launch")

local COUNTERS = 6 -- words before the flags and the two lists
local BLOCKS_PER_PROCESSOR = 8

-- A round with nothing to do costs about a quarter of a look at the counter. Most work ends within
-- the first batch, and a long corridor gets ever longer ones.
local FIRST_BATCH, LONGEST_BATCH = 12, 384

-- Launches `k` with (rounds, round, ...) until no tile is left awake.
---@param k Kernel
---@param tiles integer
---@param ... any
return function(k, tiles, ...)
  local rounds <close> = array.zeros("u32", COUNTERS + 3 * tiles)
  local blocks = math.min(tiles, BLOCKS_PER_PROCESSOR * core.device().processors)
  local shape = { grid = blocks, block = launch.THREADS }
  local round, batch = 0, FIRST_BATCH
  repeat
    for _ = 1, batch do
      k:launch(shape, rounds, round, ...)
      round = round + 1
    end
    local awake = math.floor(core.array_get(rounds, round % 3))
    shape.grid = math.min(blocks, 4 * awake + 16) -- idle blocks slow a round that has few tiles
    batch = math.min(2 * batch, LONGEST_BATCH)
  until awake == 0
end
