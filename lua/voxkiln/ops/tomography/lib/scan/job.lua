-- One scan on its way through reconstruct_scan, and the account that is given of it.
local kit = require("voxkiln.kit")

---@class ScanJob
---@field o table the options
---@field scan table what read_scan gave, with its images on disk
---@field geometry Geometry of the whole detector
---@field rows Span those of the detector that are used
---@field images Volume those rows of the projections, as the latest step left them
---@field is_streamed boolean
---@field found table
local Job = kit.memory.owner("images")
---@param scan table
---@param o table
---@return ScanJob
function Job.new(scan, o)
  local fields = { scan = scan, o = o, geometry = scan.geometry, found = {} }
  return setmetatable(fields, Job)
end

-- Prints what a step found or did.
---@param o table
---@param step string
---@param format string
---@param ... any
function Job.tell(o, step, format, ...)
  if not o.quiet then
    print(("%-10s %s"):format(step, format:format(...)))
  end
end

---@param step string
---@param format string
---@param ... any
function Job:say(step, format, ...)
  Job.tell(self.o, step, format, ...)
end

-- Takes a step's result, and frees what it was made from.
---@param images Volume
function Job:advance(images)
  local _ <close> = self.images
  self.images = images
end

-- The result of `attempt`, or nil and the reason if the scan does not allow it. Running out of
-- memory and Ctrl-C are still errors.
---@param attempt function
---@param ... any
---@return any
---@return any
function Job.if_allowed(attempt, ...)
  local is_done, first, second = pcall(attempt, ...)
  if is_done then
    return first, second
  elseif kit.cause(first) ~= "failed" then
    error(first, 0)
  end
  return nil, (tostring(first):gsub("^.*: ", ""):gsub(";.*", ""))
end

return Job
