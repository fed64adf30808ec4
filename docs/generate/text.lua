-- Building a generated file, a line at a time.
local text = {}

local WIDTH = 100

local Lines = {}
Lines.__index = Lines

function text.lines()
  return setmetatable({}, Lines)
end

function Lines:add(format, ...)
  self[#self + 1] = select("#", ...) > 0 and format:format(...) or format or ""
end

-- One paragraph, with `prefix` before each line.
function Lines:wrap(paragraph, prefix)
  prefix = prefix or ""
  local line
  for word in paragraph:gmatch("%S+") do
    -- Markdown would take a line that starts so for a list or a heading.
    local may_lead = not (word:find("^[-+#=>]+$") or word:find("^%d+[.)]$"))
    if line and #line + #word >= WIDTH and may_lead then
      self:add(line)
      line = nil
    end
    line = line and line .. " " .. word or prefix .. word
  end
  self[#self + 1] = line
end

function Lines:join()
  return table.concat(self, "\n"):gsub("\n+$", "") .. "\n"
end

-- Iterates over the paragraphs of an operation's summary and description.
function text.paragraphs(declaration)
  local prose = ("%s\n\n%s\n\n"):format(declaration.summary or "", declaration.description or "")
  return prose:gmatch("(%S.-)\n%s*\n")
end

function text.capitalized(name)
  return (name:gsub("^%l", string.upper))
end

return text
