-- Looks for cliffs: voxkiln run sweep.lua FOLDER SIDE [PATTERN [PART/PARTS]]
-- Times each operation on bone and on rock at a tenth of SIDE^3 voxels, then with each of its
-- options and types in turn, and then at ten times the size. It marks the times that grow far more
-- than the work. With PART/PARTS it times nothing, and only compiles that share of the kernels.
local cases = require("sweep_cases")
local registry = require("voxkiln.declare.registry")
local vox = require("voxkiln")

local folder, side, pattern = arg[1], tonumber(arg[2]), arg[3] or ""
local part, parts = (arg[4] or ""):match("(%d+)/(%d+)")

local CLIFF = 4 -- times what the work explains
local NOTICED = 2 -- milliseconds, below which nothing is a cliff
local TYPES = { "u8", "i16", "u32", "f32", "f64" }

-- Inputs -----------------------------------------------------------------------------------------

local MAKERS = {}

-- Bone is noisy and has a few wide spaces. Rock is clean and has thousands of narrow ones.
function MAKERS.grey(inputs)
  local n = inputs.side
  if inputs.scan == "bone" then
    local bone = vox.read(folder .. "/bone.npy", { size = { n, n, n } })
    return vox.map("a / 256", { a = bone }, { dtype = "u16" })
  end
  local rock = vox.read(folder .. "/rock.npy")
  local more = math.max(n - rock.size.x + 1, 0) // 2
  rock = rock:pad({ width = more, border = "reflect" }):crop({ size = { n, n, n } })
  return (rock:gaussian({ sigma = 1 }) * 200):astype({ dtype = "u16" })
end

function MAKERS.level(inputs)
  return inputs.grey:otsu()
end

function MAKERS.mask(inputs)
  return inputs.grey:gaussian({ sigma = 1 }):threshold({ above = inputs.level })
end

function MAKERS.labels(inputs)
  return (inputs.mask:split({ h = 1 }))
end

function MAKERS.measures(inputs)
  return inputs.labels:measure()
end

function MAKERS.relief(inputs)
  return vox.map("255 - a", { a = inputs.grey }, { dtype = "u16" })
end

function MAKERS.lowered(inputs)
  return vox.map("a - 20", { a = inputs.grey }, { dtype = "u16" })
end

function MAKERS.mesh(inputs)
  return inputs.mask:isosurface({ level = 0.5, closed = true })
end

function MAKERS.transfer()
  return vox.transfer({ points = { { 0, 0 }, { 255, 1 } } })
end

function MAKERS.geometry(inputs)
  local n = inputs.side
  return vox.cone(
    { detector = { n, n }, pixel = 2, views = n, source_to_axis = 2 * n, axis_to_detector = 2 * n })
end

function MAKERS.lines(inputs)
  return inputs.grey:project({ geometry = inputs.geometry }) / (200 * inputs.side)
end

local function inputs_of(scan, n)
  return setmetatable({ scan = scan, side = n }, {
    __index = function(inputs, name)
      inputs[name] = MAKERS[name](inputs)
      return inputs[name]
    end,
  })
end

-- Trials -----------------------------------------------------------------------------------------

local function choices_of(name, option)
  local usual = { connectivity = { 1, 2, 3 }, axis = { "x", "y", "z" } }
  return usual[name] or option.type == "boolean" and { not option.default } or option.choices or {}
end

-- Each has its changes to the options, the trial that it is compared with, and the work's ratio.
local function trials_of(name, case)
  local plain = { label = "" }
  local trials = { plain }
  local function add(key, value, before, work, with)
    local changes = setmetatable({ [key] = value }, { __index = with })
    local label = ("%s=%s%s"):format(key, value, with and " ball" or "")
    trials[#trials + 1] = { label = label, changes = changes, before = before, work = work }
    return trials[#trials]
  end
  for key, option in pairs(registry.find(name).options) do
    local is_varied = key ~= "stream" and key ~= case.except
    for _, value in ipairs(is_varied and choices_of(key, option) or {}) do
      if value ~= option.default then
        add(key, value, not (case.methods or {})[key] and plain or nil, 1)
      end
    end
  end
  for _, series in ipairs({ table.unpack(case, 3) }) do
    local key, before, shift = series[1], nil, series[1] == "radius" and 0.5 or 0
    for i = 3, #series do
      local work = before and ((series[i] + shift) / (series[i - 1] + shift)) ^ series[2]
      before = add(key, series[i], before, work, series.with)
    end
  end
  for _, dtype in ipairs((case[1] == "grey" or case[1] == "relief") and TYPES or {}) do
    local work = dtype == "f64" and 4 or dtype:find("32") and 2 or 1
    table.insert(trials, { label = dtype, dtype = dtype, before = plain, work = work })
  end
  local work = 10 ^ (case.growth or 1)
  table.insert(trials, { label = "x10", is_large = true, before = plain, work = work })
  return trials
end

-- The quicker of two runs, or of one where that is long. Nil and a message if it is refused.
local function milliseconds(name, case, trial, inputs)
  local options, best = {}, math.huge
  for key in pairs(registry.find(name).options) do
    local value = (trial.changes or {})[key]
    if value == nil then
      value = (case[2] or {})[key]
    end
    options[key] = type(value) == "function" and value(inputs) or value
  end
  local first = trial.dtype and inputs[case[1]]:astype({ dtype = trial.dtype }) or inputs[case[1]]
  for _ = 1, part and 1 or 2 do
    local given = name == "fill" and first:copy() or first
    collectgarbage() -- so that it reuses the memory of the run before
    local compiles, started = vox.stats().compiles, vox.clock()
    local ok, problem = pcall(vox[name], given, options)
    best = math.min(best, 1e3 * (vox.clock() - started))
    if not ok then
      return nil, problem
    elseif best > 100 and vox.stats().compiles == compiles then
      break
    end
  end
  return best
end

local function sweep(name, case, small, large)
  local words, cliffs = {}, 0
  for _, trial in ipairs(trials_of(name, case)) do
    local ms, problem = milliseconds(name, case, trial, trial.is_large and large or small)
    assert(ms or trial.label ~= "", problem)
    local explained = trial.before and trial.before.ms and trial.before.ms * trial.work
    local is_cliff = ms and explained and ms > NOTICED and ms > CLIFF * explained
    trial.ms, cliffs = ms, cliffs + (is_cliff and 1 or 0)
    words[#words + 1] = ("%s %s%s"):format(trial.label, ms and ("%.3g"):format(ms) or "refused",
      is_cliff and (" CLIFF(%.0fx)"):format(ms / explained) or "")
  end
  if not part then
    print(("%s, %s:%s"):format(name, small.scan, table.concat(words, "; ")))
    io.stdout:flush()
  end
  return cliffs
end

local names, cliffs = {}, 0
for _, name in ipairs(registry.names()) do
  local first = registry.find(name).inputs[1]
  local has_bulk = first and (first.type:find("volume") or first.type:find("^mesh"))
  assert(cases[name] ~= nil or not has_bulk, name .. " is not in sweep_cases.lua")
  names[#names + 1] = cases[name] and name:find(pattern) and name or nil
end
for _, scan in ipairs({ "bone", "rock" }) do
  local small = inputs_of(scan, part and 48 or math.floor(side / 10 ^ (1 / 3) + 0.5))
  local large = part and small or inputs_of(scan, side)
  for i, name in ipairs(names) do
    if not part or scan == "rock" and i % tonumber(parts) == part - 1 then
      cliffs = cliffs + sweep(name, cases[name], small, large)
    end
  end
end
if not part then
  print(("%d cliffs; times are in milliseconds, the first with the plain options"):format(cliffs))
end
