-- The files of Zeiss's Xradia microscopes: a volume, the projections of a scan, or one image.

---@param path string
---@return Header
local function open(path)
  local document = require("voxkiln.io.formats.zeiss.document").open(path)
  local h, pixel = document:images(), document:pixel()
  if pixel then
    local is_volume = path:lower():find("%.txm$")
    h.spacing, h.unit = { pixel, pixel, is_volume and pixel or nil }, "um"
  end
  return h
end

---@type Format
return { name = "Zeiss", extensions = { "txm", "txrm", "xrm" }, yields = true, open = open }
