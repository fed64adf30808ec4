-- Reports, as one HTML file.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")

---@param value Report
---@param path string
---@param o {unit: string?}
local function write(value, path, o)
  if o.unit then
    errors.fail("unit= does not apply to a report")
  end
  local output <close> = core.output_open(path)
  getmetatable(value).emit(value, function(markup)
    core.output_write(output, markup)
  end)
  core.output_commit(output)
end

---@type Format
return { name = "HTML", extensions = { "html", "htm" }, write = { report = write } }
