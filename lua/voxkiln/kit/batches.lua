-- Runs long work in pieces, so that it shows progress and Ctrl-C finds a gap.
local core = require("voxkiln.core")

---@param label string
---@param total integer
---@param step integer
---@param run fun(first: integer, count: integer)
return function(label, total, step, run)
  local progress <close> = core.progress(label, total)
  for first = 0, total - 1, step do
    if first > 0 then
      core.sync()
      core.progress_update(progress, first)
    end
    run(first, math.min(step, total - first))
  end
end
