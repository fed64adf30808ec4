-- A scan that is only images, in any format of volumes. The options say all the rest.
local described = require("lib.scanners.described")
local formats = require("voxkiln.io.formats")
local source = require("voxkiln.io.source")

---@param path string
---@param o ScanOptions
---@return ScanPlan
return function(path, o)
  local h = source.open(path, { series = o.series, spacing = true })
    or formats.fail(path, "it holds no images")
  if o.sinograms or (o.sinograms == nil and h.size[3] == 1) then
    h = described.from_sinograms(h)
  end
  o.series = nil
  return { scanner = "images", projections = h, geometry = described.geometry(path, h, {}, o) }
end
