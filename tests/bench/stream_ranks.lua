-- Times streamed work from file to file, to be run with several numbers of ranks:
--
--   OMP_NUM_THREADS=1 mpirun -n N voxkiln --device cpu --memory 32M run stream_ranks.lua
local vox = require("voxkiln")

local args = vox.arguments({
  summary = "Times streamed work on the ranks of this job.",
  options = {
    size = { type = "integer", default = 256, range = { 32, 4096 }, help = "voxels a side" },
  },
})

local function cube(side)
  return vox.grid({ size = { side, side, side } })
end

local function median(side)
  vox.phantom({ like = cube(side), stream = true }):write("input.nrrd")
  return function(input)
    return input:median({ radius = 2 })
  end
end

local function fbp(side)
  local like = cube(side)
  local geometry = vox.cone({
    views = side,
    detector = { side, side },
    pixel = 2,
    source_to_axis = 2 * side,
    axis_to_detector = 2 * side,
  })
  vox.map("sin(x / 9) + sin(y / 7)", {}, { like = like, stream = true }):write("input.nrrd")
  return function(input)
    return input:fbp({ geometry = geometry, like = like })
  end
end

local function seconds(prepare, side)
  local work = prepare(side)
  os.remove("output.nrrd") -- to replace a file, ext4 waits for the disk
  local started = vox.clock()
  work(vox.read("input.nrrd", { stream = true })):write("output.nrrd")
  return vox.clock() - started
end

local rank, count = vox.rank()
for _, row in ipairs({ { "median", median }, { "fbp", fbp } }) do
  seconds(row[2], 64) -- compiles
  print(("%2d ranks  %-8s %.2f s"):format(count, row[1], seconds(row[2], args.size)))
end
if rank == 0 then
  os.remove("input.nrrd")
  os.remove("output.nrrd")
end
