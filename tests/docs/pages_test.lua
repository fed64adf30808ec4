-- Every code block of the README and the manual runs, and every link leads somewhere.
local core = require("voxkiln.core")
local engine = require("support.engine")
local install = require("support.install")
local markdown = require("docs.markdown")
local paths = require("voxkiln.base.paths")
local samples = require("docs.samples")
local t = require("support.testing")
local vox = require("voxkiln")

local pages = { install.top .. "/README.md", table.unpack(vox.files(install.top .. "/docs/*.md")) }

-- Programs that blocks call, and that a host which only runs the archive may lack.
local TOOLS = { "cc", "cmake", "pkg-config", "lua5.4", "python3", "mpirun", "man" }

local function count(blocks, test)
  local found = 0
  for _, block in ipairs(blocks) do
    found = found + (test(block) and 1 or 0)
  end
  return found
end

-- Returns the exit status and the output.
local function run_page(page, is_large)
  local text = t.read(page)
  local blocks = markdown.parse(text)
  local function has(mark, pattern)
    return 0
      < count(blocks, function(block)
        return (is_large or not block.large) and block[mark] and block.code:find(pattern or "")
      end)
  end
  for _, tool in ipairs(TOOLS) do
    if has("code", "%f[%S]" .. tool:gsub("%p", "%%%0") .. " ") then
      install.need(tool)
    end
  end
  if text:find("\n```python") then
    install.with_python()
  end
  if has("code", "precompile .*sm_%d") then
    t.need_nvrtc()
  end
  local _ <close> = has("code", "sudo ") and install.borrow_system() or nil
  samples.write("page", text)
  install.run("ln -s %s %s", t.root .. "/examples", t.path("page"))
  if has("checkout") then
    install.clone(t.path("page/checkout"))
  end
  local command = t.command({
    "run",
    t.tests .. "/docs/run_page.lua",
    page,
    is_large and "--large" or nil,
    PATH = ("%s:%s/docs/bin:%s"):format(paths.folder(t.program), t.tests, os.getenv("PATH")),
    OMPI_ALLOW_RUN_AS_ROOT = "1", -- as CI does
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM = "1",
    OMPI_MCA_pml = "ob1",
    OMPI_MCA_btl = "self,vader",
    ARCH = vox.device().target, -- the host that a page precompiles for is this one
    VOXKILN_TEST_PREFIX = has("installed") and install.prefix() or nil,
  })
  return t.shell(("cd %s && %s </dev/null"):format(t.quote(t.path("page")), command))
end

local function check_page(page, is_large)
  return function()
    local status, output = run_page(page, is_large)
    t.equal(status, 0, output)
  end
end

for _, page in ipairs(pages) do
  local name, parses, blocks = paths.name(page), pcall(markdown.parse, t.read(page))
  local large = count(parses and blocks or {}, function(block)
    return block.large
  end)
  local but = large > 0 and (", but for %d that need --large"):format(large) or ""
  engine.plain(("the blocks of %s run%s"):format(name, but), check_page(page, false))
  if vox.device().kind == "cuda" and t.read(page):find("\n```python gpu\n") then
    t.case(("the blocks of %s run on the GPU"):format(name), function()
      if t.shell(install.with_python():format() .. "python3 -c 'import torch'") ~= 0 then
        t.skip("that Python has no PyTorch")
      end
      check_page(page, false)()
    end)
  end
  if large > 0 and vox.device().kind == "cpu" then
    -- These build on every core, install the .deb, or precompile what other cases have by then.
    t.alone(("all the blocks of %s run"):format(name), check_page(page, true))
  end
end

local function prose_of(page)
  return select(2, markdown.parse(t.read(page)))
end

engine.plain("links lead to files and headings that exist", function()
  for _, page in ipairs(pages) do
    for file, anchor in markdown.links(prose_of(page)) do
      local target = file == "" and page or paths.join(paths.folder(page), file)
      local exists = core.file_info(target)
        and (anchor == "" or markdown.anchors(prose_of(target))[anchor])
      assert(exists, ("%s links to %s#%s"):format(page, file, anchor))
    end
  end
end)

engine.plain("the README lists every page", function()
  for i = 2, #pages do
    t.contains(t.read(pages[1]), ("(docs/%s)"):format(paths.name(pages[i])))
  end
end)

engine.plain("a block that is wrong, or that nothing would run, fails its page", function()
  for text, phrase in pairs({
    ["```lua\nlocal n = 1\n```\n```lua\nassert(n == 2, 'n is ' .. n)\n```"] = "n is 1",
    ["```lua\nos.exit(0)\n```"] = "exited with the status 0",
    ["```sh\nfalse | cat\ntrue\n```"] = "bad.md:1: it ended with the status 1",
    ["```sh large\nif then\n```"] = "syntax error",
    ["```cuda\n__global__ void f() { oops; }\n```"] = "oops",
    ["```c file=unused.c\nint x;\n```"] = "nothing runs this block",
    ["```\nvoxkiln help\n```"] = "nothing runs this block",
    ["```lua\nprint(1)\n```\n```text printed\n2\n```"] = "expected '2",
  }) do
    local status, output = run_page(t.write("bad.md", text))
    t.equal(status, 1, text)
    t.contains(output, phrase)
    t.clean_up()
  end
  t.fails(function()
    markdown.parse("Type:\n\n    voxkiln help\n")
  end, "line 3: put code between fences")
end)
