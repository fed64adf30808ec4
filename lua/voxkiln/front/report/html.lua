-- The pieces of HTML that a report is made of. Whatever is the user's goes through html.text.
local json = require("voxkiln.io.formats.json")

local html = {}

local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;" }
local UNSHOWABLE = "\u{fffd}"

-- Safe between tags, and in an attribute in double quotes.
---@param text string
---@return string
function html.text(text)
  return (json.as_utf8(text):gsub("[\0-\8\11\12\14-\31\127]", UNSHOWABLE):gsub('[&<>"]', ENTITIES))
end

-- As print shows a table's cell: floats have six digits.
---@param value any
---@return string plain text
function html.show(value)
  if math.type(value) == "float" then
    return value ~= value and "nan" or ("%.6g"):format(value)
  end
  return value == nil and "" or tostring(value)
end

---@param tag string
---@param text string?
---@return string markup none if there is no text
function html.element(tag, text)
  return text and ("<%s>%s</%s>"):format(tag, html.text(text), tag) or ""
end

---@param text string
---@return string
function html.code(text)
  return "<pre>" .. html.element("code", text) .. "</pre>"
end

---@param facts any[][] each a name and a value
---@return string
function html.facts(facts)
  local items = {}
  for i, fact in ipairs(facts) do
    items[i] = html.element("dt", html.show(fact[1])) .. html.element("dd", html.show(fact[2]))
  end
  return "<dl><div>" .. table.concat(items, "</div>\n<div>") .. "</div></dl>"
end

---@param markup string
---@param caption string?
---@return string
function html.figure(markup, caption)
  return "<figure>" .. markup .. html.element("figcaption", caption) .. "</figure>"
end

return html
