-- Whole jobs: ranks, batches, and what happens when something dies.
local core = require("voxkiln.core")
local engine = require("support.engine")
local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local function run(ranks, succeeds, code)
  t.write("job.lua", 'local vox = require "voxkiln" ' .. code)
  local status, output = stream.run(ranks, { "--memory", "256K", "run", "job.lua" })
  assert(status ~= 124, "it hung: " .. output)
  t.equal(status == 0, succeeds, output)
  return output
end

local function count(text, phrase)
  return select(2, text:gsub(phrase:gsub("%p", "%%%0"), ""))
end

local function exists(name)
  return core.file_info(t.path(name)) ~= nil
end

local RAMP = "local v = vox.map('x + z', {}, {like=vox.grid{size={32, 32, 240}}, stream=true}) "

-- An operation that calls `action` in the slab which holds the plane 200: the last rank's.
local function acting(action)
  return RAMP
    .. ([[vox.operation{name="act", halo=0, run=function(slab)
      if slab.origin.z <= 200 and slab.origin.z + slab.size.z > 200 then %s end
      return slab + 1
    end}
    v:act():write("out.nrrd")]]):format(action)
end

local function killing(signal)
  -- Not os.execute, during which a process ignores SIGINT.
  local code = "local id = io.open('/proc/self/stat'):read('n') io.popen('kill -%s ' .. id):close()"
  return code:format(signal) .. " while true do end"
end

engine.plain("ranks share the slabs, and print and write once", function()
  local output = run(3, true, RAMP .. [[
    vox.operation{name="who", halo=0, run=function(slab) return slab * 0 + vox.rank() end}
    local who = v:who()
    print("counts", table.unpack((who:histogram{bins=3})))
    io.write("of ", select(2, vox.rank()), "\n")
    who:write("who.nrrd")
    assert(vox.read("who.nrrd", {stream=true}):get(0, 0, 239) == 2)]])
  t.equal(output, "counts\t81920\t81920\t81920\nof 3\n")
  t.equal(stream.leftovers(), "")
end)

engine.plain("there may be more ranks than planes", function()
  local code = "local v = vox.volume{size={4, 4, 1}, fill=2, stream=true} "
  t.equal(run(3, true, code .. "print((v:median{radius=1} + v):sum())"), "64.0\n")
end)

engine.plain("a shared file is removed once every rank is done with it", function()
  run(2, true, RAMP .. [[
    local function files() return #vox.files(".voxkiln-scratch-*/*") end
    v:sum()
    local one = files()
    for _ = 1, 8 do v = v + 1 end
    assert(v:min() == 8 and files() <= 4 * one, files())]])
end)

engine.plain("Open MPI is loaded only under a launcher", function()
  local code = "print((io.open('/proc/self/maps'):read('a'):find('libmpi') ~= nil))"
  t.equal(run(1, true, RAMP .. code), "false\n")
  t.equal(run(2, true, RAMP .. code), "true\n")
  t.contains(engine.run(1, { PMI_SIZE = 2, "-e", "" }), "not Open MPI's")
end)

-- The variables are those that Slurm gives a task.
engine.plain("a job of one task starts no MPI, and srun without PMIx gets a warning", function()
  local function task(words)
    words[1], words[2] = "-e", "print(io.open('/proc/self/maps'):read('a'):find('libmpi') ~= nil)"
    return engine.run(0, words)
  end
  local step = "slurm.pmix.7.0"
  t.equal(task({ PMIX_RANK = 0, PMIX_NAMESPACE = step, SLURM_STEP_NUM_TASKS = 1 }), "false\n")
  t.equal(task({ PMIX_RANK = 0, OMPI_COMM_WORLD_SIZE = 1, SLURM_STEP_NUM_TASKS = 4 }), "false\n")
  t.contains(task({ SLURM_STEP_NUM_TASKS = 4, SLURM_PROCID = 0 }), "4 tasks", "--mpi=pmix", "false")
  t.equal(task({ SLURM_STEP_NUM_TASKS = 4, SLURM_PROCID = 1 }), "false\n")
  t.equal(task({ SLURM_STEP_NUM_TASKS = 4, SLURM_PROCID = 0, VOXKILN_MPI = 0 }), "false\n")
  t.equal(task({ SLURM_NTASKS = 4, SLURM_PROCID = 0 }), "false\n", "a batch script is no step")
end)

engine.plain("another PMIx launcher within a step of one task still makes ranks", function()
  local command = t.command({ "-e", "print(vox.rank())", SLURM_STEP_NUM_TASKS = 1 })
  local launch = stream.launch(2, "env -u OMPI_COMM_WORLD_SIZE " .. command)
  t.equal({ t.shell(launch .. " </dev/null") }, { 0, "0\t2\n" })
end)

engine.plain("an error on one rank is every rank's, and is reported once", function()
  local output = run(3, false, acting("error('bad slab')"))
  t.equal(count(output, "bad slab (on rank 2)"), 1, output)
  assert(not exists("out.nrrd"))
  t.equal(stream.leftovers(), "")
  t.equal(count(run(2, false, "vox.volume{}"), "needs size="), 1)
  local caught = RAMP .. "assert(not pcall(v.write, v, 'no/a.nrrd')) print(v:max())"
  t.equal(run(2, true, caught), "270.0\n")
end)

engine.plain("the others give up their slabs when a rank fails", function()
  local output = run(2, false, RAMP .. [[
    local done = 0
    vox.operation{name="slow", halo=0, memory=100, run=function(slab)
      assert(vox.rank() == 1, "bad slab")
      done = done + 1
      os.execute("sleep 0.3")
      return slab
    end}
    print(pcall(v.slow, v))
    assert(done < 29, "it went on")
    assert(v:max() < 0, "still in step")]])
  t.contains(output, "bad slab", "still in step")
  t.equal(count(output, "it went on"), 0, output)
end)

engine.plain("ranks that part ways end the job", function()
  local alone = RAMP .. "if vox.rank() == 0 then v:write('a.nrrd') end"
  t.contains(run(2, false, alone), "every rank must make the same calls")
  local failing = RAMP .. "assert(vox.rank() == 0, 'only here') "
  t.contains(run(2, false, failing .. "v:sum()"), "rank 1: job.lua:1: only here")
  t.contains(run(2, false, failing .. "while true do end"), "rank 1: job.lua:1: only here")
  t.equal(stream.leftovers(), "")
end)

engine.plain("ranks have one order of pairs, and the same random numbers", function()
  local output = run(3, true, RAMP .. [[
    local sizes = {e=5, d=4, c=3, b=2, a=1, [7]=0, gone=9}
    for name, size in pairs(sizes) do
      sizes.gone = nil
      io.write(("%s=%d "):format(name, (v + size):min()))
    end
    local random = v * 0 + math.random(1 << 20)
    print(random:min() == random:max())]])
  t.equal(output, "7=0 a=1 b=2 c=3 d=4 e=5 true\n")
end)

engine.plain("a shared call is refused if its arguments differ between ranks", function()
  local output = run(2, true, RAMP .. [[
    local rank = vox.rank()
    print(pcall(v.threshold, v, {above=rank + 0.5}))
    print(pcall(vox.map, "a + k", {a=v, k=rank}))
    print(pcall(function() return v * rank end))
    print(pcall(vox.each, {"a", "b" .. rank}, print))
    print(v:threshold{above=269.5 + rank * 1e-6}:count(), v:get(rank, 0, 0))]])
  t.contains(
    output,
    "above is 0.5 on rank 0, but 1.5 on rank 1",
    "inputs.k is 0",
    "right of * is 0"
  )
  t.contains(output, "files.2 is b0 on rank 0", "\n32\t0.0\n")
end)

engine.plain("nothing is written until the slowest rank has read what it replaces", function()
  vox.volume({ size = { 1, 1, 1 }, fill = 1 }):write(t.path("n.npy"))
  run(
    2,
    true,
    [[
    local function read_late()
      os.execute("sleep " .. 0.3 * vox.rank())
      return vox.read("n.npy")
    end
    local one = read_late()
    vox.volume{like=one, fill=2}:write("n.npy")
    local two = read_late()
    vox.each({"n.npy"}, function(path) vox.volume{like=one, fill=3}:write(path) end)
    assert(one:get(0) == 1 and two:get(0) == 2 and vox.read("n.npy"):get(0) == 3)]]
  )
end)

engine.plain("several ranks refuse the REPL, and a freed result", function()
  t.contains(select(2, stream.run(2, {})), "the REPL cannot run on several ranks")
  local freed = "vox.each({'a'}, function() local w <close> = v + 1 return w end)"
  t.contains(run(2, false, RAMP .. freed), "each: the volume was freed")
end)

engine.plain("a killed process or rank ends the job, and the next run cleans up", function()
  for ranks = 1, 2 do
    local output = run(ranks, false, acting(killing("KILL")))
    t.contains(output, ranks == 1 and "Killed" or "signal 9")
    assert(not exists("out.nrrd") and stream.leftovers() ~= "")
    run(ranks, true, acting(""))
    t.equal(stream.leftovers(), "")
    assert(os.remove(t.path("out.nrrd")))
  end
end)

engine.plain("a process that is told to stop says so, and cleans up itself", function()
  t.contains(run(1, false, acting(killing("TERM"))), "stopped by the signal 15")
  assert(not exists("out.nrrd"))
  t.equal(stream.leftovers(), "")
end)

engine.plain("a write that is killed leaves nothing under its name, nor for long", function()
  local hook = [[
    local boxes, calls = require "voxkiln.kit.boxes", 0
    local request = boxes.request
    function boxes.request(...) calls = calls + 1 if calls == 6 then %s end return request(...) end
  ]]
  for _, name in ipairs({ "out/a.tif", "out/%03d.tif" }) do
    core.make_folders(t.path("out"))
    run(1, false, RAMP .. hook:format(killing("KILL")) .. ("v:write(%q)"):format(name))
    t.equal(vox.files(t.path("out/*")), {})
    t.contains(stream.leftovers(), "out/.voxkiln-")
    run(1, true, RAMP .. ("v:write(%q)"):format(name))
    t.equal(stream.leftovers(), "")
    t.shell("rm -r " .. t.quote(t.path("out")))
  end
end)

engine.plain("a run leaves the scratch files of a living run alone", function()
  t.write("other.lua", 'local vox = require "voxkiln" ' .. RAMP)
  local other = t.command({ "run", "other.lua" })
  t.equal(run(1, true, RAMP .. ("assert(os.execute(%q)) print(v:max())"):format(other)), "270.0\n")
end)

-- A limit on a file's size fails a write as a full disk does, and needs no privilege.
engine.plain("a full scratch disk ends the job with a message", function()
  run(1, true, acting("")) -- so that no compiler runs under the limit
  assert(os.remove(t.path("out.nrrd")))
  local limit = "os.execute('prlimit --fsize=1000 --pid ' .. io.open('/proc/self/stat'):read('n'))"
  for ranks = 1, 2 do
    local output = run(ranks, false, acting(limit))
    t.contains(output, "act: cannot write", "File too large", "--scratch")
    assert(not exists("out.nrrd"))
    t.equal(stream.leftovers(), "")
  end
end)

local BATCH = [[
  local rows, failures = vox.each("in/*.npy", function(path, index)
    local log <close> = io.open("calls", "a")
    log:write(path, "\n"):flush()
    %s
    return vox.table{{file=path, index=index, sum=(vox.read(path, {stream=true}) * 2):sum()}}
  end, {resume="done"})
  vox.concat(rows):write("sums.csv")
  for _, failure in ipairs(failures) do print("failed:", failure.file) end
]]

local function make_batch()
  t.shell("rm -rf " .. t.quote(t.path()) .. "/*")
  core.make_folders(t.path("in"))
  for i = 1, 5 do
    vox.volume({ size = { 2, 2, 2 }, fill = i }):write(t.path(("in/%d.npy"):format(i)))
  end
end

local function take_calls()
  local calls = select(2, t.shell(("sort %s && rm %s"):format(t.path("calls"), t.path("calls"))))
  return (calls:gsub("%D", ""))
end

local function sums()
  return (t.read(t.path("sums.csv")):gsub("\r", ""):gsub('"in/%d.npy",', ""))
end

engine.plain("a batch goes on past a bad file, and a second run does only that one", function()
  for ranks = 1, 3 do
    make_batch()
    t.write("in/2.npy", "not a volume")
    local output = run(ranks, true, BATCH:format(""))
    t.contains(output, "in/2.npy failed: job.lua:5: read: cannot read in/2.npy", "1 of 5 files")
    t.equal(count(output, "failed:\tin/2.npy"), 1, output)
    t.equal(take_calls(), "12345")
    t.equal(sums(), "file,index,sum\n1,16\n3,48\n4,64\n5,80\n")
    vox.volume({ size = { 1, 1, 1 }, fill = 7 }):write(t.path("in/2.npy"))
    vox.volume({ size = { 1, 1, 1 }, fill = 9 }):write(t.path("in/5.npy"))
    t.contains(run(4 - ranks, true, BATCH:format("")), "3 of 5 files were done before")
    t.equal(take_calls(), "25")
    t.equal(sums(), "file,index,sum\n1,16\n2,14\n3,48\n4,64\n5,18\n")
    t.equal(stream.leftovers(), "")
  end
end)

engine.plain("a batch that is killed or interrupted stops, and resumes where it was", function()
  for _, signal in ipairs({ "KILL", "INT" }) do
    make_batch()
    run(1, false, BATCH:format(("if index == 3 then %s end"):format(killing(signal))))
    t.equal(take_calls(), "123")
    run(1, true, BATCH:format(""))
    t.equal(take_calls(), "345")
    t.equal(sums(), "file,index,sum\n1,16\n2,32\n3,48\n4,64\n5,80\n")
  end
end)

t.once("a batch does an input again when any of its files has changed", function()
  local v = vox.volume({ size = { 2, 2, 2 }, dtype = "u8", fill = 1 })
  v:write(t.path("stack/%01d.npy"))
  v:write(t.path("a.mhd"))
  local calls = 0
  local function batch()
    return vox.each({ t.path("stack"), t.path("stack/*.npy"), t.path("a.mhd") }, function(path)
      calls = calls + 1
      return vox.read(path):sum()
    end, { resume = t.path("done") })
  end
  t.equal({ batch(), batch(), calls }, { { 8, 8, 8 }, { 8, 8, 8 }, 3 })
  local slice = assert(io.open(t.path("stack/1.npy"), "r+b")) -- in place, unseen by its folder
  assert(slice:seek("end", -1) and slice:write("\3") and slice:close())
  t.write("a.raw", ("\2"):rep(8))
  t.shell(("cd %s && touch -t 200001010000 a.raw stack/1.npy"):format(t.quote(t.path())))
  t.equal((batch()), { 10, 10, 16 })
end)

local function refuse()
  error("it was done again")
end

t.once("records of version 1 are recalled, and damaged ones are not trusted", function()
  t.shell(("cp -r %s %s"):format(t.quote(t.tests .. "/stream/records_1"), t.path("done")))
  local results = vox.each({ "no such sample" }, refuse, { resume = t.path("done") })
  local r = results[1]
  t.equal({ r.text, r.whole, r.real, r.no, r.size.y }, { "µ\0", math.mininteger, 0.1, false, 2 })
  t.equal({ r.table.columns, r.table:column("b") }, { { "a", "b" }, { "x", "y" } })
  assert(r.grid == vox.grid({ size = { 1, 2, 3 }, spacing = 0.5, unit = "um" }))
  local name = "done/" .. core.list_folder(t.path("done"))[1]
  local bytes = t.read(t.path(name))
  t.write(name, (bytes:gsub("each 1", "each 2")))
  t.fails(function()
    vox.each({ "no such sample" }, refuse, { resume = t.path("done") })
  end, "from a later Voxkiln")
  t.write(name, bytes:sub(1, -2))
  local _, failures = vox.each({ "no such sample" }, refuse, { resume = t.path("done") })
  t.contains(failures[1].error, "it was done again")
end)

t.once("a batch refuses what it cannot do", function()
  local function batch(files, work)
    return function()
      vox.each(files, work, { resume = t.path("done") })
    end
  end
  local function volume_of()
    return vox.volume({ size = { 1, 1, 1 } })
  end
  t.fails(batch(t.path("*.tif"), refuse), "no file matches")
  t.fails(batch({ "a", 2 }, refuse), "item 2 of the list must be a path")
  t.fails(batch({ "a" }, volume_of), "a volume cannot be kept as a result")
  t.fails(batch({ "a" }, refuse), "has the results of the function at")
end)
