-- A volume that is kept as one file for each slice.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local formats = require("voxkiln.io.formats")
local grid = require("voxkiln.values.grid")
local header = require("voxkiln.io.header")
local kit = require("voxkiln.kit")
local ledger = require("voxkiln.base.ledger")
local output = require("voxkiln.io.output")
local paths = require("voxkiln.base.paths")

local slices = {}

-- A scanner leaves a few previews, which may be numbered too, beside many slices.
local MOST_PREVIEWS, SLICES_A_PREVIEW = 3, 10

---@class Series
---@field pattern string the names, with * for the number that counts the slices
---@field files string[]
---@field numbers integer[]

-- Lists of the files that have the same key, in the order of their first members.
---@param files string[]
---@param key_of fun(file: string): string
---@return string[][]
local function group(files, key_of)
  local groups, by_key = {}, {}
  for _, file in ipairs(files) do
    local key = key_of(file):lower()
    if not by_key[key] then
      by_key[key] = {}
      groups[#groups + 1] = by_key[key]
    end
    table.insert(by_key[key], file)
  end
  return groups
end

-- Which run of digits counts the slices: the one with the most values, and the last of those.
---@param files string[] they differ only in their digits
---@return integer
local function counting_run(files)
  local seen, counts, best = {}, {}, 0
  for _, file in ipairs(files) do
    local run = 0
    for digits in file:gmatch("%d+") do
      run = run + 1
      counts[run] = (counts[run] or 0) + (seen[run .. ":" .. digits] and 0 or 1)
      seen[run .. ":" .. digits] = true
    end
  end
  for run, count in ipairs(counts) do
    best = count >= (counts[best] or 0) and run or best
  end
  return best
end

-- The name with * for one run of digits, and that run's number.
---@param file string
---@param wanted integer
---@return string
---@return integer
local function split(file, wanted)
  local run, number = 0, 0
  local pattern = file:gsub("%d+", function(digits)
    run = run + 1
    if run == wanted then
      number = math.tointeger(tonumber(digits)) or 0
      return "*"
    end
  end)
  return pattern, number
end

---@param file string
---@return string
local function without_digits(file)
  return (file:gsub("%d+", "\0"))
end

---@param files string[] in natural order
---@return Series[]
local function find_series(files)
  local found = {}
  for _, alike in ipairs(group(files, without_digits)) do
    local run = counting_run(alike)
    local function pattern_of(file)
      return (split(file, run))
    end
    for _, members in ipairs(group(alike, pattern_of)) do
      local numbers = {}
      for i, file in ipairs(members) do
        numbers[i] = select(2, split(file, run))
      end
      found[#found + 1] = { pattern = pattern_of(members[1]), files = members, numbers = numbers }
    end
  end
  return found
end

---@param found Series[]
---@return Series[] stacks
---@return string[] previews
local function set_previews_aside(found)
  local longest, stacks, previews = 0, {}, {}
  for _, series in ipairs(found) do
    longest = math.max(longest, #series.files)
  end
  for _, series in ipairs(found) do
    local count = #series.files
    if count == 1 or (count <= MOST_PREVIEWS and count * SLICES_A_PREVIEW <= longest) then
      table.move(series.files, 1, count, #previews + 1, previews)
    else
      stacks[#stacks + 1] = series
    end
  end
  return stacks, previews
end

local AS_THEY_ARE = "vox.read(vox.files(pattern)) takes files as they are"

-- The numbers must rise in equal steps.
---@param path string
---@param series Series
local function check_numbers(path, series)
  local numbers, step = series.numbers, math.maxinteger
  for i = 2, #numbers do
    step = math.min(step, numbers[i] - numbers[i - 1])
  end
  for i = 2, #numbers do
    local before, after = paths.name(series.files[i - 1]), paths.name(series.files[i])
    if numbers[i] == numbers[i - 1] then
      formats.fail(path, "%s and %s have the same number; %s", before, after, AS_THEY_ARE)
    elseif step > 0 and numbers[i] - numbers[i - 1] > step then
      local problem = "slice %d is missing, between %s and %s; %s"
      formats.fail(path, problem, numbers[i - 1] + step, before, after, AS_THEY_ARE)
    end
  end
end

-- The slices among the files of a folder or a pattern, in order.
---@param path string
---@param files string[] in natural order
---@param chosen integer? which series
---@return string[]
function slices.select(path, files, chosen)
  local images, bare = {}, {}
  for _, file in ipairs(files) do
    local format = formats.of((formats.inner(file)))
    if format and format.open and not format.is_store then
      table.insert(format.is_bare and bare or images, file)
    end
  end
  images = #images > 0 and images or bare
  local stacks, previews = set_previews_aside(find_series(images))
  if #images == 0 then
    formats.fail(path, "it has no files that end in %s", formats.list(function(format)
      return format.open and not format.is_store
    end))
  elseif #images == 1 then
    stacks, previews = { { pattern = images[1], files = images, numbers = {} } }, {}
  elseif #stacks == 0 then
    formats.fail(path, "its %d images are not numbered as slices are; %s", #images, AS_THEY_ARE)
  end
  local names = {}
  for i, series in ipairs(stacks) do
    names[i] = ("%s, %d files"):format(series.pattern, #series.files)
  end
  local series = stacks[1 + header.choose(path, "series", chosen, #stacks, names)]
  check_numbers(path, series)
  if #previews > 0 then
    local others = #previews > 1 and (" and %d more"):format(#previews - 1) or ""
    core.note(("left out %s%s: not named as the slices are"):format(previews[1], others))
  end
  return series.files
end

-- All that slices must have in common.
---@param h Header
---@return string
local function describe(h)
  return ("%d x %d %s"):format(h.size[1], h.size[2], h.dtype)
    .. ((h.channels or 1) > 1 and (" in %d channels"):format(h.channels) or "")
    .. ((h.times or 1) > 1 and (" at %d times"):format(h.times) or "")
    .. (h.swapped and " with y fastest" or "")
end

---@param h Header
---@return string
local function describe_pixel(h)
  local spacing = h.spacing or { 1, 1 }
  return ("%.5g x %.5g%s"):format(spacing[1], spacing[2], h.unit and " " .. h.unit or "")
end

-- Slices that have places of their own must lie where the first one's spacing puts them.
---@param files string[]
---@param headers Header[]
local function check_geometry(files, headers)
  local first = headers[1]
  local spacing, start = first.spacing or { 1 }, first.origin or { 0, 0, 0 }
  local gap, pixel = spacing[3] or spacing[1], describe_pixel(first)
  for i, h in ipairs(headers) do
    local away = kit.vector.length(kit.vector.add(h.origin or start, start, -1))
    if describe_pixel(h) ~= pixel then
      local problem = "has pixels of %s, but the first slice's, of %s, are used"
      return formats.warn_of_spacing(files[i], problem, describe_pixel(h), pixel)
    elseif away > 0 and math.abs(away - (i - 1) * gap) > gap / 2 then
      local problem = "lies %g from the first slice, but is put at %g"
      return formats.warn_of_spacing(files[i], problem, away, (i - 1) * gap)
    end
  end
end

-- The geometry is the first slice's.
---@param files string[]
---@param open fun(file: string): Header
---@return Header
function slices.header(files, open)
  local headers, kind = {}, nil
  local progress <close> = core.progress("checking slices", #files)
  for i, file in ipairs(files) do
    local h = open(file)
    headers[i], kind = h, kind or describe(h)
    if h.size[3] > 1 then
      formats.fail(file, "it is a stack of %d slices, not one slice; read it alone", h.size[3])
    elseif describe(h) ~= kind then
      formats.fail(file, "it is %s, but %s is %s", describe(h), files[1], kind)
    end
    progress:update(i)
  end
  check_geometry(files, headers)
  return setmetatable({
    size = { headers[1].size[1], headers[1].size[2], #files },
    encoded = false, -- each file is a stream of its own
    queue = function(loader, planes)
      local one = { first = 0, count = 1, step = 1, channel = planes.channel, time = planes.time }
      for i = 0, planes.count - 1 do
        headers[planes.first + i * planes.step + 1].queue(loader, one)
      end
    end,
  }, { __index = headers[1] })
end

-- For a path such as out/slice_%04d.tif, a function that gives each slice's own.
---@param path string
---@return (fun(z: integer): string)?
function slices.namer(path)
  local before, number, after = path:match("^(.*)(%%0[1-9]d)([^/]*)$")
  return before and function(z)
    return before .. number:format(z) .. after
  end
end

-- Whether `file` is one of the slices of a path such as out/slice_%04d.tif.
---@param path string
---@param file string
---@return boolean
function slices.is_named(path, file)
  local name_of = slices.namer(path)
  local digits = name_of and file:match("^%d+", #path:match("^(.*)%%0[1-9]d") + 1) or ""
  for length = 1, #digits do -- what follows the number may begin with digits too
    local z = math.tointeger(tonumber(digits:sub(1, length)))
    if name_of and z and name_of(z) == file then
      return true
    end
  end
  return false
end

-- The slices of such a path that exist. Any other path has none.
---@param path string
---@return string[]
function slices.existing(path)
  local found, start = {}, path:match("^.*/") or ""
  for _, name in ipairs(slices.namer(path) and core.list_folder(paths.folder(path)) or {}) do
    found[#found + 1] = slices.is_named(path, start .. name) and start .. name or nil
  end
  return found
end

---@class Slice
---@field volume Volume
---@field path string

local MOST_IN_BATCH = 256

local Batch = {
  __close = function(batch)
    for _, slice in ipairs(batch) do
      slice.volume:free()
    end
  end,
}

-- The slices are written into a folder of their own and moved out at the end, so that a run which
-- fails or is killed leaves no part of a volume to be taken for all of it.
---@param v Volume
---@param name_of fun(z: integer): string
---@param write fun(batch: Slice[])
function slices.write(v, name_of, write)
  local size, folder = v.size, paths.folder(name_of(0))
  if core.file_info(name_of(size.z)) then
    local problem = "cannot write %d slices beside %s, which would be read as one more; remove it"
    errors.fail(problem, size.z, name_of(size.z))
  end
  core.make_folders(folder)
  local _ <close>, hidden = core.claim_folder(folder)
  local bytes, z = size.x * size.y * kit.dtype.info[v.dtype].size, 0
  local progress <close> = core.progress("writing slices", size.z)
  for slab in output.slabs(v) do
    for first = 0, slab.size.z - 1, MOST_IN_BATCH do
      local batch <close> = setmetatable({}, Batch)
      for plane = first, math.min(first + MOST_IN_BATCH, slab.size.z) - 1 do
        local slice = kit.volume.empty(grid.planes(v.grid, z, 1), v.dtype)
        batch[#batch + 1] = { volume = slice, path = paths.join(hidden, paths.name(name_of(z))) }
        core.array_copy(slice, 0, slab, plane * bytes, bytes)
        z = z + 1
      end
      local ok, problem = pcall(write, batch)
      if not ok then
        errors.reword(problem,
          tostring(problem):gsub(hidden:gsub("%p", "%%%0"), { [hidden] = folder }))
      end
      progress:update(z)
    end
    slab:free()
  end
  for _, name in ipairs(assert(core.list_folder(hidden))) do
    if name ~= ".lock" then
      local ok, problem = os.rename(paths.join(hidden, name), paths.join(folder, name))
      if not ok then
        errors.fail("cannot write %s: %s", paths.join(folder, name), problem)
      end
      ledger.note_written(paths.join(folder, name))
    end
  end
end

return slices
