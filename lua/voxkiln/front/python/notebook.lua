-- How values show themselves in Jupyter.
local datatable = require("voxkiln.values.datatable")
local html = require("voxkiln.front.report.html")
local kit = require("voxkiln.kit")
local png_text = require("voxkiln.front.png_text")
local preview = require("voxkiln.front.preview")

local notebook = {}

local SLICE_ROOM, MESH_ROOM, SHOWN_ROWS = { 256, 256 }, { 480, 360 }, 20

---@param picture Picture
---@return string in base64
function notebook.png(picture)
  return (png_text(picture))
end

---@param picture Picture which is freed
---@param caption string
---@return string
local function figure(picture, caption)
  local _ <close> = picture
  local markup = '<figure style="display: inline-block; margin: 0 8px 0 0; vertical-align: top">'
    .. '<img alt="%s" src="data:image/png;base64,%s">%s</figure>'
  return markup:format(html.text(caption), png_text(picture), html.element("figcaption", caption))
end

---@type table<string, fun(value: any): string>
local SHOWN = {}

-- A slice across x or y of a streamed volume would read all of it.
function SHOWN.volume(v)
  local parts = { html.element("p", tostring(v)) }
  for axis in ((v.streamed or v.size.z == 1) and "z" or "zyx"):gmatch(".") do
    local middle = v.size[axis] // 2
    local picture = assert(preview.picture(v, "slice", { [axis] = middle }, SLICE_ROOM))
    table.insert(parts, figure(picture, ("%s = %d"):format(axis, middle)))
  end
  return table.concat(parts)
end

function SHOWN.mesh(m)
  local picture = preview.picture(m, "mesh", {}, MESH_ROOM)
  return picture and figure(picture, tostring(m)) or html.element("p", tostring(m))
end

---@param tag string
---@param names string[]
---@param text_of fun(name: string): string
---@return string
local function row(tag, names, text_of)
  local cells = {}
  for i, name in ipairs(names) do
    cells[i] = html.element(tag, text_of(name))
  end
  return ("<tr>%s</tr>"):format(table.concat(cells))
end

-- A long one shows its two ends. The classes keep MathJax from reading a cell's $ as a formula.
SHOWN["data table"] = function(t)
  local names, rows, is_cut = t.columns, {}, #t > SHOWN_ROWS + 1
  for line = 1, math.min(#t, SHOWN_ROWS + 1) do
    local index = is_cut and line > SHOWN_ROWS // 2 and #t - SHOWN_ROWS - 1 + line or line
    local is_gap = is_cut and line == SHOWN_ROWS // 2 + 1
    rows[line] = row("td", names, function(name)
      return is_gap and "..." or html.show(datatable.column(t, name)[index])
    end)
  end
  return ('<table class="tex2jax_ignore mathjax_ignore"><thead>%s</thead><tbody>%s</tbody></table>'
    .. "<p>%d row%s</p>"):format(row("th", names, tostring), table.concat(rows), #t,
    #t == 1 and "" or "s")
end

---@param value any
---@return string? markup nil for what has only its text
function notebook.html(value)
  local show = SHOWN[kit.class.of(value)]
  local is_shown, markup = pcall(show, value)
  return is_shown and markup or nil -- one that was freed, say, has its text
end

return notebook
