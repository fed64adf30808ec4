-- The logs of one Bruker scan. A tall object is scanned in parts, with the logs NAME~00.log,
-- NAME~01.log and so on. NAME.log repeats the first, and NRecon adds its own settings to that one
-- or to NAME_rec.log.
local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local ini = require("lib.scanners.ini")

local logs = {}

local PARTS, NUMBER = "Number of connected scans", "Current scan number"

-- The path without its part's number and its extension.
---@param path string
---@return string
local function stem_of(path)
  return path:match("^(.*)~%d%d%.%a+$") or path:sub(1, -5)
end

-- Other logs are about: among them that of a reconstruction, which repeats the scan's.
---@param file string
---@return boolean
function logs.is_of_scan(file)
  local is_text, settings = pcall(ini.read, file)
  return is_text
    and not file:lower():find("_rec%.log$")
    and ini.text(settings, "Object to Source (mm)") ~= nil
end

-- Whether they all belong to one scan in several parts.
---@param files string[]
---@return boolean
function logs.are_one_scan(files)
  for _, file in ipairs(files) do
    if stem_of(file) ~= stem_of(files[1]) or ini.number(ini.read(file), PARTS, 1) < 2 then
      return false
    end
  end
  return true
end

-- The settings of the part that is wanted, and how many there are. A part's own log, if the user
-- names it, is a scan by itself.
---@param path string
---@param o ScanOptions
---@return Ini
---@return integer
function logs.of_part(path, o)
  local settings = ini.read(path)
  local count = math.floor(math.min(ini.positive(settings, PARTS, 1), 100))
  if count < 2 or (path:find("~%d%d%.%a+$") and not o.is_whole) then
    return settings, 1
  elseif not o.part then
    formats.warn(path, "is a scan in %d parts, of which this is one; part= chooses another, and "
      .. "reconstruct_scan joins them", count)
    return settings, count
  elseif o.part >= count then
    formats.fail(path, "it has %d parts, so part must be from 0 to %d", count, count - 1)
  end
  local own = ("%s~%02d%s"):format(stem_of(path), o.part, path:sub(-4))
  if core.file_info(own) ~= "file" and o.part + 1 ~= ini.number(settings, NUMBER, 1) then
    formats.fail(path, "it has %d parts, but %s is missing", count, own)
  end
  return core.file_info(own) == "file" and ini.read(own) or settings, count
end

-- The columns by which NRecon moved the images to bring the axis to their middle, or 0.
---@param settings Ini
---@return number
function logs.postalignment(settings)
  local stem, key = stem_of(settings.path), "Postalignment"
  if ini.number(settings, PARTS, 1) > 1 then
    key = ("Sub-scan post alignment [%.0f]"):format(ini.number(settings, NUMBER, 1) - 1)
  end
  for _, path in ipairs({ stem .. ".log", stem .. "_rec.log", stem .. "__rec.log" }) do
    if not ini.text(settings, key) and core.file_info(path) == "file" then
      settings = ini.read(path)
    end
  end
  return ini.number(settings, key, 0)
end

return logs
