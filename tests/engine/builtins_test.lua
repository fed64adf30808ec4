-- Every built-in template compiles with NVRTC, for the oldest GPU and for the H100.
local core = require("voxkiln.core")
local engine = require("support.engine")
local kernel = require("voxkiln.kit.kernel")
local t = require("support.testing")
local variant_list = require("voxkiln.front.precompile.variant_list")
local variants = require("voxkiln.front.precompile.variants")
local vox = require("voxkiln")

local TARGETS = { "sm_75", "sm_90" }
local FIRST_TARGETS = os.getenv("CI") and TARGETS or { "sm_75" } -- each costs minutes

-- Templates without a %precompile line, because their code comes from the script.
local USES = {
  ["core/map"] = [[
    local v = vox.volume{size={2, 2, 2}, dtype="u8"}
    vox.map("a > t ? sqrt(a) : clamp(a, 0, 1)", {a=v, t=1})
    vox.map("x + (a >> 1)", {a=v}, {dtype="i32"})
  ]],
  ["core/stencil"] = [[
    local v = vox.volume{size={2, 2, 2}, dtype="i64"}
    local o = {outputs={"p", "q"}, dtype={"u8", "i64"}, border="mirror"}
    vox.map("p = a[1,0,-1] > x; q = floor(a / t) + (a >> t & 5) * min(a, t)", {a=v, t=3}, o)
  ]],
}

local function first_variants(origin, lines)
  local firsts = {}
  for i, values in ipairs(lines) do
    local plans = {}
    variants.add_combinations(plans, origin, values)
    firsts[i] = plans[1]
  end
  return firsts
end

local function recorded_variants(name)
  local use = assert(USES[name], "it needs a %precompile line, or else a use in builtins_test.lua")
  engine.run(0, { "--device=emulate", "--record=used.list", "-e", use })
  local plans = {}
  for _, variant in ipairs(variant_list.read(t.path("used.list"))) do
    if variant.origin.builtin == name then
      variants.add_recorded(plans, variant)
    end
  end
  return plans
end

for _, name in ipairs(kernel.builtin_names()) do
  engine.plain(name .. " compiles with NVRTC", function()
    t.need_nvrtc()
    local origin = { builtin = name }
    local lines = variants.declared(origin)
    local plans = #lines > 0 and first_variants(origin, lines) or recorded_variants(name)
    assert(#plans > 0, "its use did not use it")
    t.equal(table.concat(variants.compile(plans, FIRST_TARGETS, core.cores), "\n"), "")
  end)
end

if vox.device().kind == "cpu" then
  t.large("precompile --all compiles every declared variant", function()
    t.need_nvrtc()
    local output = engine.run(0, { "precompile", "--all", "--arch", table.concat(TARGETS, ",") })
    t.contains(output, ", 0 failed")
  end)
end
