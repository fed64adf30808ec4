-- Nikon's .xtekct. z runs down the images.
local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local ini = require("lib.scanners.ini")
local lengths = require("voxkiln.io.lengths")
local nikon_angles = require("lib.scanners.nikon_angles")
local paths = require("voxkiln.base.paths")
local vector = require("voxkiln.base.vector")
local vox = require("voxkiln")

local KEYS = { "Projections", "DetectorPixelsX", "DetectorPixelsY" }

-- Turns a vector from one axis toward another.
---@param v Vector
---@param from integer
---@param to integer
---@param radians number
---@return Vector
local function turned(v, from, to, radians)
  local result, cosine, sine = vector.copy(v), math.cos(radians), math.sin(radians)
  result[from], result[to] = v[from] * cosine - v[to] * sine, v[from] * sine + v[to] * cosine
  return result
end

-- How far the axis lies toward higher columns, and how it leans that way down the images. Older
-- files say where its shadow meets the detector's top and bottom.
---@param settings Ini
---@param magnification number
---@param height number of the detector
---@return number offset
---@return number roll
local function find_axis(settings, magnification, height)
  local top = ini.number(settings, "CentreOfRotationTop", 0)
  local bottom = ini.number(settings, "CentreOfRotationBottom", 0)
  return ini.number(settings, "ObjectOffsetX", (top + bottom) / 2 / magnification),
    math.rad(ini.number(settings, "ObjectRoll", math.deg(math.atan(bottom - top, height))))
end

-- The source, the detector's centre and its two steps, with the axis as z.
---@param settings Ini
---@param rows integer
---@return Vector[]
local function first_view(settings, rows)
  local near, far = ini.distances(settings, "SrcToObject", "SrcToDetector")
  local du, dv =
    ini.positive(settings, "DetectorPixelSizeX"), ini.positive(settings, "DetectorPixelSizeY")
  local offset, roll = find_axis(settings, far / near, rows * dv)
  local tilt = math.rad(ini.number(settings, "ObjectTilt", 0))
  local view = { { -offset, -near, 0 }, { -offset, far - near, 0 }, { du, 0, 0 }, { 0, 0, dv } }
  for i, v in ipairs(view) do
    view[i] = turned(turned(vector.copy(v), 3, 2, tilt), 1, 3, roll)
  end
  return view
end

-- The polynomial by which the scanner's own reconstruction corrects beam hardening, if it does.
---@param settings Ini
---@return number[]?
local function find_hardening(settings)
  local scale, coefficients = ini.number(settings, "Scale", 1), {}
  for power = 1, 4 do
    coefficients[power] = scale * ini.number(settings, "CoefX" .. power, power == 1 and 1 or 0)
  end
  while coefficients[#coefficients] == 0 do
    coefficients[#coefficients] = nil
  end
  if #coefficients > 1 or (coefficients[1] or 1) ~= 1 then
    formats.note(settings.path, "corrects beam hardening by the coefficients %s, which are the "
      .. "scan's `hardening`; linearize and reconstruct_scan apply them",
      lengths.join(coefficients, ", "))
    return coefficients
  end
end

---@param settings Ini
local function check_unapplied(settings)
  if
    ini.number(settings, "DetectorOffsetX", 0) ~= 0
    or ini.number(settings, "DetectorOffsetY", 0) ~= 0
  then
    local problem = "the DetectorOffset of %s is not applied; find_center finds that in X"
    core.warn(problem:format(settings.path))
  end
  ini.check_unapplied(settings, { "Scattering", "CoefX0" })
end

---@param path string
---@return ScanPlan
return function(path)
  local settings, folder = ini.read(path), paths.folder(path)
  local inner = paths.join(folder, ((ini.text(settings, "InputFolderName") or ""):gsub("\\", "/")))
  local prefix = (ini.text(settings, "Name") or "") .. (ini.text(settings, "InputSeparator") or "_")
  local h =
    ini.projections(settings, core.file_info(inner) == "folder" and inner or folder, prefix, KEYS)
  check_unapplied(settings)
  local unit, factors = lengths.common_unit(path, { ini.text(settings, "Units") or "mm" })
  local view, angles, vectors = first_view(settings, h.size[2]), nikon_angles(settings, h.size[3]),
    {
    }
  for i = 1, h.size[3] do
    vectors[i] = {}
    for _, v in ipairs(view) do
      local placed = turned(vector.scale(v, factors[1]), 1, 2, math.rad(angles[i]))
      table.move(placed, 1, 3, #vectors[i] + 1, vectors[i])
    end
  end
  return {
    scanner = "Nikon",
    projections = h,
    flat = ini.positive(settings, "WhiteLevel"),
    angles = angles,
    hardening = find_hardening(settings),
    geometry = formats.make(path, vox.geometry,
      { detector = { h.size[1], h.size[2] }, vectors = vectors, unit = unit }),
  }
end
