-- Pixels as characters, each of which stands for one pixel above another.
local characters = {}

local UPPER_HALF = "\u{2580}"
local RAMP = " .:-=+*#%@"
local PALE = 48
local CUBE = { 0, 95, 135, 175, 215, 255 } -- the levels of xterm's colours 16 to 231

---@param level integer
---@return integer
local function cube_step(level)
  return level < 48 and 0 or level < 115 and 1 or (level - 35) // 40
end

-- The nearest of xterm's colour cube and its 24 greys, which run from 8 in steps of 10. The cube's
-- steps would turn a pale colour's shading into bands of pink and green, so that goes to grey.
---@param r integer
---@param g integer
---@param b integer
---@return string
local function indexed(r, g, b)
  local i, j, k = cube_step(r), cube_step(g), cube_step(b)
  local step = math.max(0, math.min(((r + g + b) // 3 - 3) // 10, 23))
  local grey = 8 + 10 * step
  local off_cube = (r - CUBE[i + 1]) ^ 2 + (g - CUBE[j + 1]) ^ 2 + (b - CUBE[k + 1]) ^ 2
  local off_grey = (r - grey) ^ 2 + (g - grey) ^ 2 + (b - grey) ^ 2
  local chroma = math.max(r, g, b) - math.min(r, g, b)
  local is_grey = off_grey < off_cube or (chroma > 0 and chroma < PALE)
  return "5;" .. (is_grey and 232 + step or 16 + 36 * i + 6 * j + k)
end

---@param r integer
---@param g integer
---@param b integer
---@return string
local function direct(r, g, b)
  return ("2;%d;%d;%d"):format(r, g, b)
end

-- The upper pixel is a half block's ink, and the lower its background.
---@param p Pixels
---@param has_true_color boolean
---@return string
function characters.blocks(p, has_true_color)
  local color, parts = has_true_color and direct or indexed, {}
  for y = 1, p.height, 2 do
    local upper, lower, last = p.rows[y], p.rows[y + 1], nil
    for at = 1, 3 * p.width, 3 do
      local below = lower and ";48;" .. color(lower:byte(at, at + 2)) or ""
      local style = ("\27[38;%s%sm"):format(color(upper:byte(at, at + 2)), below)
      parts[#parts + 1], last = (style == last and "" or style) .. UPPER_HALF, style
    end
    parts[#parts + 1] = "\27[0m\n"
  end
  return table.concat(parts)
end

-- Brighter is denser.
---@param p Pixels
---@return string
function characters.text(p)
  local lines = {}
  for y = 1, p.height, 2 do
    local line = {}
    for at = 1, 3 * p.width, 3 do
      local light = 0
      for _, row in ipairs({ p.rows[y], p.rows[y + 1] or p.rows[y] }) do
        local r, g, b = row:byte(at, at + 2)
        light = light + 3 * r + 6 * g + b
      end
      local step = 1 + (light * (#RAMP - 1) + 2550) // 5100
      line[#line + 1] = RAMP:sub(step, step)
    end
    lines[#lines + 1] = table.concat(line):gsub(" +$", "") .. "\n"
  end
  return table.concat(lines)
end

return characters
