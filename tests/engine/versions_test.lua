-- The real NVRTC 11.8, 12 and 13, from the wheels that `./dev test --large` puts in .tools/nvrtc.
local core = require("voxkiln.core")
local engine = require("support.engine")
local kernel = require("voxkiln.kit.kernel")
local t = require("support.testing")
local uses = require("support.toolkit_uses")
local variants = require("voxkiln.front.precompile.variants")
local vox = require("voxkiln")

-- The commands that compile the first variant of each template, and the uses of the libraries.
local function commands(left_out)
  local all = {}
  for _, name in ipairs(kernel.builtin_names()) do
    local origin, plans = { builtin = name }, {}
    for _, values in ipairs({ (variants.declared(origin)[1]) }) do
      variants.add_combinations(plans, origin, values)
    end
    local words = plans[1] and { "precompile", name }
    for key, value in pairs(words and plans[1].params or {}) do
      words[#words + 1] = key .. "=" .. value
    end
    all[#all + 1] = words
  end
  for name, source in pairs(uses) do
    all[#all + 1] = name ~= left_out and { "precompile", t.write(name .. ".cu", source) } or nil
  end
  return all
end

-- CUDA 11's CUB includes <iostream>.
for version, left_out in pairs({ ["11.8"] = "cub", ["12.8"] = "", ["13.0"] = "" }) do
  local declare = vox.device().kind == "cpu" and t.large or type
  declare("every template and library compiles with NVRTC " .. version, function()
    local pattern = "%s/../.tools/nvrtc/%s/nvidia/*/lib/libnvrtc.so.*"
    local library = core.glob(pattern:format(t.tests, version))[1] or t.skip("it is not installed")
    local failures = ""
    for _, words in ipairs(commands(left_out)) do
      words.VOXKILN_NVRTC, words.VOXKILN_CACHE = library, t.path("cache")
      words[#words + 1] = "--arch=" .. (version == "13.0" and "sm_120" or "sm_60")
      local status, output = t.voxkiln(words)
      failures = status == 0 and failures or failures .. output
    end
    t.equal(failures, "")
    t.contains(engine.run(0, { "cache", "list", VOXKILN_CACHE = t.path("cache") }),
      "NVRTC " .. version)
  end)
end
