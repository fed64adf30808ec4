-- DICOM, which is only read. Its files often have no extension.
local core = require("voxkiln.core")

local PREAMBLE, MAGIC = 128, "DICM"

---@param path string
---@return boolean
local function recognises(path)
  local file <close> = core.file_info(path) == "file" and io.open(path, "rb") or nil
  return file ~= nil and (file:read(PREAMBLE + #MAGIC) or ""):sub(PREAMBLE + 1) == MAGIC
end

---@param label string
---@param files string[]
---@param o table
---@return Header
local function open_all(label, files, o)
  return require("voxkiln.io.formats.dicom.series")(label, files, o)
end

---@type Format
return {
  name = "DICOM",
  extensions = { "dcm", "dicom", "ima" },
  recognises = recognises,
  open_all = open_all,
  open = function(path, o)
    return open_all(path, { path }, o)
  end,
}
