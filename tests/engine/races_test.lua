-- NVIDIA's racecheck, which sees every pair of accesses to shared memory that no barrier orders.
local engine = require("support.engine")
local install = require("support.install")
local t = require("support.testing")

if engine.on_gpu then
  t.large("no built-in kernel has a race in shared memory", function()
    install.need("compute-sanitizer")
    local command = "cd %s && VOXKILN_LINE_INFO=1 compute-sanitizer --tool racecheck %s %s %s"
    local status, output = t.shell(command:format(t.quote(t.path()), t.quote(t.program),
      "--device cuda run", t.quote(engine.fixture("every_kernel.lua"))))
    t.equal(status, 0, output)
    t.contains(output, "0 hazards displayed (0 errors, 0 warnings)")
  end)
end
