-- Numbers, units and plain boxes on a picture.
local kit = require("voxkiln.kit")

local lettering = {}

-- Five dots wide and nine high. Each letter of a glyph is a row's dots as a number in base 32.
local GLYPH_WIDTH, GLYPH_HEIGHT = 5, 9
local GLYPHS = {
  ["0"] = "ehhhhhe00",
  ["1"] = "4c4444e00",
  ["2"] = "eh1248v00",
  ["3"] = "eh161he00",
  ["4"] = "26aiv2200",
  ["5"] = "vgu11he00",
  ["6"] = "egguhhe00",
  ["7"] = "v12488800",
  ["8"] = "ehhehhe00",
  ["9"] = "ehhf11e00",
  ["."] = "00000cc00",
  ["-"] = "000e00000",
  ["+"] = "044v44000",
  [" "] = "000000000",
  e = "00ehvge00",
  m = "00qllll00",
  n = "00mphhh00",
  u = "00hhhjtgg",
  A = "4a4ahvh00",
}
local UNITS = { angstrom = "A" } -- A has its ring, and u its tail

lettering.HEIGHT = GLYPH_HEIGHT

---@param unit string?
---@return string
function lettering.unit(unit)
  return UNITS[unit] or unit or ""
end

-- In dots.
---@param text string
---@return integer
function lettering.width(text)
  return #text * (GLYPH_WIDTH + 1) - 1
end

---@param p Picture
---@param corner integer[]
---@param size integer[]
---@param stencil {dots: integer[], size: integer[]}
---@param grey number
---@param opacity number
local function stamp(p, corner, size, stencil, grey, opacity)
  kit.kernels("light/legend").stamp:launch(kit.launch.elements(size[1] * size[2]), p, p.size[1],
    corner, size, stencil.dots, stencil.size, grey, opacity)
end

---@param p Picture
---@param corner integer[]
---@param size integer[]
---@param grey number
---@param opacity? number
function lettering.box(p, corner, size, grey, opacity)
  stamp(p, corner, size, { dots = { 1 }, size = { 1, 1 } }, grey, opacity or 1)
end

---@param p Picture
---@param corner integer[]
---@param text string
---@param dot integer pixels on its side
---@param grey number
function lettering.write(p, corner, text, dot, grey)
  local dots, pitch, width = {}, GLYPH_WIDTH + 1, lettering.width(text)
  for y = 1, GLYPH_HEIGHT do
    for x = 0, width - 1 do
      local glyph = GLYPHS[text:sub(x // pitch + 1, x // pitch + 1)]
      local row = tonumber(glyph:sub(y, y), 32) << 1
      dots[#dots + 1] = row >> GLYPH_WIDTH - x % pitch & 1
    end
  end
  local stencil = { dots = dots, size = { width, GLYPH_HEIGHT } }
  stamp(p, corner, { width * dot, GLYPH_HEIGHT * dot }, stencil, grey, 1)
end

return lettering
