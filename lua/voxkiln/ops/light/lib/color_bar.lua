-- A colour bar with round numbers, on a strip to the right of a picture.
local kit = require("voxkiln.kit")
local lettering = require("lib.lettering")
local launch = kit.launch

local color_bar = {}

local LEAST_HEIGHT, MARGIN, BAR = 72, 6, 10 -- in dots

---@alias ColorScale {map: Array, low: number, high: number}

---@type Parameter
color_bar.option = {
  type = "boolean|unit",
  default = false,
  help = "adds one at the right, which makes the picture wider; a unit is written above it",
}

-- About `count` round numbers within a range, as text.
---@param scale ColorScale
---@param count integer
---@return {text: string, share: number}[]
local function ticks(scale, count)
  local low, high = math.min(scale.low, scale.high), math.max(scale.low, scale.high)
  local rough, list = (high - low) / count, {}
  if not (rough > 0 and rough < math.huge) then
    return { { text = ("%g"):format(math.abs(low) < math.huge and low or 0), share = 0.5 } }
  end
  local power = 10 ^ math.floor(math.log(rough, 10))
  local step = power * (rough <= power and 1 or rough <= 2 * power and 2 or rough <= 5 * power and 5
    or 10)
  local first = -(-(low / step - 1e-9) // 1)
  for i = 0, math.min((high / step + 1e-9) // 1 - first, count) do
    local value = (first + i) * step + 0.0
    local share = (value - scale.low) / (scale.high - scale.low)
    list[#list + 1] = { text = ("%.10g"):format(value), share = share }
  end
  return list
end

-- The picture with its bar, if the options ask for one. It takes over `p`.
---@param p Picture
---@param o {color_bar: boolean|string, background: Vector?}
---@param scale ColorScale
---@return Picture
function color_bar.beside(p, o, scale)
  if not o.color_bar then
    return p
  end
  local _ <close>, width, height = p, table.unpack(p.size)
  local dot, paper = math.max(height // 280, 1), o.background or { 1, 1, 1 }
  local sheet_height, line = math.max(height, LEAST_HEIGHT), lettering.HEIGHT * dot
  local unit = type(o.color_bar) == "string" and lettering.unit(o.color_bar --[[@as string]])
  local top = sheet_height // 12 + 2 * line
  local corner, size = { width + MARGIN * dot, top }, { BAR * dot, sheet_height - 2 * top }
  local marks, widest = ticks(scale, math.min(math.max(size[2] // (2 * line), 2), 8)), 0
  for _, mark in ipairs(marks) do
    widest = math.max(widest, lettering.width(mark.text))
  end
  local left = corner[1] + size[1]
  local sheet = kit.picture.empty(left + (widest + 2 * MARGIN) * dot, sheet_height)
  local kernels, ink = kit.kernels("light/legend"), paper[1] + paper[2] + paper[3] > 1.5 and 0 or 1
  kernels.mount:launch(launch.elements(sheet.size[1] * sheet_height), sheet, sheet.size, p, p.size,
    paper)
  lettering.box(sheet, { corner[1] - 1, top - 1 }, { size[1] + 2, size[2] + 2 }, ink)
  kernels.fill_bar:launch(launch.elements(size[1] * size[2]), sheet, sheet.size[1], corner, size,
    scale.map, #scale.map // 3)
  for _, mark in ipairs(marks) do
    local y = top + math.floor((1 - mark.share) * (size[2] - 1) + 0.5)
    lettering.box(sheet, { left, y - dot // 2 }, { 3 * dot, dot }, ink)
    lettering.write(sheet, { left + MARGIN * dot, y - 7 * dot // 2 }, mark.text, dot, ink)
  end
  if unit then
    lettering.write(sheet, { corner[1], top - 2 * line }, unit, dot, ink)
  end
  return sheet
end

return color_bar
