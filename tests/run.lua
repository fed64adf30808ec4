-- voxkiln --device DEVICE run tests/run.lua [--large|--alone] [--only PATTERN] [--verbose] FILE...
local t = require("support.testing")
local vox = require("voxkiln")

local files, flags = {}, {}
local words = { ... }
while #words > 0 do
  local word = table.remove(words, 1)
  if word:find("^%-%-") then
    flags[word] = word ~= "--only" or table.remove(words, 1)
  else
    files[#files + 1] = word
  end
end

local pass = os.getenv("VOXKILN_TEST_PASS") or vox.device().kind
local counts = { passed = 0, failed = 0, skipped = 0 }

local function is_wanted(case)
  if (case.kind == "alone") ~= (flags["--alone"] == true) then
    return false
  elseif case.kind == "large" and (not flags["--large"] or t.is_sanitized) then
    return false
  elseif case.kind == "slow" and not flags["--large"] and (pass == "emulate" or t.is_sanitized) then
    return false
  end
  -- The sanitizers see these too, as they do much of the engine's parsing.
  local runs_once = vox.device().kind == "cpu" or t.is_sanitized
  return (case.kind ~= "once" or runs_once) and case.name:find(flags["--only"] or "")
end

local function explain(problem)
  return type(problem) == "table" and problem or debug.traceback(tostring(problem), 2)
end

local function run(file, case)
  math.randomseed(#case.name)
  local started = require("voxkiln.core").seconds()
  local ok, problem = xpcall(function()
    case.body()
    vox.sync()
  end, explain)
  t.clean_up()
  local outcome = ok and "passed"
    or type(problem) == "table" and problem.skip and "skipped"
    or "failed"
  counts[outcome] = counts[outcome] + 1
  if not ok or flags["--verbose"] then
    local detail = outcome == "failed"
      and "\n" .. tostring(problem):gsub("\n%s*%[C%]: in function 'xpcall'.*", "")
      or outcome == "skipped" and ": " .. problem.skip
      or (" (%.2f s)"):format(require("voxkiln.core").seconds() - started)
    print(
      ("%s [%s] %s: %s%s"):format(
        outcome:upper(),
        pass,
        file:match("[^/]*/?[^/]*$"),
        case.name,
        detail
      )
    )
  end
end

for _, file in ipairs(files) do
  t.cases = {}
  dofile(file)
  for _, case in ipairs(t.cases) do
    if is_wanted(case) then
      run(file, case)
    end
  end
end

print(("%d passed, %d failed, %d skipped"):format(counts.passed, counts.failed, counts.skipped))
os.exit(counts.failed == 0, true)
