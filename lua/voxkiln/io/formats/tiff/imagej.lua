-- ImageJ's TIFFs, whose first page is described in lines of key=value.
local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local hyperstack = require("voxkiln.io.hyperstack")
local lengths = require("voxkiln.io.lengths")
local stack = require("voxkiln.io.formats.tiff.stack")

local imagej = {}

---@param description string
---@return boolean
function imagej.recognises(description)
  return description:find("^ImageJ=") ~= nil or description:find("^SCIFIO=") ~= nil
end

---@param description string
---@return table<string, string>
local function parse(description)
  local fields = {}
  for line in description:gmatch("[^\r\n]+") do
    local key, value = line:match("^(%w+)=(.*)")
    fields[key or ""] = value
      and value:gsub("\\u(%x%x%x%x)", function(code)
        return utf8.char(tonumber(code, 16))
      end)
  end
  return fields
end

-- Like ImageJ, this takes counts that do not multiply up to `images` as a plain stack.
---@param path string
---@param fields table<string, string>
---@param pages Page[]
---@return Extent
local function find_extent(path, fields, pages)
  local c, t = stack.count(path, fields, "channels") or 1, stack.count(path, fields, "frames") or 1
  local z, images = stack.count(path, fields, "slices"), stack.count(path, fields, "images")
  if pages[1].samples > 1 and c == pages[1].samples and #pages < 1.0 * c * t * (z or 1) then
    c, images = 1, nil -- 16-bit RGB counts its samples as channels
  end
  local product = 1.0 * c * t * (z or 1)
  images = images or math.max(#pages, math.tointeger(product) or math.maxinteger)
  return product == images and { c = c, z = z or 1, t = t } or { c = 1, z = images, t = 1 }
end

---@param h Header
---@param page Page
---@param fields table<string, string>
local function calibrate(h, page, fields)
  local spacing, tag_unit = stack.resolution(page)
  local units = { fields.unit or tag_unit, fields.yunit, fields.zunit }
  if spacing and tag_unit == "cm" and fields.unit == "um" then -- as ImageJ takes it
    spacing = { spacing[1] * 1e4, spacing[2] * 1e4 }
  end
  local depth = math.abs(tonumber(fields.spacing) or 0)
  if spacing or depth > 0 or fields.unit then
    spacing = spacing or { 1, 1 }
    spacing[3] = depth > 0 and depth or (h.size[3] > 1 and 1 or nil)
    stack.calibrate(h, page.path, spacing, units, lengths.FLOAT_DIGITS)
  end
  h.origin = {}
  for axis, key in ipairs({ "xorigin", "yorigin", "zorigin" }) do -- the voxel that is at 0
    local step = h.spacing and (h.spacing[axis] or h.spacing[1]) or 1
    h.origin[axis] = 0 - (tonumber(fields[key]) or 0) * step
  end
end

---@param path string
---@param all Page[]
---@return Header
function imagej.open(path, all)
  local description, pages = all[1].description or "", stack.full_size(all)
  local fields, first = parse(description), pages[1]
  local extent = find_extent(path, fields, pages)
  local shift = fields.cf == "0" and tonumber(fields.c1) == 1 and tonumber(fields.c0)
  local is_biased = first.dtype == "u16" and shift == -32768
  local h = stack.header(pages, stack.order(fields.order) or "czt", extent, is_biased)
  if (fields.c1 or fields.cf) and shift ~= 0 and not is_biased then
    formats.note(path, "has a calibration of its values, which is not applied")
  end
  h.time_step = hyperstack.seconds(tonumber(fields.finterval), fields.tunit or "s")
  calibrate(h, first, fields)
  stack.take_grid_line(h, path, description)
  return h
end

-- There is no `images=`, which would tell ImageJ that no directories lie between the planes.
---@param v Volume
---@return string
function imagej.describe(v)
  local lines = { "ImageJ=1.11a", "slices=" .. v.size.z }
  lines[#lines + 1] = v.unit and "unit=" .. (v.unit == "um" and "micron" or v.unit)
  lines[#lines + 1] = "spacing=" .. core.format_number(v.spacing.z)
  for axis, key in ipairs({ "xorigin", "yorigin", "zorigin" }) do
    local voxel = -v.origin[axis] / v.spacing[axis]
    lines[#lines + 1] = voxel ~= 0 and key .. "=" .. core.format_number(voxel) or nil
  end
  lines[#lines + 1] = stack.grid_line(v.grid)
  return table.concat(lines, "\n") .. "\n"
end

return imagej
