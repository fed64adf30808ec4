-- A table in a report. Only its first page is markup. All rows follow as one hidden text, with a
-- tab between cells, from which page.js sorts, filters and turns pages: a browser holds a million
-- lines of text with ease, but not a million table rows.
local datatable = require("voxkiln.values.datatable")
local html = require("voxkiln.front.report.html")

local PAGE = 20 -- rows

local PAGER = [[
<div class="pager"><input type="search" placeholder="Filter" aria-label="Filter the rows" hidden>
<output>1 to %d of %d</output>
<button data-turn="first" hidden>First</button><button data-turn="back" hidden>Previous</button>
<button data-turn="on" hidden>Next</button><button data-turn="last" hidden>Last</button></div>]]

---@param cell Cell
---@return string
local function encode(cell)
  local shown = html.show(cell)
  return type(cell) == "string" and html.text((shown:gsub("[\t\r\n]", " "))) or shown
end

-- Numbers line up on the right, and sort by value.
---@param t DataTable
---@param name string
---@return string
local function class_of(t, name)
  local column = datatable.column(t, name)
  for i = 1, #t do
    local cell = column[i]
    if cell ~= nil and type(cell) ~= "number" then
      return ""
    end
  end
  return ' class="number"'
end

---@param t DataTable
---@param names string[]
---@return DataTable
local function narrowed(t, names)
  local columns = {}
  for _, name in ipairs(names) do
    columns[name] = datatable.column(t, name)
  end
  return datatable.new(names, columns, #t)
end

---@param item {table: DataTable, columns: string[]?, caption: string?}
---@return string
return function(item)
  local t = item.columns and narrowed(item.table, item.columns) or item.table
  local classes, headings, shown, lines = {}, {}, {}, {}
  for i, name in ipairs(t.columns) do
    classes[i] = class_of(t, name)
    headings[i] = ('<th scope="col"%s>%s</th>'):format(classes[i], html.element("button", name))
  end
  for index, cells in datatable.encoded_rows(t, encode) do
    lines[index] = table.concat(cells, "\t") .. "\n"
    if index <= PAGE then
      for i, cell in ipairs(cells) do
        cells[i] = ("<td%s>%s</td>"):format(classes[i], cell)
      end
      shown[index] = "<tr>" .. table.concat(cells) .. "</tr>\n"
    end
  end
  return table.concat({
    ('<section class="table" data-page="%d">'):format(PAGE),
    html.element("h3", item.caption),
    '<div class="scroll"><table><thead><tr>',
    table.concat(headings),
    "</tr></thead>\n<tbody>",
    table.concat(shown),
    "</tbody></table></div>",
    #t > PAGE and PAGER:format(PAGE, #t) or "",
    '<div class="rows" hidden>',
    table.concat(lines),
    "</div></section>",
  })
end
