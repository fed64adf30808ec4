-- Scans in HDF5. Data Exchange keeps flats and darks apart, and NeXus has them among the
-- projections.
local axes = require("voxkiln.io.formats.hdf5.axes")
local core = require("voxkiln.core")
local described = require("lib.scanners.described")
local find_places = require("lib.scanners.places")
local formats = require("voxkiln.io.formats")
local grid = require("voxkiln.values.grid")
local hdf5 = require("voxkiln.io.formats.hdf5.datasets")
local lengths = require("voxkiln.io.lengths")
local nexus = require("lib.scanners.nexus")

local PROJECTION, FLAT, DARK = 0, 1, 2 -- image keys
local EXCHANGE_PIXEL = "/measurement/instrument/detector/actual_pixel_size_"
local EXCHANGE_RESOLUTIONS = {
  "/measurement/instrument/objective/resolution",
  "/measurement/instrument/detection_system/objective/resolution",
}

---@param path string
---@param name string
---@param count integer
---@return number[]
local function list_of(path, name, count)
  return hdf5.numbers(path, name, nil, count)
    or formats.fail(path, "%s must hold %d numbers, one for each image", name, count)
end

---@param path string
---@param name string
---@param count integer
---@return number[] degrees
local function read_angles(path, name, count)
  local angles, unit = list_of(path, name, count), hdf5.text(path, name, "units")
  local span = math.abs(angles[count] - angles[1])
  local is_radians = unit and unit:lower():find("^rad") ~= nil
  if not unit and span > 0 and span < 2.02 * math.pi then
    core.note(
      ("%s of %s has no units, and is so small that it is taken as radians"):format(name, path))
    is_radians = true
  end
  for i = 1, is_radians and count or 0 do
    angles[i] = math.deg(angles[i])
  end
  return angles
end

-- Its pixel and unit, as options of vox.parallel.
---@param path string
---@param places ScanPlaces
---@return table
local function stated_pixel(path, places)
  local pattern = places.entry and nexus.pixel_names(path, places.entry) or EXCHANGE_PIXEL .. "*"
  local sizes, units = {}, {}
  for i, axis in ipairs({ "x", "y" }) do
    local name = pattern:gsub("%*([^/]*)$", axis .. "%1")
    sizes[i], units[i] = (hdf5.numbers(path, name) or {})[1], hdf5.text(path, name, "units")
  end
  if not (sizes[1] and sizes[1] > 0) then
    return {}
  end
  local unit, factors = lengths.common_unit(path, units)
  return { pixel = { sizes[1] * factors[1], (sizes[2] or sizes[1]) * factors[2] }, unit = unit }
end

-- Data Exchange's attribute `axes` says whether it holds projections, theta:y:x, or sinograms,
-- y:theta:x.
---@param path string
---@param name string
---@param places ScanPlaces
---@return Header
local function open_images(path, name, places)
  local dataset = hdf5.find(path, name)
  if places.scanner == "NXtomo" then
    return hdf5.header(path, dataset, #dataset == 3 and "zyx" or nil)
  end
  local names = (hdf5.text(path, dataset.name, "axes") or "?"):gsub("theta[%w_]*", "z")
  return hdf5.header(path, dataset, axes.order(names, #dataset))
end

---@param path string
---@param g Geometry
local function check_resolution(path, g)
  for _, name in ipairs(g.unit and {} or EXCHANGE_RESOLUTIONS) do
    local size = (hdf5.numbers(path, name) or {})[1]
    if size and size > 0 then
      formats.note(path, "has a pixel size of %g in %s, which is not applied; "
        .. "pixel= sets it", size, name)
    end
  end
end

---@param path string
---@param count integer
---@return number[]
local function half_turn(path, count)
  local angles = {}
  core.note(("%s has no angles, so they are taken to run from 0 to 180 degrees"):format(path))
  for i = 1, math.min(count, 1 << 20) do
    angles[i] = 180 * (i - 1) / math.max(count - 1, 1)
  end
  return angles
end

-- The images that have one key, if any do, and their angles.
---@param h Header
---@param keys number[]
---@param key integer
---@param angles number[]
---@return Header?
---@return number[]
local function with_key(h, keys, key, angles)
  local images, own = {}, {}
  for i = 1, #keys do
    if keys[i] == key then
      images[#images + 1], own[#own + 1] = i - 1, angles[i] or 0
    end
  end
  local function queue(loader, planes) -- in runs of neighbours; read_scan has no step
    local first, last = planes.first + 1, planes.first + planes.count
    for i = first, last do
      if i == last or images[i + 1] ~= images[i] + 1 then
        h.queue(loader,
          { first = images[first], count = i - first + 1, step = 1, channel = 0, time = 0 })
        first = i + 1
      end
    end
  end
  return own[1] and { size = { h.size[1], h.size[2], #own }, dtype = h.dtype, queue = queue }, own
end

---@param path string
---@param entry string
---@param keys number[]
---@param g Geometry
local function check_nxtomo(path, entry, keys, g)
  local is_projection, is_lit = {}, {}
  for i, key in ipairs(keys) do
    is_projection[i], is_lit[i] = key == PROJECTION, key == PROJECTION or key == FLAT
  end
  nexus.check_translations(path, entry, is_projection, g.unit and g.pixel[1] * grid.metres[g.unit])
  nexus.check_exposures(path, entry, is_lit)
end

-- The ESRF marks its alignment images only in a second list.
---@param path string
---@param name string
---@param count integer
---@return number[]
local function read_keys(path, name, count)
  return hdf5.numbers(path, name .. "_control", nil, count) or list_of(path, name, count)
end

-- Leaves the plan the projections, and gives it the flats and darks that lie among them.
---@param path string
---@param found ScanPlan
---@param keys number[]
---@param angles number[]
---@return number[] angles of the projections
local function sort_by_key(path, found, keys, angles)
  local all = found.projections
  if all.swapped then
    formats.fail(path, "it has an image_key, so its images must be projections and not sinograms")
  end
  local h, own = with_key(all, keys, PROJECTION, angles)
  found.projections = h or formats.fail(path, "its image_key marks no image as a projection")
  found.flat, found.dark = with_key(all, keys, FLAT, angles), with_key(all, keys, DARK, angles)
  return own
end

---@param path string
---@param o ScanOptions
---@param choose fun(names: string[]): string
---@return ScanPlan
return function(path, o, choose)
  local places = find_places(path, o, choose)
  local all = open_images(path, places.data, places)
  all = o.sinograms and described.from_sinograms(all) or all
  local found, count = { scanner = places.scanner, projections = all }, all.size[3]
  local keys = places.keys and read_keys(path, places.keys, count)
  local angles = described.has_angles(o) and {}
    or places.angles and read_angles(path, places.angles, count)
    or half_turn(path, count)
  local scan = stated_pixel(path, places)
  scan.angles = keys and sort_by_key(path, found, keys, angles) or angles
  found.flat = places.flat and open_images(path, places.flat, places) or found.flat
  found.dark = places.dark and open_images(path, places.dark, places) or found.dark
  found.geometry = described.geometry(path, found.projections, scan, o)
  if places.entry then
    check_nxtomo(path, places.entry, keys or {}, found.geometry)
    found.flips = nexus.flips(path, places.entry)
  else
    check_resolution(path, found.geometry)
  end
  return found
end
