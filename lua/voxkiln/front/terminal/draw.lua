-- The bytes that put a picture on the screen, and leave the cursor at the start of the next line.
local characters = require("voxkiln.front.terminal.characters")
local fit_pixels = require("voxkiln.front.terminal.pixels")
local kit = require("voxkiln.kit")
local terminal = require("voxkiln.front.terminal")

local KITTY_CHUNK = 4096

---@param p Pixels
---@return string text
---@return integer size
local function as_png(p)
  local copy <close> = kit.picture.empty(p.width, p.height)
  kit.array.write(copy, 0, table.concat(p.rows))
  local text, size = require("voxkiln.front.png_text")(copy)
  return text, size
end

---@type table<string, fun(p: Pixels): string>
local ENCODERS = { text = characters.text, sixel = require("voxkiln.front.terminal.sixel") }

function ENCODERS.blocks(p)
  return characters.blocks(p, terminal.has_true_color())
end

-- With no id, the terminal sends no answer. Only the first chunk says what the picture is.
function ENCODERS.kitty(p)
  local text, chunks = as_png(p), {}
  for at = 1, #text, KITTY_CHUNK do
    local keys = ("%sm=%d"):format(at == 1 and "a=T,f=100," or "",
      at + KITTY_CHUNK <= #text and 1 or 0)
    chunks[#chunks + 1] = ("\27_G%s;%s\27\\"):format(keys, text:sub(at, at + KITTY_CHUNK - 1))
  end
  return table.concat(chunks) .. "\n"
end

function ENCODERS.iterm(p)
  local text, size = as_png(p)
  return ("\27]1337;File=inline=1;size=%d:%s\a\n"):format(size, text)
end

---@param shown Picture
---@param screen Screen
---@return string
return function(shown, screen)
  return ENCODERS[screen.method](fit_pixels(shown, screen.width, screen.height))
end
