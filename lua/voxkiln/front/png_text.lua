-- A picture as a PNG in base64, for terminals and web pages.
local core = require("voxkiln.core")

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
  return core.base64(bytes), #bytes
end
