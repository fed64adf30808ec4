-- The code blocks, links and headings of a page of the manual.
local markdown = {}

local MARKS = { large = true, checkout = true, installed = true, printed = true, gpu = true }

local function open_block(info, line)
  local block = { language = info:match("^%S*"), line = line }
  for word in info:gmatch("%s(%S+)") do
    local file = word:match("^file=(.+)")
    assert(file or MARKS[word], ("line %d: a block cannot be marked %s"):format(line, word))
    block[file and "file" or word] = file or true
  end
  block.large = block.large or block.checkout
  return block
end

-- Returns the fenced blocks, and the text around them. A block has `language`, `code`, the `line`
-- of its opening fence, and the marks that follow its language.
function markdown.parse(text)
  local blocks, prose, number = {}, {}, 0
  local block, closing, indent
  for line in text:gmatch("([^\n]*)\n?") do
    number = number + 1
    local space, fence, info = line:match("^( *)(```+)(.*)$")
    if block and fence == closing and info == "" then
      block.code = table.concat(block, "\n") .. "\n"
      blocks[#blocks + 1], block = block, nil
    elseif block then
      block[#block + 1] = line:sub(#indent + 1)
    elseif fence then
      block, closing, indent = open_block(info, number), fence, space
    else
      local is_indented_code = line:find("^    %S") and prose[#prose] == ""
      assert(not is_indented_code, ("line %d: put code between fences"):format(number))
      prose[#prose + 1] = line
    end
  end
  assert(not block, block and ("line %d: this block never ends"):format(block.line))
  return blocks, table.concat(prose, "\n")
end

-- The set of a page's anchors, as forges make them from its headings.
function markdown.anchors(prose)
  local anchors = {}
  for heading in ("\n" .. prose):gmatch("\n#+ ([^\n]+)") do
    anchors[heading:lower():gsub("[^%w _-]", ""):gsub(" ", "-")] = true
  end
  return anchors
end

-- Iterates over the file and the anchor of each link. Either may be empty.
function markdown.links(prose)
  return prose:gsub("`[^`\n]*`", ""):gmatch("%]%(([^):#]*)#?([^):]*)%)")
end

return markdown
