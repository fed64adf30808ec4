-- --profile: the time of each kernel. It waits for the device around each, so the
-- run as a whole is slower.
local core = require("voxkiln.core")
local errors = require("voxkiln.errors")
local kernel = require("voxkiln.kernel")

local profile = {}

---@class ProfileRow
---@field name string
---@field calls integer
---@field seconds number

---@type table<string, ProfileRow>
local rows = {}

function profile.start()
  function core.Kernel.methods.launch(k, ...)
    core.sync()
    local started = core.seconds()
    core.kernel_launch(k, ...)
    core.sync()
    local seconds = core.seconds() - started
    local origin = kernel.state(k).origin
    local name = ("%s: %s"):format(origin.builtin or origin.file or "source", k.entry)
    local row = rows[name] or { name = name, calls = 0, seconds = 0 }
    rows[name], row.calls, row.seconds = row, row.calls + 1, row.seconds + seconds
  end
end

-- Prints the kernels launched since the last report, the costliest first.
function profile.report()
  local names = errors.sorted_keys(rows)
  table.sort(names, function(a, b)
    return rows[a].seconds > rows[b].seconds
  end)
  io.stderr:write(("%10s %9s %10s  %s\n"):format("ms", "launches", "ms each", "kernel"))
  for _, name in ipairs(names) do
    local ms, calls = 1e3 * rows[name].seconds, rows[name].calls
    io.stderr:write(("%10.3f %9d %10.3f  %s\n"):format(ms, calls, ms / calls, name))
  end
  local stats = core.stats()
  local peak = core.format_size(stats.peak_bytes)
  io.stderr:write(
    ("%d compiled, %d from the cache, peak memory %s\n"):format(
      stats.compiles,
      stats.cache_hits,
      peak
    )
  )
  rows = {}
end

return profile
