-- Parallel-beam scans in HDF5: Data Exchange, which keeps flats and darks apart, and NXtomo, which
-- has them among the projections.
local axes = require("voxkiln.io.formats.hdf5.axes")
local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local grid = require("voxkiln.values.grid")
local hdf5 = require("voxkiln.io.formats.hdf5.datasets")
local lengths = require("voxkiln.io.lengths")
local nexus = require("lib.nexus")
local vox = require("voxkiln")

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

-- `pixel` is a dataset's name with * for x or y.
---@param path string
---@param h Header
---@param angles number[]
---@param pixel string
---@return Geometry
local function parallel(path, h, angles, pixel)
  local scan, sizes, units =
    { angles = angles, degrees = true, detector = { h.size[1], h.size[2] } }, {}, {}
  for i, axis in ipairs({ "x", "y" }) do
    local name = pixel:gsub("%*([^/]*)$", axis .. "%1")
    sizes[i], units[i] = (hdf5.numbers(path, name) or {})[1], hdf5.text(path, name, "units")
  end
  if sizes[1] and sizes[1] > 0 then
    local unit, factors = lengths.common_unit(path, units)
    scan.pixel, scan.unit = { sizes[1] * factors[1], (sizes[2] or sizes[1]) * factors[2] }, unit
  end
  return formats.make(path, vox.parallel, scan)
end

-- Its attribute `axes` says whether it holds projections, theta:y:x, or sinograms, y:theta:x.
---@param path string
---@param dataset Dataset?
---@return Header?
local function exchange_images(path, dataset)
  local names = dataset and hdf5.text(path, dataset.name, "axes") or "?"
  names = names:gsub("theta[%w_]*", "z")
  return dataset and hdf5.header(path, dataset, axes.order(names, #dataset))
end

---@param path string
---@param g Geometry
local function check_resolution(path, g)
  for _, name in ipairs(g.unit and {} or EXCHANGE_RESOLUTIONS) do
    local size = (hdf5.numbers(path, name) or {})[1]
    if size and size > 0 then
      formats.note(path, "has a pixel size of %g in %s, which is not applied", size, name)
    end
  end
end

---@param path string
---@param items Dataset[]
---@return ScanPlan
local function open_exchange(path, items)
  local function find(name)
    hdf5.check_links(path, items, name)
    return hdf5.module().find(path, name)
  end
  local h, angles = assert(exchange_images(path, find("/exchange/data"))), {}
  if find("/exchange/theta") then
    angles = read_angles(path, "/exchange/theta", h.size[3])
  else
    core.note(("%s has no angles, so they are taken to run from 0 to 180 degrees"):format(path))
    for i = 1, math.min(h.size[3], 1 << 20) do
      angles[i] = 180 * (i - 1) / math.max(h.size[3] - 1, 1)
    end
  end
  local geometry = parallel(path, h, angles, EXCHANGE_PIXEL .. "*")
  check_resolution(path, geometry)
  return {
    projections = h,
    flat = exchange_images(path, find("/exchange/data_white")),
    dark = exchange_images(path, find("/exchange/data_dark")),
    geometry = geometry,
  }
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
      images[#images + 1], own[#own + 1] = i - 1, angles[i]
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

---@param path string
---@param entry string
---@return ScanPlan
local function open_nxtomo(path, entry)
  local detector = entry .. "/instrument/detector/"
  local images = hdf5.find(path, detector .. "data")
  local all = hdf5.header(path, images, #images == 3 and "zyx" or nil)
  -- The ESRF marks its alignment images only in a second list.
  local control = hdf5.numbers(path, detector .. "image_key_control", nil, all.size[3])
  local keys = control or list_of(path, detector .. "image_key", all.size[3])
  local angles = read_angles(path, entry .. "/sample/rotation_angle", all.size[3])
  local h, own = with_key(all, keys, PROJECTION, angles)
  if not h then
    formats.fail(path, "its image_key marks no image as a projection")
  end
  local geometry = parallel(path, all, own, nexus.pixel_names(path, entry))
  check_nxtomo(path, entry, keys, geometry)
  return {
    projections = assert(h),
    flat = with_key(all, keys, FLAT, angles),
    dark = with_key(all, keys, DARK, angles),
    geometry = geometry,
    flips = nexus.flips(path, entry),
  }
end

-- The groups whose definition is NXtomo. One with several names counts once.
---@param path string
---@param items Dataset[]
---@return string[]
local function nxtomo_entries(path, items)
  local entries, identities, seen = {}, {}, {}
  for _, item in ipairs(items) do
    local entry = item.name:match("^(.*)/definition$")
    identities[item.name] = item.identity
    local identity = identities[entry] or "the root"
    if entry and not seen[identity] and hdf5.text(path, item.name) == "NXtomo" then
      entries[#entries + 1], seen[identity] = entry, true
    end
  end
  return entries
end

---@param items Dataset[]
---@return string
local function lost_hint(items)
  for _, item in ipairs(items) do
    if item.lost_file then
      return (", without %s, to which it links but which is missing"):format(item.lost_file)
    end
  end
  return ""
end

---@param path string
---@param choose fun(names: string[]): string
---@return ScanPlan
return function(path, choose)
  local items = hdf5.items(path)
  local entries = nxtomo_entries(path, items)
  if #entries == 0 then
    items = hdf5.items(path, true)
    if hdf5.module().find(path, "/exchange/data") then
      return open_exchange(path, items)
    end
    entries = nxtomo_entries(path, items)
  end
  if #entries == 0 then
    local problem =
    "it is neither Data Exchange nor NXtomo%s; vox.read takes its datasets one by one"
    formats.fail(path, problem, lost_hint(items))
  end
  return open_nxtomo(path, choose(entries))
end
