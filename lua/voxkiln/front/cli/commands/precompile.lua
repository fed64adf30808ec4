local arguments = require("voxkiln.front.cli.arguments")
local compiling = require("voxkiln.kit.compiling")
local core = require("voxkiln.core")
local kernel = require("voxkiln.kit.kernel")
local operations = require("voxkiln.front.precompile.operations")
local paths = require("voxkiln.base.paths")
local registry = require("voxkiln.declare.registry")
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
    name = name == "here" and core.device().target or name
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
---@param is_sample? boolean its sizes are of no use
---@return Plan[] plans
---@return integer failures
local function recorded(list, is_sample)
  local plans, failures = {}, 0
  for _, variant in ipairs(variant_list.read(list)) do
    local ok, problem = pcall(variants.add_recorded, plans, variant, is_sample)
    if not ok then
      failures = failures + 1
      io.stderr:write(("voxkiln: %s:%d: %s\n"):format(list, variant.line, problem))
    end
  end
  return plans, failures
end

-- One template's mistake costs the others nothing.
---@param origins Origin[]
---@return Plan[] plans
---@return integer failures
local function declared(origins)
  local plans, failures = {}, 0
  for _, origin in ipairs(origins) do
    local ok, problem = pcall(variants.add_declared, plans, origin)
    if not ok then
      failures = failures + 1
      io.stderr:write("voxkiln: ", tostring(problem), "\n")
    end
  end
  return plans, failures
end

-- A folder that happens to have a built-in's name counts only with a slash.
---@param words string[]
---@return boolean
local function is_folder(words)
  local name = words[1]
  return #words == 1 and core.file_info(name) == "folder" and not name:find("^[%w_]+$")
end

---@param origin Origin
---@param values table<string, string[]>
---@return boolean
local function has_parameters(origin, values)
  local known = {}
  for _, parameter in ipairs((core.template_info(kernel.template(origin)))) do
    known[parameter.name] = true
  end
  for name in pairs(values) do
    if not known[name] then
      return false
    end
  end
  return true
end

-- Running the operation needs a compiler for this machine, which its template alone does not.
---@param plans Plan[]
---@param declaration Declaration
---@param values table<string, string[]>
---@param targets string[]
local function add_if_it_runs(plans, declaration, values, targets)
  local ok, problem = pcall(operations.add, plans, declaration, values, targets)
  if not ok then
    core.warn(("this compiles the template %s, but not all that the operation needs: %s"):format(
      declaration.name, problem))
  end
end

-- A name may be both a template's and an operation's. Each is then compiled if the values suit it.
---@param name string
---@param values table<string, string[]>
---@param flags table<string, any>
---@return Plan[]
local function named(name, values, flags)
  local plans, declaration = {}, name:find("^[%w_]+$") and registry.find(name)
  local is_template, origin = pcall(kernel.find, name, ".")
  local options = { include = flags.include, defines = flags.define, options = flags.option }
  local extras = compiling.gather(options, ".")
  local is_for_template = extras or flags.entry
  local suits = declaration and not is_for_template and operations.takes(declaration, values)
  if is_template and (not suits or has_parameters(origin, values)) then
    origin.compiling = extras
    if next(values) or flags.entry or not variants.add_declared(plans, origin) then
      variants.add_combinations(plans, origin, values, flags.entry)
    end
    if suits then
      add_if_it_runs(plans, declaration --[[@as Declaration]], values, targets_of(flags))
    end
  elseif not declaration then
    error(origin, 0)
  elseif is_for_template then
    arguments.misuse("%s is an operation; -I, -D, --option and --entry are for a template", name)
  else
    operations.add(plans, declaration, values, targets_of(flags))
  end
  return plans
end

---@param words string[]
---@param flags table<string, any>
---@return Plan[] plans
---@return integer failures
local function plans_of(words, flags)
  local forms = 0
  for _ in pairs({ words[1], flags.usual, flags.all, flags.from }) do
    forms = forms + 1
  end
  if forms ~= 1 then
    arguments.misuse(
      "precompile takes one of TEMPLATE [NAME=a,b...], --usual, --all and --from LIST")
  elseif not words[1] and (flags.include or flags.define or flags.option) then
    arguments.misuse("-I, -D and --option are for a template; a list has its own")
  elseif flags.from then
    return recorded(flags.from)
  elseif flags.usual then
    return recorded(paths.usual_variants, true)
  elseif flags.all then
    local origins = {}
    for i, name in ipairs(kernel.builtin_names()) do
      origins[i] = { builtin = name }
    end
    return declared(origins)
  elseif is_folder(words) then
    if flags.include or flags.define or flags.option or flags.entry then
      arguments.misuse("%s is a folder; -I, -D, --option and --entry are for a template", words[1])
    end
    return declared(variants.declaring_in(words[1]))
  end
  local values, bad_word = variants.parse({ table.unpack(words, 2) })
  if not values then
    arguments.misuse("expected NAME=a,b... after the template, not '%s'", bad_word)
  end
  return named(words[1], assert(values), flags), 0
end

---@type Command
return {
  usage = {
    { "precompile TEMPLATE [NAME=a,b...]", "compile every combination; a path or a built-in" },
    { "precompile OP [T=a,b] [OPTION=a,b]", "what an operation needs for those types and options" },
    { "precompile FOLDER/", "what the %precompile lines of its templates list" },
    { "precompile --usual | --all | --from LIST", "the built-ins, or what --record listed" },
  },
  flags = {
    usual = { help = "the variants of the built-ins that most work needs" },
    all = { help = "the built-in templates" },
    from = { value = "LIST", help = "the variants that runs recorded" },
    arch = { value = "A,B", help = "such as sm_80,sm_90, cpu or here; by default this GPU" },
    entry = { value = "NAME", help = "a C++ instance to compile too, such as 'project<AlongX>'" },
    include = { value = "FOLDER", short = "I", help = "or -I; where #include looks" },
    define = { value = "NAME=X", short = "D", help = "or -D; a macro" },
    option = { value = "OPTION", repeats = true, help = "for NVRTC: --option=--use_fast_math" },
    jobs = { value = "N", help = "how many compile at once; by default one a core" },
  },
  run = function(words, flags)
    local jobs = math.tointeger(tonumber(flags.jobs or core.cores) or 0)
    if not jobs or jobs < 1 or jobs > 1024 then
      arguments.misuse("--jobs must be a whole number from 1 to 1024, not '%s'", flags.jobs)
    end
    local started, plans, failed = core.seconds(), plans_of(words, flags)
    local targets, before = targets_of(flags), core.stats()
    for _, problem in ipairs(variants.compile(plans, targets, jobs --[[@as integer]])) do
      failed = failed + 1
      io.stderr:write("voxkiln: ", problem, "\n")
    end
    local stats = core.stats()
    if not flags.quiet then
      print(
        ("%s: %d compiled, %d already in the cache, %d failed, in %.1f s"):format(
          table.concat(targets, ", "), stats.compiles - before.compiles,
          stats.cache_hits - before.cache_hits, failed,
          core.seconds() - started)
      )
    end
    return failed > 0 and 1 or 0
  end,
}
