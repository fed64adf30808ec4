-- vox.each recalls a result only if it would come out the same.
local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

-- `setup` declares what `steer` uses. The script prints the count above that, and logs each call.
local function write_script(setup, steer, options)
  t.write("job.lua", ([[
    local vox = require("voxkiln")
    %s
    local counts = vox.each({"a.npy"}, function(path)
      io.stderr:write("computing\n")
      return vox.read(path):threshold{above=%s}:count()
    end, {resume="done", %s})
    print("count " .. counts[1])
  ]]):format(setup, steer, options or ""))
end

local function run(computes, count, ...)
  local output = engine.run(0, { "run", "job.lua", ... })
  t.contains(output, "count " .. count)
  t.equal(output:find("computing") ~= nil, computes, output)
  return output
end

local function start()
  t.shell("rm -rf " .. t.quote(t.path("done")))
  t.row({ 5, 50, 500 }):write(t.path("a.npy"))
end

local FROM_WORD = 'tonumber(arg[1]:match("%d+"))'

engine.plain("another value of a variable computes again, however it reaches the function",
  function()
    for setup, steer in pairs({
      ['local args = vox.arguments{options={t={type="number"}}}'] = "args.t",
      ["local level = " .. FROM_WORD] = "level",
      ["level = " .. FROM_WORD] = "level",
      ['level = arg[1] == "t=100" and 100 or nil'] = "level or 10",
      [""] = FROM_WORD,
      ["local n = " .. FROM_WORD .. " local function level() return n end"] = "level()",
      ["local o = {n=" .. FROM_WORD .. ", a={}, b={}} o.a.o, o.b.a = o, o.a"] = "o.n",
      ["local flat = vox.volume{size={2, 2, 2}, fill=" .. FROM_WORD .. "}"] = "flat:max()",
      ["local rows = vox.table{{n=" .. FROM_WORD .. "}}"] = "rows[1].n",
    }) do
      start()
      write_script(setup, steer)
      run(true, 2, "t=10")
      assert(not run(false, 2, "t=10"):find("warning"), setup)
      t.contains(run(true, 1, "t=100"), "for another value of")
      run(true, 2, "t=10")
    end
  end)

engine.plain("what does not steer the function does not make it compute again", function()
  start()
  write_script("local unused = arg[1]", "10")
  run(true, 2, "one")
  write_script("-- A line more.\nlocal unused = arg[1]", "10")
  assert(not run(false, 2, "other"):find("warning"))

  start()
  write_script("local t, since = tonumber(arg[1]), vox.clock()", "since and t", "depends={t}")
  run(true, 2, "10")
  run(false, 2, "10")
  run(true, 1, "100")
end)

engine.plain("an edited function is a warning, and a changed file that it read computes again",
  function()
    start()
    write_script("", "10")
    run(true, 2)
    write_script("", "100")
    t.contains(run(false, 2), "warning", "before the function was edited", "delete")

    start()
    t.row({ 10 }):write(t.path("level.npy"))
    write_script("", 'vox.read("level.npy"):max()')
    run(true, 2)
    run(false, 2)
    t.row({ 100, 0 }):write(t.path("level.npy"))
    run(true, 1)
  end)

t.once("a batch may grow, and may use one temporary file for all its inputs", function()
  local files, calls = {}, 0
  local function work(path)
    calls = calls + 1
    vox.read(path):write(t.path("temporary.npy"))
    return files[1] and vox.read(t.path("temporary.npy")):sum()
  end
  for i = 1, 3 do
    files[i] = t.path(i .. ".npy")
    t.row({ i }):write(files[i])
    t.equal({ #vox.each(files, work, { resume = t.path("done") }), calls }, { i, i })
  end
end)
