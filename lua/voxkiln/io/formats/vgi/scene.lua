-- A .vgi file is a scene. Each {volumeN} has its [fileN], and a {volumeprimitiveN} gives it a
-- [geometry]. Its [representation] is what VGStudio makes of the data, and not what the file holds.
local detached = require("voxkiln.io.detached")
local dtype = require("voxkiln.base.dtype")
local formats = require("voxkiln.io.formats")
local header = require("voxkiln.io.header")
local lengths = require("voxkiln.io.lengths")
local raw = require("voxkiln.io.raw")
local sections = require("voxkiln.io.formats.vgi.sections")
local slices = require("voxkiln.io.slices")

local KINDS = { ["unsigned integer"] = "u", ["signed integer"] = "i", integer = "i", float = "f" }

-- Settings whose conventions are not published, and the values with which they do nothing.
local NEUTRAL = {
  { "position", "0 0 0" },
  { "relativeposition", "0 0 0" },
  { "scale", "1 1 1" },
  { "rotate", "1 0 0 0 1 0 0 0 1" },
}

---@param list Section[]
---@param chapter string?
---@param name string
---@return Section?
local function find(list, chapter, name)
  for _, section in ipairs(list) do
    if section.name == name and (section.chapter == chapter or not chapter) then
      return section
    end
  end
end

-- The files of each volume.
---@param list Section[]
---@return Section[][]
local function volumes_in(list)
  local volumes, chapter = {}, nil
  for _, section in ipairs(list) do
    if section.name:find("^file%d+$") then
      if section.chapter ~= chapter then
        volumes[#volumes + 1], chapter = {}, section.chapter
      end
      table.insert(volumes[#volumes], section)
    end
  end
  return volumes
end

---@param list Section[]
---@param chapter string the volume's
---@param is_alone boolean
---@return Section?
local function geometry_of(list, chapter, is_alone)
  for _, section in ipairs(list) do
    if section.name == "volume" and (section.values.volume or ""):lower() == chapter then
      return find(list, section.chapter, "geometry")
    end
  end
  return find(list, not is_alone and chapter or nil, "geometry")
end

---@param file Section
---@return string
local function type_of(file)
  local kind = KINDS[(file.values.datatype or ""):lower()]
    or sections.refuse(file, "Datatype", "unsigned integer, signed integer or float")
  local name = kind .. sections.counts(file, "BitsPerElement", 1)[1]
  return dtype.info[name] and name
    or sections.refuse(file, "BitsPerElement", kind == "f" and "32 or 64" or "8, 16, 32 or 64")
end

---@param file Section
---@param size integer[]
local function check_region(file, size)
  local whole = ("%d %d %d"):format(size[1] - 1, size[2] - 1, size[3] - 1)
  local first = sections.counts(file, "RegionOfInterestStart", 3, "0 0 0")
  local last = sections.counts(file, "RegionOfInterestEnd", 3, whole)
  local counts = { last[1] - first[1] + 1, last[2] - first[2] + 1, last[3] - first[3] + 1 }
  if counts[1] < size[1] or counts[2] < size[2] or counts[3] < size[3] then
    local problem = "has a RegionOfInterest, which is not applied; from=%s size=%s reads it"
    formats.warn(file.path, problem, table.concat(first, ","), table.concat(counts, ","))
  end
end

---@param file Section
---@param is_alone boolean
---@return Header
local function open_file(file, is_alone)
  local format = file.values.fileformat or "raw"
  if format:lower() ~= "raw" then
    formats.fail(file.path, "its FileFormat is %s and not raw; read its images instead", format)
  end
  local size = sections.counts(file, "Size", 3)
  local name = file.values.name or sections.refuse(file, "Name", "that of a data file")
  local axes = raw.axes(size)
  check_region(file, size)
  local function open_data(path)
    return raw.header({
      path = path,
      offset = sections.counts(file, "SkipHeader", 1, "0")[1],
      dtype = type_of(file),
      big_endian = (file.values.endian or ""):lower():find("big") ~= nil,
      axes = axes,
      is_last = true,
    })
  end
  return detached.header(file.path, detached.locate(file.path, name, is_alone), {}, axes, open_data)
end

-- Several files are one slice each.
---@param files Section[]
---@param is_alone boolean
---@return Header
local function open_files(files, is_alone)
  if #files == 1 then
    return open_file(files[1], is_alone)
  end
  local labels, by_label = {}, {}
  for i, file in ipairs(files) do
    labels[i] = ("%s, [%s]"):format(formats.origin(file.path), file.name)
    by_label[labels[i]] = file
  end
  return slices.header(labels, function(label)
    return open_file(by_label[label], false)
  end)
end

---@param path string
---@param geometry Section?
---@param representation Section?
local function check_unapplied(path, geometry, representation)
  local found = {}
  for _, setting in ipairs(NEUTRAL) do
    local key, neutral = setting[1], setting[2]
    local numbers = geometry and sections.numbers(geometry, key, (#neutral + 1) // 2)
    if numbers and lengths.join(numbers, " "):gsub("%-0%f[^%d.]", "0") ~= neutral then
      found[#found + 1] = ("%s = %s"):format(key, lengths.join(numbers, " "))
    end
  end
  local mirror = representation and representation.values.mirror or ""
  if mirror:find("[1-9]") then
    found[#found + 1] = "mirror = " .. mirror
  end
  if #found > 0 then
    formats.warn(path, "has a place in its scene, which is not applied: %s",
      table.concat(found, "; "))
  end
end

---@param h Header
---@param path string
---@param geometry Section?
local function place(h, path, geometry)
  local steps = geometry and sections.numbers(geometry, "resolution", 3)
  if not (geometry and steps) then
    return formats.warn_of_spacing(path, "has no resolution, so its voxels have the size 1")
  end
  local unit, factors = lengths.common_unit(path, { geometry.values.unit })
  h.unit, h.spacing = unit, { steps[1] * factors[1], steps[2] * factors[2], steps[3] * factors[3] }
end

---@param path string
---@param o table
---@return Header
return function(path, o)
  local list = sections.read(path)
  local volumes, names = volumes_in(list), {}
  if #volumes == 0 then
    formats.fail(path, "it has no [file1], so it does not describe a volume")
  end
  for i, files in ipairs(volumes) do
    names[i] = files[1].values.name or files[1].chapter
  end
  local files = volumes[1 + header.choose(path, "series", o.series, #volumes, names)]
  local h = open_files(files, #volumes == 1)
  local geometry = geometry_of(list, files[1].chapter, #volumes == 1)
  h.series = #volumes
  place(h, path, geometry)
  check_unapplied(path, geometry, find(list, files[1].chapter, "representation"))
  return h
end
