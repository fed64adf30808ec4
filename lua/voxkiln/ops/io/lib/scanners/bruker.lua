-- The .log of a Bruker SkyScan. z runs down the images.
local bruker_logs = require("lib.scanners.bruker_logs")
local formats = require("voxkiln.io.formats")
local ini = require("lib.scanners.ini")
local paths = require("voxkiln.base.paths")
local vox = require("voxkiln")

local KEYS = { "Number of Files", "Number of Columns", "Number of Rows" }

---@param settings Ini
local function check_path(settings)
  local trajectory = ini.text(settings, "Scanning Trajectory") or "ROUND"
  if trajectory:upper() ~= "ROUND" then
    formats.fail(settings.path, "its trajectory is %q, but only ROUND is supported",
      trajectory:sub(1, 40))
  elseif ini.number(settings, "Number of Horizontal Offset Positions", 1) > 1 then
    formats.fail(settings.path, "its camera moved sideways, which is not supported")
  end
end

-- Some scanners count the scout image, which is named PREFIX_arc.tif, among their files.
---@param folder string
---@return integer
local function count_scouts(folder)
  for _, file in ipairs(vox.files(folder)) do
    if file:lower():find("arc%.tiff?$") then
      return 1
    end
  end
  return 0
end

-- The stage's height in mm.
---@param settings Ini
---@return number
local function stage_position(settings)
  local word = (ini.text(settings, "Scanning position") or ""):match("^[-+%d.,]*")
  return tonumber((word:gsub(",", ".")))
    or formats.fail(settings.path, "it is one of several parts, but has no Scanning position")
end

---@param path string
---@param o ScanOptions
---@return ScanPlan
return function(path, o)
  local settings, parts = bruker_logs.of_part(path, o)
  local near, far = ini.distances(settings, "Object to Source (mm)", "Camera to Source (mm)")
  check_path(settings)
  local folder, prefix = paths.folder(path), ini.text(settings, "Filename Prefix") or ""
  local h = ini.projections(settings, folder, prefix, KEYS, count_scouts(folder))
  -- The size at the axis is calibrated and includes binning; the camera's own is only nominal.
  local width = ini.positive(settings, "Image Pixel Size (um)") / 1000 * far / near
  local middle = (h.size[2] - 1) / 2
  local is_clockwise = (ini.text(settings, "Rotation Direction") or ""):upper() == "CW"
  local geometry = formats.make(path, vox.cone, {
    views = h.size[3],
    step = ini.number(settings, "Rotation Step (deg)") * (is_clockwise and -1 or 1),
    degrees = true,
    detector = { h.size[1], h.size[2] },
    pixel = { width, width * ini.positive(settings, "Camera X/Y Ratio", 1) },
    offset = {
      bruker_logs.postalignment(settings),
      ini.number(settings, "Optical Axis (line)", middle) - middle, -- from the bottom
    },
    source_to_axis = near,
    source_to_detector = far,
    unit = "mm",
  })
  local brightest = 2 ^ ini.positive(settings, "Depth (bits)", 16) - 1
  return {
    scanner = "Bruker",
    parts = parts,
    position = parts > 1 and stage_position(settings) or nil,
    projections = h,
    flat = ini.positive(settings, "Reference Intensity", brightest),
    geometry = geometry,
  }
end
