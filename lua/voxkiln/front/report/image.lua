-- A picture in a report, as a PNG in the page's own text.
local html = require("voxkiln.front.report.html")
local png_text = require("voxkiln.front.png_text")

---@param item {picture: Picture, caption: string?}
---@return string
return function(item)
  local width, height = table.unpack(item.picture.size)
  local source = "data:image/png;base64," .. png_text(item.picture)
  local image = '<img width="%d" height="%d" alt="%s" src="%s">'
  local description = html.text(item.caption or "A picture")
  return html.figure(image:format(width, height, description, source), item.caption)
end
