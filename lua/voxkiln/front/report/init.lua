-- A report: one HTML page that needs no other file. Items become markup as they are added, so it
-- holds no device memory.
local html = require("voxkiln.front.report.html")
local items = require("voxkiln.front.report.items")
local kit = require("voxkiln.kit")
local origin = require("voxkiln.front.report.origin")
local paths = require("voxkiln.base.paths")

local report = {}

---@class Report
---@field title string
---@field _title string
---@field _items string[]
---@field _origin string
---@field [string] function

-- The policy makes a browser refuse to fetch anything.
local HEAD = [[
<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:;
  style-src 'unsafe-inline'; script-src 'unsafe-inline'">
]]

local Report = kit.class.define({
  class = "report",
  shown = { "title" },
  advice = "add to it with add(item)",
})

function Report.__tostring(self)
  local count = #self._items
  return ("report '%s' of %d item%s"):format(self._title, count, count == 1 and "" or "s")
end

-- Adds all of the items, or none if one is wrong.
---@param self Report
---@param content table<integer, any>
---@param count integer
local function append(self, content, count)
  local rendered = {}
  for i = 1, count do
    rendered[i] = items.render(content[i], "item " .. #self._items + i)
  end
  table.move(rendered, 1, count, #self._items + 1, self._items)
end

---@param self Report
---@param ... any
---@return Report
function Report.methods.add(self, ...)
  if kit.class.of(self) ~= Report.class then
    kit.fail("add is a method: write report:add(...), with a colon")
  end
  append(self, { ... }, select("#", ...))
  return self
end

---@param o {title: string, content: any[], options: table, script: string|boolean}
---@return Report
function report.new(o)
  local self, last = setmetatable({ _title = o.title, _items = {}, _origin = "" }, Report), 0
  for key in pairs(o.content) do -- so that a nil is reported, and does not end the list
    if math.type(key) ~= "integer" then
      kit.fail("content is a list of items, so put %s= inside one: {%s=...}", key, key)
    end
    last = math.max(last, key)
  end
  append(self, o.content, math.min(last, #o.content + 1))
  self._origin = origin(o)
  return self
end

---@param name string
---@return string
local function asset(name)
  local file <close> = assert(io.open(paths.lua .. "/front/report/" .. name, "rb"))
  return file:read("a")
end

-- Gives `put` the page, a piece at a time, for the HTML format.
---@param self Report
---@param put fun(markup: string)
function Report.emit(self, put)
  put(HEAD .. html.element("title", self._title))
  put("\n<style>\n" .. asset("page.css") .. "</style>\n<main>\n" .. html.element("h1", self._title))
  for _, markup in ipairs(self._items) do
    put("\n")
    put(markup)
  end
  put("\n</main>\n<footer>\n" .. self._origin .. "\n</footer>\n")
  put("<script>\n" .. asset("page.js") .. "</script>\n</html>\n")
end

return report
