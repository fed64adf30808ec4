-- A TIFF's pages as a volume. ImageJ, OME and plain files differ only in which page is where.
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local formats = require("voxkiln.io.formats")
local lengths = require("voxkiln.io.lengths")
local raw = require("voxkiln.io.raw")

local stack = {}

---@class Page: TiffPage
---@field path string
---@field number integer from 1

local RGB = { "red", "green", "blue", "alpha" }
local RESOLUTION_UNITS = { [2] = "inch", [3] = "cm" }
local SCREEN_DPI = { [72] = true, [96] = true } -- what programs write when they know nothing

---@param path string
---@return Page[]
function stack.pages(path)
  local file <close> = core.tiff_open(path)
  local pages = core.tiff_pages(file) --[[@as Page[] ]]
  for number, page in ipairs(pages) do
    page.path, page.number = path, number
  end
  return pages
end

-- Without the thumbnails, unless there is nothing else.
---@param pages Page[]
---@return Page[]
function stack.full_size(pages)
  local kept = {}
  for _, page in ipairs(pages) do
    kept[#kept + 1] = not page.is_thumbnail and page or nil
  end
  return #kept > 0 and kept or pages
end

-- All that the pages of a stack must have in common.
---@param page Page
---@return string
function stack.describe(page)
  local samples = page.samples > 1 and (" in %d channels"):format(page.samples) or ""
  return ("%d x %d %s%s"):format(page.width, page.height, page.dtype, samples)
end

-- The size of a pixel by the resolution tags, and the name of their unit.
---@param page Page
---@return number[]? spacing
---@return string? unit
function stack.resolution(page)
  local x, y, unit = page.x_resolution, page.y_resolution, RESOLUTION_UNITS[page.resolution_unit]
  local dpi = math.floor(x * (unit == "cm" and 2.54 or 1) + 0.5)
  if not (x > 0 and y > 0) or (unit and x == y and (x == 1 or SCREEN_DPI[dpi])) then
    return nil
  end
  return { 1 / x, 1 / y }, unit
end

-- Sets a header's spacing and unit. Each axis may name its own unit, and z may be unknown.
---@param h Header
---@param path string
---@param spacing number[]
---@param units (string?)[]
---@param digits? integer that the spacing of x and y is good to
function stack.calibrate(h, path, spacing, units, digits)
  local unit, factors = lengths.common_unit(path, units)
  h.unit, h.spacing = unit, {}
  for axis, step in ipairs(spacing) do
    h.spacing[axis] = lengths.tidy(step * factors[axis], axis < 3 and digits or 15)
  end
end

---@param pages Page[]
local function check(pages)
  local first = pages[1]
  for _, page in ipairs(pages) do
    if page.problem then
      formats.fail(page.path, "page %d: %s", page.number, page.problem)
    elseif page ~= first and stack.describe(page) ~= stack.describe(first) then
      local problem = "page %d is %s, but the first is %s"
      formats.fail(page.path, problem, page.number, stack.describe(page), stack.describe(first))
    end
  end
end

-- The lengths of the axes z, c and t. A page's samples are channels too, and are not counted.
---@alias Extent table<string, integer>

-- The order in lower case, if it names each of z, c and t once.
---@param text string?
---@return string?
function stack.order(text)
  local order = (text or ""):lower()
  return #order == 3 and order:find("z") and order:find("c") and order:find("t") and order or nil
end

-- Which page is at a place, from 0. `order` has the axes fastest first, as "czt".
---@param order string
---@param extent Extent
---@param place Extent
---@return integer
function stack.index(order, extent, place)
  local index = 0
  for axis in order:reverse():gmatch(".") do
    index = index * extent[axis] + place[axis]
  end
  return index
end

local RAW_AXES = { z = "z", c = "channel", t = "time" }

---@param page Page
---@param is_biased? boolean
---@return table # a RawData, but for its axes
local function as_raw(page, is_biased)
  return {
    path = page.path,
    offset = page.data_offset,
    dtype = is_biased and "i16" or page.dtype,
    form = is_biased and "biased" or page.form,
    big_endian = page.is_big_endian,
  }
end

-- A contiguous page goes straight from the file to the buffer that is copied to the device.
---@param loader Loader
---@param page Page
---@param sample integer
---@param is_biased? boolean
local function queue_page(loader, page, sample, is_biased)
  if not page.is_contiguous then
    return core.queue_tiff(loader, page, sample)
  end
  local bytes = page.form == "half" and 2 or dtype.info[page.dtype].size
  local row = bytes * page.samples * page.width
  local strides = { x = bytes * page.samples, y = row, z = row * page.height }
  core.queue_raw(loader, as_raw(page, is_biased), strides.z, sample * bytes, strides, 1)
end

-- Beyond 4 GB, ImageJ writes one directory, and all the planes after the first. So may tifffile.
---@param page Page
---@param order string
---@param extent Extent
---@param is_biased? boolean
---@return Header
local function contiguous_header(page, order, extent, is_biased)
  local axes = {
    { name = "channel", length = page.samples },
    { name = "x", length = page.width },
    { name = "y", length = page.height },
  }
  for axis in order:gmatch(".") do
    axes[#axes + 1] = extent[axis] > 1 and { name = RAW_AXES[axis], length = extent[axis] } or nil
  end
  local data = as_raw(page, is_biased)
  data.axes = axes
  return raw.header(data)
end

---@param pages Page[]
---@param order string
---@param extent Extent
---@param is_biased? boolean the pages have i16 as u16, with 32768 added
---@return Header
function stack.header(pages, order, extent, is_biased)
  check(pages)
  local first, count = pages[1], 1.0 * extent.z * extent.c * extent.t
  if
    count > 1
    and #pages == 1
    and first.data_offset > 0
    and math.min(first.samples, extent.c) == 1
  then
    return contiguous_header(first, order, extent, is_biased)
  elseif count ~= #pages then
    local problem = "it is cut short or its header is wrong: that promises %.0f pages, but it has "
      .. "%d"
    formats.fail(first.path, problem, count, #pages)
  end
  local is_rgb = first.is_rgb and extent.c == 1 and first.samples <= #RGB
  ---@type Header
  return {
    size = { first.width, first.height, extent.z },
    dtype = is_biased and "i16" or first.dtype,
    channels = extent.c * first.samples,
    channel_names = is_rgb and table.move(RGB, 1, first.samples, 1, {}) or nil,
    times = extent.t,
    queue = function(loader, planes)
      local place = { c = planes.channel // first.samples, t = planes.time }
      for i = 0, planes.count - 1 do
        place.z = planes.first + i * planes.step
        local page = pages[1 + stack.index(order, extent, place)]
        queue_page(loader, page, planes.channel % first.samples, is_biased)
      end
    end,
  }
end

-- TIFF has no place for a direction, and rounds spacing. So our own files also have this line.
---@param g Grid
---@return string
function stack.grid_line(g)
  local parts = {}
  for i, v in ipairs({ g.spacing, g.origin, table.unpack(g.direction) }) do
    parts[i] = lengths.join(v, " ")
  end
  return "voxkiln=" .. table.concat(parts, ", ")
end

local TAG_ERROR, TAG_LEAST, TAG_MOST = 1e-4, 1e-9, 1e5 -- what a ratio of two 32-bit numbers holds

---@param h Header
---@param spacing number[]
---@return boolean
local function has_spacing(h, spacing)
  for axis, own in pairs(h.spacing or {}) do
    local step = spacing[axis]
    if step > TAG_LEAST and step < TAG_MOST and math.abs(own - step) > TAG_ERROR * step then
      return false
    end
  end
  return true
end

-- Other programs keep the line when they change the tags, so it only adds to what those say.
---@param h Header
---@param path string
---@param text string
function stack.take_grid_line(h, path, text)
  local n = lengths.parse((text:match("%f[%w]voxkiln=([^\n]*)") or ""):gsub(",", ""), 15)
  if not n then
    return
  end
  local spacing, origin = { n[1], n[2], n[3] }, { n[4], n[5], n[6] }
  if not has_spacing(h, spacing) then
    return formats.note(path, "has had its voxel size changed, so its voxkiln= line is ignored")
  end
  for axis, own in ipairs(h.origin or {}) do
    local step = h.spacing and h.spacing[axis] or spacing[axis]
    local voxels = origin[axis] / spacing[axis]
    if math.abs(own / step - voxels) > 0.01 + 1e-9 * math.abs(voxels) then
      origin[axis] = own
    end
  end
  h.spacing, h.origin = spacing, origin
  h.direction = { { n[7], n[8], n[9] }, { n[10], n[11], n[12] }, { n[13], n[14], n[15] } }
end

-- A count in a description, which must be above 0.
---@param path string
---@param fields table<string, string>
---@param key string
---@return integer?
function stack.count(path, fields, key)
  local count = fields[key] and math.tointeger(tonumber(fields[key]) or 0)
  if fields[key] and not (count and count > 0) then
    formats.fail(path, "its description has %s=%q, which is not a count",
      key, fields[key]:sub(1, 40))
  end
  return count
end

return stack
