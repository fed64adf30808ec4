-- Device memory: when it is released, shared and refused.
local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

local MIB = 1 << 20

local function megabytes(count)
  return vox.volume({ size = { 1024, 1024, count }, dtype = "u8" })
end

-- Returns a function that gives the MiB allocated since, and their peak.
local function meter()
  collectgarbage()
  local before = vox.stats({ reset_peak = true }).bytes_in_use
  return function()
    local stats = vox.stats()
    return (stats.bytes_in_use - before) / MIB, (stats.peak_bytes - before) / MIB
  end
end

engine.on("cpu cuda", "of 1,000 large temporaries only a few are alive at once", function()
  local used = meter()
  for _ = 1, 1000 do
    megabytes(8)
  end
  local _, peak = used()
  assert(peak <= 3 * 8, peak .. " MiB")
end)

t.case("<close> and free release at once, also on an error", function()
  local used, escaped = meter(), nil
  t.fails(function()
    local v <close> = megabytes(1)
    local a <close> = engine.array("u8", MIB)
    escaped = { v, a }
    t.equal(used(), 2)
    error("stop")
  end, "stop")
  t.equal(used(), 0)
  for _, value in ipairs(escaped) do
    value:free() -- a second time is harmless
    t.contains(tostring(value), "(freed)")
    t.fails(function()
      value:totable()
    end, "was freed")
  end
end)

t.case("with shares its voxels until either volume is written", function()
  local poke =
    vox.kernel({ source = "__global__ void poke(char *out, const char *in) { *out = *in + 5; }" })
  local used = meter()
  local original = vox.volume({ size = { 1024, 1024, 1 }, dtype = "i8" })
  local views = engine.list(4, function(i)
    return original:with({ spacing = i + 1 })
  end)
  t.equal(used(), 1)
  poke:launch(engine.ONE, views[1], views[4])
  t.equal(used(), 2, "reading copies nothing")
  views[2]:set(0, 0, 0, 6)
  views[3]:fill({ value = 0 })
  original:set(0, 0, 0, 7)
  original:free()
  local firsts = engine.list(4, function(i)
    return views[i + 1]:get(0, 0, 0)
  end)
  t.equal(firsts, { 5, 6, 0, 0 })
  t.equal(used(), 4)
end)

t.case("under a cap garbage is collected, and running out loses nothing", function()
  local code = [[
    local function make(slices) return vox.volume{size={1024, 1024, slices}, dtype="u8"} end
    local kept = make(6):set(1, 2, 3, 42)
    for _ = 1, 20 do make(3) end
    local view = kept:with{spacing=2}
    for _, attempt in ipairs{
      function() make(5) end,
      function() view:set(1, 2, 3, 0) end,
      function() kept:texture() end,
    } do
      print(select(2, pcall(attempt)))
    end
    print(kept:get(1, 2, 3), view:get(1, 2, 3), make(4).size.z, vox.stats().peak_bytes >> 20)
  ]]
  local output = engine.run(0, { "--memory", "10M", "-e", code, VOXKILN_MEMORY = "1K" })
  t.contains(
    output,
    "volume: out of device memory: 5.0 MiB more is needed, with 6.0 MiB of 10.0 MiB"
  )
  t.contains(output, "set: out of device memory", "texture: out of device", "42\t42\t4\t10\n")
  t.contains(engine.run(1, { "-e", code, VOXKILN_MEMORY = "1.5MiB" }), "of 1.5 MiB in use")
end)

t.case("more than the device has is refused, and it goes on working", function()
  t.fails(function()
    vox.array({ dtype = "f64", length = 1 << 40 })
  end, "out of device memory: 8.0 TiB more is needed")
  t.equal(engine.array("u8", { 1, 2 }), { 1, 2 })
end)

-- It passes our own check, and may starve other processes for a moment.
if engine.on_gpu then
  t.large("the driver's refusal is out of memory too", function()
    t.fails(function()
      vox.array({ dtype = "u8", length = vox.device().memory - vox.stats().bytes_in_use })
    end, "out of device memory")
    t.equal(engine.array("u8", { 1, 2 }), { 1, 2 })
  end)
end
