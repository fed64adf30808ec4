-- Other TIFFs: pages that are alike are the slices of one volume.
local header = require("voxkiln.io.header")
local stack = require("voxkiln.io.tiff.stack")

local plain = {}

-- tifffile describes the first page of each array that it writes with the array's shape.
---@param page Page
---@return string?
local function shape_of(page)
  return (page.description or ""):match('^{.-"shape": *%[([%d, ]*)%]')
end

-- Extent and order of an array of more than three axes: (t, z, y, x) or (t, c, z, y, x), unless
-- the description names them.
---@param pages Page[]
---@return string
---@return Extent
local function find_axes(pages)
  local shape, count = {}, 1
  for digits in (shape_of(pages[1]) or ""):gmatch("%d+") do
    if count < #pages then
      shape[#shape + 1] = math.tointeger(tonumber(digits)) or 0
      count = count * shape[#shape]
    end
  end
  local named = (pages[1].description or ""):match('"axes": *"([ZCT]+)')
  local axes = named and #named >= #shape and named:lower() or ({ "z", "tz", "tcz" })[#shape]
  local order, extent = "", { z = 1, c = 1, t = 1 }
  for i = 1, axes and #shape or 0 do
    order, extent[axes:sub(i, i)] = axes:sub(i, i) .. order, shape[i]
  end
  if #order > 3 or 1.0 * extent.z * extent.c * extent.t ~= #pages then
    return "z", { z = #pages, c = 1, t = 1 }
  end
  return order, extent
end

---@param path string
---@param all Page[]
---@param series integer?
---@return Header
function plain.open(path, all, series)
  local stacks, by_kind, names = {}, {}, {}
  for _, page in ipairs(stack.full_size(all)) do
    local kind = stack.describe(page)
    if not by_kind[kind] then
      by_kind[kind] = {}
      stacks[#stacks + 1] = by_kind[kind]
    end
    table.insert(by_kind[kind], page)
  end
  for i, pages in ipairs(stacks) do
    names[i] = ("%d pages of %s, from page %d"):format(
      #pages,
      stack.describe(pages[1]),
      pages[1].number
    )
  end
  local pages = stacks[1 + header.choose(path, "series", series, #stacks, names)]
  local h = stack.header(pages, find_axes(pages))
  h.series = #stacks
  local spacing, unit = stack.resolution(pages[1])
  if spacing and unit then -- without a unit, the tags give only the shape of a pixel
    stack.calibrate(h, path, spacing, { unit }, stack.FLOAT_DIGITS)
  end
  return h
end

return plain
