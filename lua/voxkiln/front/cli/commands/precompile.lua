local arguments = require("voxkiln.front.cli.arguments")
local core = require("voxkiln.core")
local kernel = require("voxkiln.kit.kernel")
local settings = require("voxkiln.base.settings")
local variant_list = require("voxkiln.front.precompile.variant_list")
local variants = require("voxkiln.front.precompile.variants")

---@param flags table<string, any>
---@return string[]
local function targets_of(flags)
  if not flags.arch then
    local device = core.device()
    if device.kind ~= "cuda" and settings.device() == "auto" then
      arguments.misuse(
        "there is no GPU here to ask; say which to compile for, as in --arch sm_80,sm_90")
    end
    return { device.target }
  end
  local targets = {}
  for name in flags.arch:gmatch("[^,%s]+") do
    if not (name:find("^sm_%d%d%d?$") or name == "cpu" or name == "emulate") then
      arguments.misuse("'%s' is not an architecture; write it as sm_90, cpu or emulate", name)
    end
    targets[#targets + 1] = name
  end
  if #targets == 0 then
    arguments.misuse("--arch needs a value, as in --arch sm_80,sm_90")
  end
  return targets
end

-- A line that cannot be used is reported, and costs the others nothing.
---@param list string
---@return Plan[] plans
---@return integer failures
local function recorded(list)
  local plans, failures = {}, 0
  for _, variant in ipairs(variant_list.read(list)) do
    local ok, problem = pcall(variants.add_recorded, plans, variant)
    if not ok then
      failures = failures + 1
      io.stderr:write(("voxkiln: %s:%d: %s\n"):format(list, variant.line, problem))
    end
  end
  return plans, failures
end

---@param words string[]
---@param flags table<string, any>
---@return Plan[] plans
---@return integer failures
local function plans_of(words, flags)
  if (words[1] and 1 or 0) + (flags.all and 1 or 0) + (flags.from and 1 or 0) ~= 1 then
    arguments.misuse("precompile takes one of TEMPLATE [NAME=a,b...], --all and --from LIST")
  elseif flags.from then
    return recorded(flags.from)
  end
  local plans = {}
  if flags.all then
    for _, name in ipairs(kernel.builtin_names()) do
      variants.add_declared(plans, { builtin = name })
    end
    return plans, 0
  end
  local origin = kernel.find(words[1], ".")
  local values, bad_word = variants.parse({ table.unpack(words, 2) })
  if not values then
    arguments.misuse("expected NAME=a,b... after the template, not '%s'", bad_word)
  elseif next(values) or flags.entry or not variants.add_declared(plans, origin) then
    variants.add_combinations(plans, origin, values, flags.entry)
  end
  return plans, 0
end

---@type Command
return {
  usage = {
    { "precompile TEMPLATE [NAME=a,b...]", "compile every combination; a path or a built-in" },
    { "precompile --all | --from LIST", "the built-ins, or what --record listed" },
  },
  flags = {
    all = { help = "the built-in templates" },
    from = { value = "LIST", help = "the variants that runs recorded" },
    arch = { value = "A,B", help = "such as sm_80,sm_90, or cpu; by default this machine's GPU" },
    entry = { value = "NAME", help = "a C++ instance to compile too, such as 'project<AlongX>'" },
    jobs = { value = "N", help = "how many compile at once; by default one a core" },
  },
  run = function(words, flags)
    local jobs = math.tointeger(tonumber(flags.jobs or core.cores) or 0)
    if not jobs or jobs < 1 or jobs > 1024 then
      arguments.misuse("--jobs must be a whole number from 1 to 1024, not '%s'", flags.jobs)
    end
    local plans, failed = plans_of(words, flags)
    local targets, started = targets_of(flags), core.seconds()
    for _, problem in ipairs(variants.compile(plans, targets, jobs --[[@as integer]])) do
      failed = failed + 1
      io.stderr:write("voxkiln: ", problem, "\n")
    end
    local stats = core.stats()
    if not flags.quiet then
      print(
        ("%s: %d compiled, %d already in the cache, %d failed, in %.1f s"):format(
          table.concat(targets, ", "), stats.compiles, stats.cache_hits, failed,
          core.seconds() - started)
      )
    end
    return failed > 0 and 1 or 0
  end,
}
