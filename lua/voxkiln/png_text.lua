-- A picture as a PNG in base64, for terminals and web pages.
local core = require("voxkiln.core")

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
---@return string text
---@return integer size of the PNG, in bytes
return function(picture)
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
  local bytes = file:read("a")
  return base64(bytes), #bytes
end
