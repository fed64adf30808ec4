-- Works out which variants to precompile, and compiles them.
local combinations = require("voxkiln.base.combinations")
local core = require("voxkiln.core")
local kernel = require("voxkiln.kit.kernel")
local kit = require("voxkiln.kit")
local paths = require("voxkiln.base.paths")

local variants = {}

local MOST_COMBINATIONS = 100000

---@class Plan
---@field template userdata
---@field params table<string, any>
---@field is_literal boolean
---@field instance string

-- Splits at the commas that are not inside brackets, so that a value can be code.
---@param text string
---@return string[]
local function split(text)
  local items, depth, start = {}, 0, 1
  for at, c in (text .. ","):gmatch("()([%(%)%[%]{},])") do
    depth = depth + (c:find("[%(%[{]") and 1 or c ~= "," and -1 or 0)
    if c == "," and depth <= 0 then
      items[#items + 1], start = text:sub(start, at - 1), at + 1
    end
  end
  return items
end

-- Reads words such as CONN=1,2,3. Returns nil and the word if one is not of that form.
---@param words string[]
---@return table<string, string[]>?
---@return string?
function variants.parse(words)
  local values = {}
  for _, word in ipairs(words) do
    local name, list = word:match("^([%w_]+)=(.+)$")
    local items = name and split(list)
    if not items or #items == 0 or values[name] then
      return nil, word
    end
    values[name] = items
  end
  return values
end

-- Checks the variant now, so that a bad value fails before anything compiles.
---@param plans Plan[]
---@param plan Plan
local function add(plans, plan)
  core.template_fill(plan.template, plan.params, plan.is_literal)
  plans[#plans + 1] = plan
end

-- The ways to take one item from each list, unless they are too many.
---@param lists table<string, string[]>
---@return table<string, string>[]
function variants.combinations(lists)
  local count = combinations.count(lists)
  if count > MOST_COMBINATIONS then
    kit.fail("that is %.0f combinations, and the limit is %d", count, MOST_COMBINATIONS)
  end
  return combinations.list(lists)
end

-- Without any late value this makes launch-time variants, and otherwise literal ones. A dtype or a
-- choice that has neither a value nor a default takes all that it can.
---@param plans Plan[]
---@param origin Origin
---@param values table<string, string[]>
---@param instance? string
function variants.add_combinations(plans, origin, values, instance)
  local template = kernel.template(origin)
  local lists, is_literal, is_code, unset_late = {}, false, {}, {}
  for name, list in pairs(values) do
    lists[name] = list
  end
  for _, parameter in ipairs((core.template_info(template))) do
    local name = parameter.name
    is_literal = is_literal or (parameter.late and lists[name] ~= nil)
    is_code[name] = parameter.type == "code"
    unset_late[#unset_late + 1] = parameter.late and not (lists[name] or parameter.default) and name
      or nil
    if not lists[name] and not parameter.default then
      lists[name] = parameter.choices and split(parameter.choices)
        or parameter.type == "dtype" and kit.dtype.names
        or nil
    end
  end
  if is_literal and #unset_late > 0 then
    kit.fail("give %s too, or no late parameter at all: then one variant serves every value",
      table.concat(unset_late, ", "))
  end
  for _, choice in ipairs(variants.combinations(lists)) do
    local params = {}
    for name, text in pairs(choice) do
      params[name] = not is_code[name] and tonumber(text) or text
    end
    add(plans,
      { template = template, params = params, is_literal = is_literal, instance = instance or "" })
  end
end

-- The values on each of the template's own %precompile lines.
---@param origin Origin
---@return table<string, string[]>[]
function variants.declared(origin)
  local declared = {}
  local _, lines = core.template_info(kernel.template(origin))
  for i, line in ipairs(lines) do
    local words = {}
    for word in line:gmatch("%S+") do
      words[#words + 1] = word
    end
    local values, bad_word = variants.parse(words)
    if not values then
      kit.fail("%s: %%precompile takes NAME=a,b..., not '%s'",
        origin.builtin or origin.file, bad_word)
    end
    declared[i] = values
  end
  return declared
end

-- False if the template has no %precompile line.
---@param plans Plan[]
---@param origin Origin
---@return boolean
function variants.add_declared(plans, origin)
  local lines = variants.declared(origin)
  for _, values in ipairs(lines) do
    variants.add_combinations(plans, origin, values)
  end
  return #lines > 0
end

-- The templates in a folder that have a %precompile line.
---@param folder string
---@return Origin[]
function variants.declaring_in(folder)
  local origins = {}
  for _, name in ipairs(core.list_folder(folder) or {}) do
    local file = paths.join(folder, name)
    if name:find("%.cu$") and paths.contents(file):find("%%precompile") then
      origins[#origins + 1] = { file = file }
    end
  end
  return origins
end

-- A list from release 0.1 must still cover its run, although these have since given up kernels.
local GAVE_TO = {
  ["segmentation/watershed"] = { -- it loaded a streamed volume, and now gives one
    ["core/compare"] = { A = { "u32", "u64" }, B = { "u32", "u64" } },
    ["core/nonzero"] = { T = { "u32" } },
    ["core/rearrange"] = { BYTES = { "1", "4", "8" } },
    ["core/scan"] = { T = { "u32", "u64" } },
    ["segmentation/seams"] = {},
  },
  ["segmentation/thickness"] = { ["core/rearrange"] = { BYTES = { "4" } } }, -- it now streams
  ["mesh/tree"] = { ["core/sort"] = { T = { "u64" } }, ["core/scan"] = { T = { "u64" } } },
  ["mesh/cubes"] = { -- for `surfaces`
    ["core/compact"] = { T = { "u32" } },
    ["core/sort"] = { T = { "u64" } },
    ["core/statistics"] = { T = { "u8", "u16", "u32" } },
    ["mesh/surfaces"] = {},
  },
  ["mesh/rows"] = { ["mesh/touch"] = {} },
  ["light/occlusion"] = { ["light/occlusion"] = { T = { "f32" }, TEXTURED = { "0", "1" } } },
  ["mesh/edges"] = {
    ["core/compact"] = { T = { "u32" } },
    ["core/scan"] = { T = { "u64" } },
    ["core/take"] = { BYTES = { "1", "4" } },
  },
}

-- Both fillings: the literal one for the run as recorded, the other for other sizes and thresholds.
---@param plans Plan[]
---@param variant Variant|KernelState
---@param is_sample? boolean its sizes are of no use
function variants.add_recorded(plans, variant, is_sample)
  local template = kernel.template(variant.origin)
  for name, values in pairs(not is_sample and GAVE_TO[variant.origin.builtin] or {}) do
    variants.add_combinations(plans, { builtin = name }, values)
  end
  -- A kernel that a macro declares is looked for in the shared module first.
  local is_plain = variant.instance ~= "" and not variant.instance:find("<")
  for _, instance in ipairs({ variant.instance, is_plain and "" or nil }) do
    for _, is_literal in ipairs(is_sample and { false } or { true, false }) do
      add(plans, {
        template = template,
        params = variant.params,
        is_literal = is_literal,
        instance = instance,
      })
    end
  end
end

-- Returns the messages of those that failed.
---@param plans Plan[]
---@param targets string[]
---@param jobs integer
---@return string[]
function variants.compile(plans, targets, jobs)
  local recipes = {}
  for _, plan in ipairs(plans) do
    for _, target in ipairs(targets) do
      recipes[#recipes + 1] = { plan.template, plan.params, plan.is_literal, plan.instance, target }
    end
  end
  local failures, messages = core.precompile(recipes, jobs), {}
  for i = 1, #recipes do
    messages[#messages + 1] = failures[i]
  end
  return messages
end

return variants
