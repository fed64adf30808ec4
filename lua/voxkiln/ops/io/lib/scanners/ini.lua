-- The settings that a laboratory scanner leaves beside its images, and those images.
local formats = require("voxkiln.io.formats")
local paths = require("voxkiln.base.paths")
local slices = require("voxkiln.io.slices")
local source = require("voxkiln.io.source")
local text = require("voxkiln.io.text")
local vox = require("voxkiln")

local ini = {}

local LONGEST = 16 << 20

---@class Ini
---@field path string
---@field values table<string, string> the first of each key, and each after its section's name

-- Versions of one program differ in their keys' case, spaces and slashes.
---@param key string
---@return string
local function plain(key)
  return (key:lower():gsub("%W", ""))
end

---@param path string
---@return Ini
function ini.read(path)
  local values, section = {}, ""
  for line in text.read(path, LONGEST):gmatch("[^\r\n]+") do
    local key, value = line:match("^([^=]*)=%s*(.*)")
    section = not key and line:match("^%s*%[([^]]*)") or section
    for _, name in ipairs(key and { plain(key), plain(section:sub(1, 40) .. key) } or {}) do
      values[name] = values[name] or value:match('^"(.*)"%s*$') or value:match("^.*%S")
    end
  end
  return { path = path, values = values }
end

-- A key may name its section, as in "[CT] Type".
---@param settings Ini
---@param key string
---@return string?
function ini.text(settings, key)
  return settings.values[plain(key)]
end

-- It must be there unless it has a default. Windows may have given it a decimal comma.
---@param settings Ini
---@param key string
---@param default? number
---@return number
function ini.number(settings, key, default)
  local word = ini.text(settings, key)
  local number = word and tonumber(text.with_point(word) or word) or (not word and default)
  if not (number and math.abs(number) < math.huge) then
    local found = word and ("not %q"):format(word:sub(1, 40)) or "but is missing"
    formats.fail(settings.path, "its %s must be a number, %s", key, found)
  end
  return number --[[@as number]]
end

---@param settings Ini
---@param key string
---@param default? number
---@return number
function ini.positive(settings, key, default)
  local number = ini.number(settings, key, default)
  return number > 0 and number
    or formats.fail(settings.path, "its %s must be above 0, not %g", key, number)
end

-- The source's distances from the axis and from the detector.
---@param settings Ini
---@param near_key string
---@param far_key string
---@return number
---@return number
function ini.distances(settings, near_key, far_key)
  local near, far = ini.positive(settings, near_key), ini.positive(settings, far_key)
  if far < near then
    formats.fail(settings.path, "its %s is less than its %s", far_key, near_key)
  end
  return near, far
end

---@param settings Ini
---@param keys string[] of corrections that do nothing when they are 0
function ini.check_unapplied(settings, keys)
  for _, key in ipairs(keys) do
    if ini.number(settings, key, 0) ~= 0 then
      formats.warn(settings.path, "has %s=%s, which is not applied", key, ini.text(settings, key))
    end
  end
end

-- The TIFFs that are named by the prefix and a number. A scan that has been renamed is still found.
---@param folder string
---@param prefix string
---@return string[]
local function numbered_images(folder, prefix)
  local all, named = {}, {}
  for _, file in ipairs(vox.files(folder)) do
    local stem = paths.name(file):lower():match("^(.*%d)%.tiff?$")
    local is_named = stem
      and stem:sub(1, #prefix) == prefix:lower()
      and stem:find("^%d+$", #prefix + 1)
    all[#all + 1], named[#named + 1] = stem and file, is_named and file or nil
  end
  return #named > 0 and named or all
end

-- The header of the first projections, as many as the first key says. The others give their size.
---@param settings Ini
---@param folder string
---@param prefix string
---@param keys string[]
---@param others? integer how many images without a number that count may include
---@return Header
function ini.projections(settings, folder, prefix, keys, others)
  local images = numbered_images(folder, prefix)
  local files = #images > 0 and slices.select(folder, images) or {}
  local count = math.ceil(math.min(ini.positive(settings, keys[1]), 1 << 30))
  if #files < count - (others or 0) or #files == 0 then
    formats.fail(settings.path, "it has %s=%d, but %s has %d numbered TIFF files",
      keys[1], count, folder, #files)
  end
  local h = assert(source.open(table.move(files, 1, math.min(count, #files), 1, {}), {}))
  local columns, rows =
    ini.number(settings, keys[2], h.size[1]), ini.number(settings, keys[3], h.size[2])
  if columns ~= h.size[1] or rows ~= h.size[2] then
    formats.fail(settings.path, "its detector is %g x %g, but %s is %d x %d",
      columns, rows, files[1], h.size[1], h.size[2])
  end
  return h
end

return ini
