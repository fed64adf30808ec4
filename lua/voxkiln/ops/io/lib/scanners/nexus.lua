-- What an NXtomo entry says of how its detector and its sample were placed.
local formats = require("voxkiln.io.formats")
local hdf5 = require("voxkiln.io.formats.hdf5.datasets")

local nexus = {}

local DETECTOR = "/instrument/detector/"

-- The image's axes that half a turn of the detector about x, y or z reverses. The ESRF's older
-- files, which name no coordinate system, have the beam along x and z up.
local MCSTAS, ESRF = { "y", "x", "xy" }, { "xy", "y", "x" }

---@param path string
---@param name string
---@return number
local function first_number(path, name)
  return (hdf5.numbers(path, name) or {})[1] or 0
end

-- The names of its pixel sizes, with * for x or y. With optics, the detector's own is too large.
---@param path string
---@param entry string
---@return string
function nexus.pixel_names(path, entry)
  for _, name in ipairs({ "/sample/*_pixel_size", DETECTOR .. "*_magnified_pixel_size" }) do
    if first_number(path, entry .. name:gsub("%*", "x")) > 0 then
      return entry .. name
    end
  end
  return entry .. DETECTOR .. "*_pixel_size"
end

-- The axes that a transformation reverses, or nil if it does something else.
---@param path string
---@param name string
---@param system string[]
---@return string?
local function reversed_by(path, name, system)
  local kind, amount = hdf5.text(path, name, "transformation_type"), first_number(path, name)
  if amount == 0 or (kind ~= "rotation" and kind ~= "translation") then
    return ""
  end
  local axis = hdf5.numbers(path, name, "vector", 3) or { 0, 0, 0 }
  local is_radians = (hdf5.text(path, name, "units") or ""):find("^rad")
  local is_half_turn = math.abs((is_radians and math.deg(amount) or amount) % 360 - 180) < 1e-3
  for k = 1, 3 do
    if math.abs(axis[k]) == 1 and kind == "rotation" and is_half_turn then
      return system[k]
    elseif math.abs(axis[k]) == 1 and kind == "translation" and system[k] == "xy" then
      return "" -- along a parallel beam
    end
  end
end

-- The axes along which the images are stored backward.
---@param path string
---@param entry string
---@return string[]
function nexus.flips(path, entry)
  local group, reversed = entry .. DETECTOR .. "transformations", ""
  local system = hdf5.text(path, entry .. "/.", "NeXus_Coordinate_System") == "McStas" and MCSTAS
  local is_listed, steps = pcall(hdf5.module().items, path, group)
  for _, step in ipairs(is_listed and steps or {}) do
    local name = group .. "/" .. step.name
    local axes = reversed_by(path, name, system or ESRF)
    if not axes then
      formats.warn(path, "moves its detector by %s, which is not applied", name)
    end
    reversed = reversed .. (axes or "")
  end
  local flips = {}
  for _, axis in ipairs({ "x", "y" }) do
    local is_turned = select(2, reversed:gsub(axis, "")) % 2 == 1
    if is_turned or first_number(path, entry .. DETECTOR .. axis .. "_flipped") ~= 0 then
      flips[#flips + 1] = axis
    end
  end
  return flips
end

-- The least and the most that a list has for the images that `is_wanted` marks.
---@param values number[]?
---@param is_wanted boolean[]
---@return number
---@return number
local function range(values, is_wanted)
  local least, most = math.huge, -math.huge
  for i, value in ipairs(values or {}) do
    if is_wanted[i] then
      least, most = math.min(least, value), math.max(most, value)
    end
  end
  return least, most
end

-- A helical or a shifted scan would be reconstructed as a plain one, and be blurred.
---@param path string
---@param entry string
---@param is_projection boolean[] for each image
---@param pixel number? in metres
function nexus.check_translations(path, entry, is_projection, pixel)
  for axis in ("xyz"):gmatch(".") do
    local name = ("%s/sample/%s_translation"):format(entry, axis)
    local least, most = range(hdf5.numbers(path, name, nil, #is_projection), is_projection)
    local metres = most > least and hdf5.metres(path, name)
    if most > least and not (metres and pixel and (most - least) * metres < pixel / 2) then
      formats.warn(path, "moves its sample during the scan, by %s, which is not applied", name)
    end
  end
end

---@param path string
---@param entry string
---@param is_lit boolean[] for each image, whether it is a projection or a flat
function nexus.check_exposures(path, entry, is_lit)
  local times = hdf5.numbers(path, entry .. DETECTOR .. "count_time", nil, #is_lit)
  local least, most = range(times, is_lit)
  if least > 0 and most > 1.01 * least then
    formats.warn(path, "has exposures (count_time) from %g to %g, which are not evened out",
      least, most)
  end
end

return nexus
