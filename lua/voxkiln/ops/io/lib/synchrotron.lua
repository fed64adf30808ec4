-- Parallel-beam scans in HDF5: Data Exchange, which keeps flats and darks apart, and NXtomo, which
-- has them among the projections.
local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local hdf5 = require("voxkiln.io.formats.hdf5.datasets")
local lengths = require("voxkiln.io.lengths")
local vox = require("voxkiln")

local PROJECTION, FLAT, DARK = 0, 1, 2 -- image keys
local EXCHANGE_PIXEL = "/measurement/instrument/detector/actual_pixel_size_"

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

---@param path string
---@param named table<string, Dataset>
---@return ScanPlan
local function open_exchange(path, named)
  local function frames(name)
    return named[name] and hdf5.header(path, named[name])
  end
  local h, angles = frames("/exchange/data"), {}
  if named["/exchange/theta"] then
    angles = read_angles(path, "/exchange/theta", h.size[3])
  else
    core.note(("%s has no angles, so they are taken to run from 0 to 180 degrees"):format(path))
    for i = 1, math.min(h.size[3], 1 << 20) do
      angles[i] = 180 * (i - 1) / math.max(h.size[3] - 1, 1)
    end
  end
  return {
    projections = h,
    flat = frames("/exchange/data_white"),
    dark = frames("/exchange/data_dark"),
    geometry = parallel(path, h, angles, EXCHANGE_PIXEL .. "*"),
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
---@param named table<string, Dataset>
---@param entry string
---@return ScanPlan
local function open_nxtomo(path, named, entry)
  local detector = entry .. "/instrument/detector/"
  local all = hdf5.header(path, hdf5.find(path, named, detector .. "data"))
  -- The ESRF marks its alignment images only in a second list.
  local control = hdf5.numbers(path, detector .. "image_key_control", nil, all.size[3])
  local keys = control or list_of(path, detector .. "image_key", all.size[3])
  local angles = read_angles(path, entry .. "/sample/rotation_angle", all.size[3])
  local h, own = with_key(all, keys, PROJECTION, angles)
  return {
    projections = h or formats.fail(path, "its image_key marks no image as a projection"),
    flat = with_key(all, keys, FLAT, angles),
    dark = with_key(all, keys, DARK, angles),
    geometry = parallel(path, all, own, detector .. "*_pixel_size"),
  }
end

---@param path string
---@param choose fun(names: string[]): string
---@return ScanPlan
return function(path, choose)
  local list, named = hdf5.datasets(path)
  local entries = {}
  for _, dataset in ipairs(list) do
    local entry = dataset.name:match("^(.*)/definition$")
    entries[#entries + 1] = entry and hdf5.text(path, dataset.name) == "NXtomo" and entry or nil
  end
  if #entries > 0 then
    return open_nxtomo(path, named, choose(entries))
  elseif not named["/exchange/data"] then
    formats.fail(path,
      "it is neither Data Exchange nor NXtomo; vox.read takes its datasets one by one")
  end
  return open_exchange(path, named)
end
