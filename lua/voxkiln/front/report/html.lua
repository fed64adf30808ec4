-- The pieces of HTML that a report is made of. Whatever is the user's goes through html.text.
local html = {}

local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;" }
local UNSHOWABLE = "\u{fffd}"

-- The page is UTF-8, and a file's name need not be.
---@param text string
---@return string
local function as_utf8(text)
  local pieces, from = {}, 1
  while true do
    local _, bad = utf8.len(text, from)
    pieces[#pieces + 1] = text:sub(from, bad and bad - 1)
    if not bad then
      return table.concat(pieces, UNSHOWABLE)
    end
    from = bad + 1
  end
end

-- Safe between tags, and in an attribute in double quotes.
---@param text string
---@return string
function html.text(text)
  return (as_utf8(text):gsub("[\0-\8\11\12\14-\31\127]", UNSHOWABLE):gsub('[&<>"]', ENTITIES))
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
