-- Colour maps: evenly spaced colours from a low value to a high one.
local kit = require("voxkiln.kit")

local colormaps = {}

-- The first three rise steadily in lightness, so they survive printing in grey.
local MAPS = {
  grey = { { 0, 0, 0 }, { 1, 1, 1 } },
  fire = {
    { 0, 0, 0 },
    { 0.36, 0.05, 0.36 },
    { 0.78, 0.2, 0.25 },
    { 0.98, 0.58, 0.1 },
    { 1, 0.99, 0.75 },
  },
  ocean = {
    { 0.12, 0.04, 0.3 },
    { 0.15, 0.3, 0.56 },
    { 0.1, 0.56, 0.58 },
    { 0.42, 0.78, 0.42 },
    { 0.97, 0.94, 0.35 },
  },
  inverted = { { 1, 1, 1 }, { 0, 0, 0 } },
  diverging = { { 0.15, 0.3, 0.7 }, { 0.97, 0.97, 0.97 }, { 0.72, 0.1, 0.14 } },
}

colormaps.NAMES = kit.sorted_keys(MAPS)

-- Close it.
---@param chosen string|any[]
---@return Array
function colormaps.upload(chosen)
  local colors = {}
  for i, color in ipairs(MAPS[chosen] or chosen --[=[@as any[]]=]) do
    colors[i] = kit.check(color, { type = "vector", range = { 0, 1 } }, "each colour of colormap")
  end
  if #colors < 2 then
    kit.fail("a colormap needs at least two colours")
  end
  return kit.array.from_vectors(colors)
end

return colormaps
