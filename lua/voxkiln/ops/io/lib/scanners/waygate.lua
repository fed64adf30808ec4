-- The .pca of Waygate's (once GE's) phoenix datos|x. z runs down the images.
local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local ini = require("lib.scanners.ini")
local paths = require("voxkiln.base.paths")
local text = require("voxkiln.io.text")
local vox = require("voxkiln")

local KEYS = { "[CT] NumberImages", "[Image] DimX", "[Image] DimY" }
local LONGEST = 64 << 20
local UNAPPLIED = {
  "[Geometry] DetectorRot", "[Geometry] Tilt", "[CT] Type", "[Multiscan] Active",
}

-- Under its headings, each line of a .pcp begins with an image's number and its angle.
---@param path string
---@return number[]
local function read_positions(path)
  local angles = {}
  for line in text.read(path, LONGEST):gmatch("[^\r\n]+") do
    local number, word = line:match("^%s*(%d+)[%s;]+([^%s;]+)")
    local angle = word and tonumber(text.with_point(word) or word)
    if number and not (angle and math.abs(angle) < math.huge) then
      formats.fail(path, "it has %q where an image and its angle should be", line:sub(1, 40))
    elseif number then
      angles[tonumber(number)] = angle -- an image that was taken again comes twice
    end
  end
  return angles
end

-- Those of the list beside the .pca, if there is one and it is whole.
---@param path string
---@param count integer
---@return number[]?
local function listed_angles(path, count)
  local list = path:sub(1, -2) .. (path:find("a$") and "p" or "P")
  if core.file_info(list) ~= "file" then
    return nil
  end
  local angles = read_positions(list)
  for i = 1, count do
    if not angles[i] then
      formats.warn(list, "has no angle for image %d, so RotationSector is used instead", i)
      return nil
    end
  end
  return table.move(angles, 1, count, 1, {})
end

-- The scanner ends with one more image, at the end of the sector. A count that is one above a round
-- number is taken to include it.
---@param settings Ini
---@param count integer
---@return number
local function even_step(settings, count)
  local sector = ini.number(settings, "[CT] RotationSector", 360)
  if count > 100 and (count % 100 == 1 or count % 180 == 1) then
    formats.warn(settings.path, "counts %d images and has no .pcp, so the last is taken to be at "
      .. "%g degrees", count, sector)
    return sector / (count - 1)
  end
  return sector / count
end

-- The central ray meets the image at cx and cy, and the axis is CalibValue columns further on.
---@param settings Ini
---@param size integer[]
---@return number[]
local function offset_of(settings, size)
  local x, y = (size[1] - 1) / 2, (size[2] - 1) / 2
  local axis = ini.number(settings, "cx", x) + ini.number(settings, "CalibValue", 0)
  return { x - axis, y - ini.number(settings, "cy", y) }
end

---@param path string
---@return ScanPlan
return function(path)
  local settings = ini.read(path)
  local near, far = ini.distances(settings, "FOD", "FDD")
  local h = ini.projections(settings, paths.folder(path), paths.name(path):sub(1, -5), KEYS)
  ini.check_unapplied(settings, UNAPPLIED)
  -- The voxel's size includes binning, which the detector's own pixel size does not.
  local width = ini.positive(settings, "VoxelSizeX")
  local height = ini.positive(settings, "VoxelSizeY", width)
  local angles = listed_angles(path, h.size[3])
  local geometry = formats.make(path, vox.cone, {
    views = h.size[3],
    angles = angles,
    step = not angles and even_step(settings, h.size[3]) or nil,
    degrees = true,
    detector = { h.size[1], h.size[2] },
    pixel = { width * far / near, height * far / near },
    offset = offset_of(settings, h.size),
    source_to_axis = near,
    source_to_detector = far,
    unit = "mm",
  })
  local flat = ini.number(settings, "FreeRay", 0)
  return {
    scanner = "Waygate",
    projections = h,
    flat = flat > 0 and flat or nil,
    geometry = geometry,
  }
end
