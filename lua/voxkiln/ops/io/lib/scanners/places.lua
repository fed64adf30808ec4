-- Where an HDF5 file keeps the parts of a scan: by Data Exchange's names, by NXtomo's, beside a
-- list of image keys as at Diamond, or where the user says.
local described = require("lib.scanners.described")
local formats = require("voxkiln.io.formats")
local hdf5 = require("voxkiln.io.formats.hdf5.datasets")

---@class ScanPlaces the names of datasets
---@field scanner string
---@field data string
---@field keys? string which images are projections, flats and darks
---@field angles? string
---@field flat? string
---@field dark? string
---@field entry? string the NeXus entry that describes the rest

local ANGLE_WORDS = { "rotation_angle", "theta", "omega", "angle", "rot" } -- the surest first

---@param path string
---@param items Dataset[]
---@return ScanPlaces
local function of_exchange(path, items)
  local function present(name)
    hdf5.check_links(path, items, name)
    return hdf5.module().find(path, name) and name
  end
  return {
    scanner = "Data Exchange",
    data = "/exchange/data",
    angles = present("/exchange/theta"),
    flat = present("/exchange/data_white"),
    dark = present("/exchange/data_dark"),
  }
end

---@param entry string
---@return ScanPlaces
local function of_nxtomo(entry)
  local detector = entry .. "/instrument/detector/"
  return {
    scanner = "NXtomo",
    entry = entry,
    data = detector .. "data",
    keys = detector .. "image_key",
    angles = entry .. "/sample/rotation_angle",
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

-- The stacks named `data` that have an `image_key` beside them, and the first that is missing.
---@param items Dataset[]
---@return string[]
---@return Dataset?
local function keyed_stacks(items)
  local by_name, found, seen, lost = {}, {}, {}, nil
  for _, item in ipairs(items) do
    by_name[item.name] = item
  end
  for _, item in ipairs(items) do
    local group = item.name:match("^(.*/)image_key$")
    local data = group and by_name[group .. "data"] or {}
    if #data == 3 and not seen[data.identity] then
      found[#found + 1], seen[data.identity] = data.name, true
    end
    lost = lost or data.lost_file and data or nil
  end
  return found, lost
end

-- The lists that have a word in their name and a number for each image, and that vary. Those with
-- the same numbers count once.
---@param path string
---@param items Dataset[]
---@param word string
---@param count integer
---@return string[]
local function varying_lists(path, items, word, count)
  local found, seen = {}, {}
  for _, item in ipairs(items) do
    local values = #item == 1 and item[1] == count and item.name:lower():find(word, 1, true)
      and hdf5.numbers(path, item.name)
    local key = table.concat(values or {}, " ")
    if values and not seen[key] and values[1] ~= values[count // 2 + 1] then
      found[#found + 1], seen[key] = item.name, true
    end
  end
  return found
end

-- A stage may record its aim and its extremes beside where it was.
---@param names string[]
---@return string[]
local function readbacks(names)
  local kept = {}
  for _, name in ipairs(names) do
    if not (name:find("_set$") or name:find("[./_]min$") or name:find("[./_]max$")) then
      kept[#kept + 1] = name
    end
  end
  return kept[1] and kept or names
end

---@param path string
---@param items Dataset[]
---@param count integer
---@return string
local function find_angles(path, items, count)
  for _, word in ipairs(ANGLE_WORDS) do
    local names = readbacks(varying_lists(path, items, word, count))
    if names[2] then
      formats.fail(path, "its angles could be %s; angles_path= chooses",
        table.concat(names, " or "))
    elseif names[1] then
      formats.note(path, "has no NXtomo definition; its angles are taken from %s", names[1])
      return names[1]
    end
  end
  return formats.fail(path, "it has no list of %d angles; angles_path= names one, or angles=, "
    .. "arc= or step= gives them", count)
end

---@param path string
---@param items Dataset[]
---@param data string
---@param o ScanOptions
---@return ScanPlaces
local function around_stack(path, items, data, o)
  local stack = hdf5.find(path, data)
  local keys = stack.name:match("^(.*/)") .. "image_key"
  local is_known = o.angles_path or described.has_angles(o)
  return {
    scanner = "NeXus",
    data = data,
    keys = hdf5.module().find(path, keys) and keys or nil,
    angles = not is_known and find_angles(path, items, stack[o.sinograms and 2 or 1] or 1) or nil,
    entry = stack.name:match("^(.*)/instrument/"),
  }
end

---@param path string
---@param items Dataset[]
---@param lost Dataset?
local function refuse(path, items, lost)
  for _, item in ipairs(items) do
    lost = lost or item.lost_file and item or nil
  end
  local hint = lost and
    (", without %s, to which it links but which is missing"):format(lost.lost_file)
  formats.fail(path, "it is neither Data Exchange nor NXtomo%s; data_path= names its projections",
    hint or "")
end

---@param path string
---@param o ScanOptions
---@param choose fun(names: string[]): string
---@return ScanPlaces
local function by_convention(path, o, choose)
  local items = hdf5.items(path)
  local entries = nxtomo_entries(path, items)
  if #entries == 0 then
    items = hdf5.items(path, true)
    if hdf5.module().find(path, "/exchange/data") then
      return of_exchange(path, items)
    end
    entries = nxtomo_entries(path, items)
  end
  if entries[1] then
    return of_nxtomo(choose(entries))
  end
  local stacks, lost = keyed_stacks(items)
  if not (stacks[1] or o.data_path) then
    refuse(path, items, lost)
  end
  return around_stack(path, items, o.data_path or choose(stacks), o)
end

---@param path string
---@param o ScanOptions
---@param choose fun(names: string[]): string
---@return ScanPlaces
return function(path, o, choose)
  local places = by_convention(path, o, choose)
  for _, part in ipairs({ "data", "keys", "angles", "flat", "dark" }) do
    local name = o[part .. "_path"]
    places[part] = name and hdf5.find(path, name).name or places[part]
  end
  return places
end
