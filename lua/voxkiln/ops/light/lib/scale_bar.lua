-- A scale bar with its length in writing, in a picture's lower left corner.
local kit = require("voxkiln.kit")
local lettering = require("lib.lettering")

-- The longest of 1, 2 and 5 times a power of ten that is within a third of the picture.
---@param extent number
---@return number
local function round_length(extent)
  local power = 10 ^ math.floor(math.log(extent / 3, 10))
  local times = extent / 3 / power
  return power * (times >= 5 and 5 or times >= 2 and 2 or 1)
end

---@param p Picture
---@param extent number the picture's width in the world
---@param unit string?
---@param length number?
return function(p, extent, unit, length)
  local width, height = table.unpack(p.size)
  length = length or round_length(extent)
  local text = ("%g"):format(length) .. (unit and " " .. lettering.unit(unit) or "")
  local dots = lettering.width(text)
  local dot, bar =
    math.max(math.min(width, height) // 200, 1), math.floor(length / extent * width + 0.5)
  local inner = math.max(bar, dots * dot)
  local box = { inner + 4 * dot, (lettering.HEIGHT + 6) * dot }
  local left, top = 3 * dot, height - 3 * dot - box[2]
  if bar < 1 or top < 0 or left + box[1] > width then
    kit.fail(
      "a scale bar of %s does not fit a picture of %d x %d; raise zoom, or change its length",
      text, width, height)
  end
  lettering.box(p, { left, top }, box, 0, 0.55)
  lettering.write(p, { left + (box[1] - dots * dot) // 2, top + 2 * dot }, text, dot, 1)
  lettering.box(p, { left + (box[1] - bar) // 2, top + (lettering.HEIGHT + 2) * dot },
    { bar, 2 * dot }, 1)
end
