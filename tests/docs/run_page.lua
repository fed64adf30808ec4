-- voxkiln run tests/docs/run_page.lua PAGE [--large]
--
-- Runs a page's code blocks in order, in the current folder, and stops at the first that fails.
-- docs/development.md says what the marks on a block mean.
local page, is_large = arg[1], arg[2] == "--large"
package.path = arg[0]:gsub("[^/]*$", "../?.lua;") .. package.path

local core = require("voxkiln.core")
local install = require("support.install")
local markdown = require("docs.markdown")
local paths = require("voxkiln.base.paths")
local t = require("support.testing")
local vox = require("voxkiln")

local printed -- by the last block that ran

-- What the page's Lua sees.
local globals = setmetatable({ vox = vox, arg = { [0] = "script.lua" } }, { __index = _G })

function globals.print(...)
  local values = table.pack(...)
  for i = 1, values.n do
    values[i] = tostring(values[i])
  end
  printed = printed .. table.concat(values, "\t") .. "\n"
end

-- A reader takes a `local` of one block to last into the next, as it does in the REPL.
function globals._keep_locals()
  for i = 1, math.huge do
    local name, value = debug.getlocal(2, i)
    if not name then
      return
    end
    globals[name] = value
  end
end

local function shell(code)
  local status, output = t.shell("bash -euo pipefail -c " .. t.quote(code))
  printed = output
  if status ~= 0 then
    error(("it ended with the status %d:\n%s"):format(status, output), 0)
  end
end

local runners = {}

function runners.lua(block)
  local code, name = ("\n"):rep(block.line) .. block.code, "@" .. paths.name(page)
  local chunk = load(code .. ";_keep_locals()", name, "t", globals)
    or assert(load(code, name, "t", globals))
  chunk()
  vox.sync()
end

function runners.sh(block)
  local exports = block.installed and install.exports(os.getenv("VOXKILN_TEST_PREFIX")) or ""
  shell(
    exports .. (block.checkout and "cd checkout; unset VOXKILN_TEST_PASS\n" or "") .. block.code
  )
end

function runners.cuda(block)
  vox.kernel({ source = block.code })
end

-- A page's Python blocks share their variables, so each runs after those before it, in silence.
local earlier_python = ""

function runners.python(block)
  if block.gpu and vox.device().kind ~= "cuda" then
    return shell("python3 -c 'import ast, sys; ast.parse(sys.argv[1])' " .. t.quote(block.code))
  end
  local program = ("import contextlib\nwith contextlib.redirect_stdout(None):\n pass\n%s\n%s")
    :format(earlier_python, block.code)
  local command = install.with_python() .. "VOXKILN_DEVICE=%s python3 -W error -c %s"
  shell(command:format(vox.device().kind, t.quote(program)))
  earlier_python = earlier_python .. (" exec(%q)\n"):format(block.code):gsub("\\\n", "\\n")
end

function runners.json(block)
  shell("python3 -m json.tool <<<" .. t.quote(block.code))
end

-- A block that is saved as a file is tested by the later block that uses it.
local function is_used_later(blocks, index)
  local file = blocks[index].file
  for i = index + 1, file and #blocks or 0 do
    local name = file == "CMakeLists.txt" and "cmake " or paths.name(file)
    if blocks[i].language ~= "text" and blocks[i].code:find(name, 1, true) then
      return true
    end
  end
  return false
end

local function run(blocks, index)
  local block = blocks[index]
  if block.file then
    core.make_folders(paths.folder(block.file))
    core.write_file(block.file, block.code)
  end
  if block.large and not is_large then
    return block.language == "sh" and shell("bash -n -c " .. t.quote(block.code))
  elseif block.printed then
    return t.contains(printed, block.code)
  elseif block.language == "text" or is_used_later(blocks, index) then
    return
  end
  printed = ""
  local hint = "name its language, or mark it file=NAME and use that file in a later block"
  assert(runners[block.language], "nothing runs this block; " .. hint)(block)
end

-- An early exit would pass for success.
rawset(os, "exit", function(status)
  error("the block exited with the status " .. tostring(status), 2)
end)

local blocks = markdown.parse(t.read(page))
for index, block in ipairs(blocks) do
  local ok, problem = pcall(run, blocks, index)
  if not ok then
    error(("%s:%d: %s"):format(page, block.line, problem), 0)
  end
end
