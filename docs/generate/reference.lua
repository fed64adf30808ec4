-- docs/reference.md: what `voxkiln help` says of each operation, as Markdown.
local errors = require("voxkiln.base.errors")
local help = require("voxkiln.front.help")
local text = require("text")

local OPENING = [[
# Reference

<!-- Made by ./dev docs from the declarations in lua/voxkiln/ops. Edit those. -->

Every operation, as `voxkiln help NAME` explains it. `vox.NAME(input, {options})` and
`input:NAME{options}` are the same call. An option is shown with its default, if it has one.
[Workflows](workflows.md) has the conventions that they share.
]]

-- Declarations are plain text, but for `code`.
local function escaped(plain)
  return (plain .. "``"):gsub("([^`]*)(`[^`]*`)", function(words, code)
    return words:gsub("[*<[\\]", "\\%0") .. (code == "``" and "" or code)
  end)
end

local function cell(plain)
  return (escaped(plain):gsub("|", "\\|"):gsub("%s+", " "))
end

local function title(family)
  return family == "io" and "Input and output" or "The family " .. family
end

local function add_operation(out, declaration)
  out:add("### %s\n\n`%s`\n", declaration.name, help.usage(declaration))
  for paragraph in text.paragraphs(declaration) do
    out:wrap((escaped(paragraph)))
    out:add()
  end
  local rows = help.parameters(declaration)
  if #rows > 0 then
    out:add("| argument | meaning |\n| --- | --- |")
    for _, row in ipairs(rows) do
      out:add("| `%s` | %s |", row[1], cell(row[2]))
    end
    out:add()
  end
  if declaration.returns then
    out:wrap(("Returns %s."):format(escaped(help.returns(declaration))))
    out:add()
  end
  out:add("```lua\n%s\n```\n", help.dedent(declaration.example))
end

return function()
  local out, families = text.lines(), help.families()
  out:add(OPENING)
  out:add("| family | operations |\n| --- | --- |")
  for _, family in ipairs(errors.sorted_keys(families)) do
    local links = {}
    for i, declaration in ipairs(families[family]) do
      links[i] = ("[%s](#%s)"):format(declaration.name, declaration.name)
    end
    out:add("| %s | %s |", family, table.concat(links, ", "))
  end
  out:add()
  for _, family in ipairs(errors.sorted_keys(families)) do
    out:add("## %s\n", title(family))
    for _, declaration in ipairs(families[family]) do
      add_operation(out, declaration)
    end
  end
  return out:join()
end
