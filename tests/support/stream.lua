-- Runs the same Lua on whole volumes here and streamed in another process, under a memory cap and
-- on several ranks, and compares what the two return.
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local paths = require("voxkiln.base.paths")
local t = require("support.testing")
local vox = require("voxkiln")
local wire = require("voxkiln.stream.ranks.wire")

local stream = {}

function stream.need_mpi()
  if not core.file_info(paths.module("mpi")) or t.shell("command -v mpirun") ~= 0 then
    assert(not os.getenv("CI"), "CI needs Open MPI")
    t.skip("no Open MPI")
  end
end

-- A shell command that runs another in the scratch folder. Ranks talk through shared memory.
function stream.launch(ranks, command)
  local launcher = ""
  if ranks > 1 then
    stream.need_mpi()
    launcher = "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 "
      .. ("--mca btl self,vader -n %d "):format(ranks)
  end
  return ("cd %s && timeout -k 5 900 %s%s"):format(t.quote(t.path()), launcher, command)
end

function stream.command(ranks, words)
  return stream.launch(ranks, t.command(words))
end

function stream.run(ranks, words)
  -- The shell must stay, to report a kill.
  return t.shell(stream.command(ranks, words) .. " </dev/null; exit $?")
end

-- The kernel's count of the most bytes that a process has resident while it runs `code`.
function stream.peak_host_bytes(memory, code)
  local report = [[ print(io.open("/proc/self/status"):read("a"):match("VmHWM:%s*(%d+)") * 1024)]]
  local status, output = stream.run(1, { "--memory", tostring(memory), "-e", code .. report })
  t.equal(status, 0, output)
  t.equal(stream.leftovers(), "", "files left behind")
  return assert(tonumber(output), output)
end

-- What runs left in the scratch folder and beside their outputs.
function stream.leftovers()
  return (select(2, t.shell(("find %s -name '.voxkiln-*'"):format(t.quote(t.path())))))
end

-- The numbers of ranks that this pass tries. Open MPI leaks, so the sanitizers get one.
function stream.rank_counts()
  return (t.is_sanitized or vox.device().kind == "emulate") and { 1 } or { 1, 2, 3 }
end

local SCRIPT = [[
local vox, wire = require "voxkiln", require "voxkiln.stream.ranks.wire"
local class = require "voxkiln.base.class"
local function read(name) return vox.read(name .. ".nrrd", {stream=true}) end
local function work(%s) %s end
local results = work(%s)
for name, value in pairs(results) do
  assert(type(name) == "string", "the results must be named")
  results[name] = class.of(value) == "mesh" and {mesh=value} or value
end
for _, name in ipairs(require("voxkiln.base.errors").sorted_keys(results)) do
  local value = results[name]
  if class.of(value) == "volume" then
    value:write("result " .. name .. ".nrrd")
    results[name] = {file="result " .. name .. ".nrrd", streamed=value.streamed}
  elseif type(value) == "table" and rawget(value, "mesh") then
    value.mesh:write("result " .. name .. ".ply")
    results[name] = {file="result " .. name .. ".ply"}
  end
end
-- Every rank must have come to the same values.
local file <close> = assert(io.open("results " .. vox.rank(), "wb"))
file:write(wire.pack(results))
]]

local function plain(value)
  if class.of(value) == "mesh" then
    local parts = {}
    for i, name in ipairs({ "vertices", "faces", "normals", "values", "colors" }) do
      parts[i] = value[name] and value[name]:totable() or {}
    end
    return parts
  elseif class.of(value) == "data table" then
    local columns = { value.columns }
    for i, name in ipairs(value.columns) do
      columns[i + 1] = value:column(name)
    end
    return columns
  end
  return value
end

local function agree(actual, expected, tolerance, what)
  if type(expected) == "table" and class.of(expected) ~= "volume" then
    t.equal(#actual, #expected, what)
    for i = 1, #expected do
      if type(expected[i]) ~= "number" or actual[i] ~= expected[i] then -- meshes have many
        agree(actual[i], expected[i], tolerance, what .. ", item " .. i)
      end
    end
  elseif class.of(expected) == "volume" then
    t.equal(actual.dtype, expected.dtype, what)
    assert(actual.grid == expected.grid, what .. ": the grids differ")
    if not actual:equals(expected) then
      t.near(actual, expected, tolerance or 0, what)
    end
  elseif tolerance and math.type(expected) == "float" then
    t.near(actual, expected, tolerance, what)
  else
    t.equal(actual, expected, what)
  end
end

--   inputs      {NAME = volume}, which `code` has as locals
--   code        Lua that returns named results: volumes, meshes, tables, numbers and lists
--   tolerances  {NAME = absolute}; other results must be equal
--   memory      bytes; by default an eighth of the largest input
--   ranks       the counts to try
--   loaded      {NAME = true} for the volumes that should not come out streamed
function stream.compare(case)
  local names, reads, inputs, largest = {}, {}, {}, 0
  for name, v in pairs(case.inputs) do
    v:write(t.path(name .. ".nrrd"))
    names[#names + 1], reads[#names + 1], inputs[#names + 1] = name, ("read(%q)"):format(name), v
    largest = math.max(largest, v.voxels * dtype.info[v.dtype].size)
  end
  local list = table.concat(names, ", ")
  local whole = ("local vox%s = ... %s"):format(#names > 0 and ", " .. list or "", case.code)
  local expected = assert(load(whole, "=code"))(vox, table.unpack(inputs))
  assert(next(expected), "the code returns nothing")
  t.write("streamed.lua", SCRIPT:format(list, case.code, table.concat(reads, ", ")))
  for _, count in ipairs(case.ranks or stream.rank_counts()) do
    local memory = tostring(case.memory or largest // 8)
    local status, output = stream.run(count, { "--memory", memory, "run", "streamed.lua" })
    t.equal(status, 0, output)
    t.equal(output, "", "its output") -- which would tell of an operation that loaded its volume
    t.equal(stream.leftovers(), "", "files left behind")
    for rank = 0, count - 1 do
      local results = wire.unpack(t.read(t.path("results " .. rank)))
      for name, value in pairs(expected) do
        local what, actual = ("%s, rank %d of %d"):format(name, rank, count), results[name]
        local is_file = class.of(value) == "volume" or class.of(value) == "mesh"
        if class.of(value) == "volume" then
          t.equal(actual.streamed, not (case.loaded or {})[name], what .. ": streamed")
        end
        if rank == 0 or not is_file then
          actual = is_file and vox.read(t.path(actual.file)) or actual
          agree(plain(actual), plain(value), (case.tolerances or {})[name], what)
        end
      end
    end
  end
end

-- Smooth noise about 0, with features a few voxels across.
function stream.field(size, sigma)
  local noise = t.volume(size, "f32", function()
    return math.random() - 0.5
  end)
  local smooth = noise:gaussian({ sigma = sigma or 1.5 })
  return smooth / smooth:std()
end

return stream
