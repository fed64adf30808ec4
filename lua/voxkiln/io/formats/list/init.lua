-- A list in a text file, such as the angles of a scan or a tilt series.
local formats = require("voxkiln.io.formats")

---@param path string
---@param o {unit: string?}
---@return any[]
local function read(path, o)
  if o.unit then
    formats.fail(path, "unit= does not apply to a list")
  end
  local rows = require("voxkiln.io.formats.list.rows")
  local items, problem = rows.parse(require("voxkiln.io.text").read(path, rows.LONGEST))
  return items and #items > 0 and items or formats.fail(path, "%s", problem or "it is empty")
end

---@type Format
return { name = "list", extensions = { "txt", "tlt", "rawtlt" }, read = read }
