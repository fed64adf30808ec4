-- Voxkiln's side of the benchmark: voxkiln run ours.lua FOLDER FAMILY ROW...
-- Inputs are files in FOLDER. For each row it leaves the result there, and prints a line of the
-- row's name, the median milliseconds, the peak bytes beyond the inputs, and the result's bytes.
local class = require("voxkiln.base.class")
local dtype = require("voxkiln.base.dtype")
local vox = require("voxkiln")

local folder, family = ...
local MOST_RUNS, ENOUGH_SECONDS = 25, 1

-- `inputs.field` is the volume in field.npy. Other files are in `inputs.folder`.
local inputs = setmetatable({ folder = folder }, {
  __index = function(loaded, name)
    loaded[name] = vox.read(("%s/%s.npy"):format(folder, name))
    return loaded[name]
  end,
})

local function free(result)
  local meta = getmetatable(result)
  if type(meta) == "table" and meta.__close then
    meta.__close(result)
  end
end

local function median_seconds(work)
  local times, total = {}, 0
  while #times < MOST_RUNS and (#times < 3 or total < ENOUGH_SECONDS) and total < 10 do
    local started = vox.clock()
    local result = work()
    times[#times + 1] = vox.clock() - started
    total = total + times[#times]
    free(result)
  end
  table.sort(times)
  return times[(#times + 1) // 2]
end

-- rows/FAMILY.lua has a function for each row. It takes the inputs and returns the work to time,
-- and perhaps a function that turns the work's result into the volume that is checked.
local rows = require("rows." .. family)
for _, name in ipairs({ select(3, ...) }) do
  local work, to_volume = rows[name](inputs)
  collectgarbage()
  local before = vox.stats({ reset_peak = true }).bytes_in_use
  local result = work() -- which also compiles
  local peak = vox.stats().peak_bytes - before
  collectgarbage()
  local kept = class.of(result) == "volume" and result.voxels * dtype.info[result.dtype].size
    or vox.stats().bytes_in_use - before
  if result then
    (to_volume and to_volume(result) or result):write(("%s/result_%s.npy"):format(folder, name))
  end
  free(result)
  print(("row\t%s\t%.6f\t%d\t%d"):format(name, 1e3 * median_seconds(work), peak, kept))
  io.stdout:flush()
end
