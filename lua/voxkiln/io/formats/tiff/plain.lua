-- Other TIFFs: pages that are alike are the slices of one volume.
local formats = require("voxkiln.io.formats")
local header = require("voxkiln.io.header")
local lengths = require("voxkiln.io.lengths")
local stack = require("voxkiln.io.formats.tiff.stack")

local plain = {}

-- tifffile describes the first page of each array that it writes with the array's shape. These
-- are the lengths, slowest first, that are left when those of one page are taken from its end.
---@param page Page
---@return integer[]
local function outer_shape(page)
  local shape, inner = {}, 1.0
  local text = (page.description or ""):match('^{.-"shape": *%[([%d, ]*)%]') or ""
  for digits in text:gmatch("%d+") do
    shape[#shape + 1] = math.max(math.tointeger(tonumber(digits)) or 1, 1)
  end
  local samples, most_outer = 1.0 * page.width * page.height * page.samples, #shape - 2
  while #shape > 0 and (inner < samples or #shape > most_outer) do
    inner = inner * table.remove(shape)
  end
  return inner == samples and shape or {}
end

-- Unless the description names them, the axes are (z), (t, z) or (t, c, z). Tools that pick pages
-- copy the description, so it counts only if the pages bear it out or it says why they do not.
---@param pages Page[]
---@return string order
---@return Extent
local function find_axes(pages)
  local shape, description = outer_shape(pages[1]), pages[1].description or ""
  local named = description:match('"axes": *"([ZCT]+)') or ""
  local axes = #named == #shape and named:lower() or ({ "z", "tz", "tcz" })[#shape] or ""
  local extent = { z = 1, c = 1, t = 1 }
  for i = 1, #axes do
    extent[axes:sub(i, i)] = shape[i]
  end
  local order = stack.order(axes:reverse() .. ("zct"):gsub("[ " .. axes .. "]", ""))
  local fits = 1.0 * extent.z * extent.c * extent.t == #pages
  if order and (fits or description:find('"truncated": *true')) then
    return order, extent
  end
  return "zct", { z = #pages, c = 1, t = 1 }
end

-- A stack is the pages that are alike, until one of them starts another array of several.
---@param pages Page[]
---@return Page[][]
local function find_stacks(pages)
  local stacks, by_kind = {}, {}
  for i, page in ipairs(pages) do
    local kind, after = stack.describe(page), pages[i + 1]
    local starts_array = #outer_shape(page) > 0 and after and not after.description
    if starts_array or not by_kind[kind] then
      by_kind[kind] = {}
      stacks[#stacks + 1] = by_kind[kind]
    end
    table.insert(by_kind[kind], page)
  end
  return stacks
end

---@param path string
---@param all Page[]
---@param series integer?
---@return Header
function plain.open(path, all, series)
  local stacks, names = find_stacks(stack.full_size(all)), {}
  for i, pages in ipairs(stacks) do
    names[i] = ("%d pages of %s, from page %d"):format(#pages, stack.describe(pages[1]),
      pages[1].number)
  end
  local pages = stacks[1 + header.choose(path, "series", series, #stacks, names)]
  local h = stack.header(pages, find_axes(pages))
  h.series = #stacks
  local spacing, unit = stack.resolution(pages[1])
  if spacing and unit then -- without a unit, the tags give only the shape of a pixel
    stack.calibrate(h, path, spacing, { unit }, lengths.FLOAT_DIGITS)
  elseif spacing and math.abs(spacing[1] / spacing[2] - 1) > 1e-3 then
    formats.warn_of_spacing(path, "has pixels %.4g times as wide as high, but no unit",
      spacing[1] / spacing[2])
  end
  return h
end

return plain
