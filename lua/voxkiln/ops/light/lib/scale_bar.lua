-- A scale bar with its length in writing, in a picture's lower left corner.
local kit = require("voxkiln.kit")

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

---@param text string
---@return Array stencil
---@return integer width
local function lettering(text)
  local dots, pitch = {}, GLYPH_WIDTH + 1
  local width = #text * pitch - 1
  for y = 1, GLYPH_HEIGHT do
    for x = 0, width - 1 do
      local glyph = GLYPHS[text:sub(x // pitch + 1, x // pitch + 1)]
      local row = tonumber(glyph:sub(y, y), 32) << 1
      dots[#dots + 1] = row >> GLYPH_WIDTH - x % pitch & 1
    end
  end
  return kit.array.from_list("u8", dots), width
end

-- The longest of 1, 2 and 5 times a power of ten that is within a third of the picture.
---@param extent number
---@return number
local function round_length(extent)
  local power = 10 ^ math.floor(math.log(extent / 3, 10))
  local times = extent / 3 / power
  return power * (times >= 5 and 5 or times >= 2 and 2 or 1)
end

---@param stamp Kernel that of templates/io/picture.cu
---@param p Picture
---@param extent number the picture's width in the world
---@param unit string?
---@param length number?
return function(stamp, p, extent, unit, length)
  local width, height = table.unpack(p.size)
  length = length or round_length(extent)
  local text = ("%g"):format(length) .. (unit and " " .. (UNITS[unit] or unit) or "")
  local letters <close>, dots = lettering(text)
  local solid <close> = kit.array.from_list("u8", { 1 })
  local dot, bar =
    math.max(math.min(width, height) // 200, 1), math.floor(length / extent * width + 0.5)
  local inner = math.max(bar, dots * dot)
  local box = { inner + 4 * dot, (GLYPH_HEIGHT + 6) * dot }
  local left, top = 3 * dot, height - 3 * dot - box[2]
  if bar < 1 or top < 0 or left + box[1] > width then
    kit.fail(
      "a scale bar of %s does not fit a picture of %d x %d; raise zoom, or change its length",
      text, width, height)
  end
  local function put(x, y, size, stencil, stencil_size, grey, opacity)
    stamp:launch(kit.launch.elements(size[1] * size[2]), p, width, { left + x, top + y }, size,
      stencil, stencil_size, grey, opacity)
  end
  put(0, 0, box, solid, { 1, 1 }, 0, 0.55)
  put((box[1] - dots * dot) // 2, 2 * dot, { dots * dot, GLYPH_HEIGHT * dot }, letters,
    { dots, GLYPH_HEIGHT }, 1, 1)
  put((box[1] - bar) // 2, (GLYPH_HEIGHT + 2) * dot, { bar, 2 * dot }, solid, { 1, 1 }, 1, 1)
end
