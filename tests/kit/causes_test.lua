local engine = require("support.engine")
local kit = require("voxkiln.kit")
local t = require("support.testing")
local vox = require("voxkiln")

local function cause_of(...)
  local ok, message = pcall(...)
  assert(not ok and type(message) == "string", "scripts rely on errors being strings")
  return kit.cause(message)
end

t.once("an error has its cause, whatever its words are", function()
  t.equal(cause_of(vox.volume, { size = { 1 << 13, 1 << 13, 1 << 13 } }), "out_of_memory")
  t.equal(cause_of(vox.read, t.path("gone.tif")), "missing_file")
  t.equal(cause_of(vox.read), "missing_input")
  t.equal(cause_of(vox.read, t.write("out of device memory.tif", "interrupted")), "failed")
  t.equal(cause_of(error, "interrupted"), "failed")
end)

t.once("a cause outlasts the errors that are caught while cleaning up", function()
  local function work()
    local _ <close> = setmetatable({}, {
      __close = function()
        for i = 1, 500 do
          pcall(vox.grid, { size = -i })
        end
      end,
    })
    vox.read(t.path("gone.tif"))
  end
  t.equal(cause_of(work), "missing_file")
end)

engine.plain("a kernel that may not be compiled says so by its cause", function()
  local code = [[print((require("voxkiln.kit").cause(select(2, pcall(vox.kernel,
    {source="__global__ void never_compiled_before() {}"})))))]]
  t.equal(engine.run(0, { "--no-compile", "-e", code }), "not_compiled\n")
end)

t.once("a slab is retried for want of memory, not for words that sound like it", function()
  local v, calls = vox.volume({ size = { 4, 4, 64 }, stream = true }), 0
  local function run()
    calls = calls + 1
    error("out of device memory")
  end
  t.equal(cause_of(kit.map_slabs, { label = "a", inputs = { v }, run = run }), "failed")
  t.equal(calls, 1)
end)
