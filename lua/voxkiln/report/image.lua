-- A picture in a report, as a PNG in the page's own text.
local core = require("voxkiln.core")
local html = require("voxkiln.report.html")

local DIGITS = { ("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"):byte(1, -1) }

---@param bytes string
---@return string
local function base64(bytes)
  local padding = -#bytes % 3
  local text = (bytes .. ("\0"):rep(padding)):gsub("...", function(three)
    local n = (">I3"):unpack(three)
    local a, b, c, d = n >> 18, n >> 12 & 63, n >> 6 & 63, n & 63
    return string.char(DIGITS[a + 1], DIGITS[b + 1], DIGITS[c + 1], DIGITS[d + 1])
  end)
  return text:sub(1, #text - padding) .. ("="):rep(padding)
end

-- The PNG writer takes only files.
---@param picture Picture
---@return string
local function png_bytes(picture)
  local path = os.tmpname()
  local _ <close> = setmetatable({}, {
    __close = function()
      os.remove(path)
    end,
  })
  local output <close> = core.output_open(path)
  core.output_png(output, picture, picture.size[1], picture.size[2])
  core.output_commit(output)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

---@param item {picture: Picture, caption: string?}
---@return string
return function(item)
  local width, height = table.unpack(item.picture.size)
  local source = "data:image/png;base64," .. base64(png_bytes(item.picture))
  local image = '<img width="%d" height="%d" alt="%s" src="%s">'
  local description = html.text(item.caption or "A picture")
  return html.figure(image:format(width, height, description, source), item.caption)
end
