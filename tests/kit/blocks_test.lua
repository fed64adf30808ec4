-- The helpers of templates/include under launches that they were not tuned for.
local engine = require("support.engine")
local kit = require("voxkiln.kit")
local t = require("support.testing")
local vox = require("voxkiln")

local BLOCKS = { 1, 7, 64, 100, 256, 1024, { 32, 4, 2 }, { 5, 3, 3 }, { 16, 16 }, { 1, 40 } }

local function threads_of(block)
  return type(block) == "number" and block or block[1] * block[2] * (block[3] or 1)
end

local loops = engine.kernels([[
#include "worklist.cuh"
__global__ void transformed(float *out, const float *in, i64 count) {
  transform(count, out, [](float before, float value) { return before + value; }, out, in);
}
__global__ void valued(float *sum, const float *in, i64 count) {
  float own = 0;
  for_each_value(count, [&](float value) { own += value; }, in);
  if (own != 0)
    atomicAdd(sum, own);
}
__global__ void indexed(float *out, i64 count) {
  for_each_index(count, [&](i64 i) { atomicAdd(&out[i], float(i)); });
}
__global__ void placed(float *out, int3 n) {
  for_each_voxel({n.x, n.y, n.z}, [&](int x, int y, int z, i64 i) {
    atomicAdd(&out[i], float((z * n.y + y) * n.x + x));
  });
}
__global__ void visited(Rounds *rounds, int round, int *visits, int count) {
  const Worklist work = {rounds, round, {count, 1, 1}};
  work.for_each_tile([&](int3 tile) {
    block_stride(50, [&](int) { atomicAdd(&visits[tile.x], 1); });
    work.wake(tile, round == 0 && tile.x == count - 1 ? neighbour_bit(0, 0, 0) : 0);
  });
}]])

t.case("the loops take each element once, in any block and grid", function()
  local size = { 37, 19, 13 } -- two whole chunks and a part
  local count = size[1] * size[2] * size[3]
  local indices = engine.list(count, tonumber)
  local ramp, ones = engine.array("f32", indices), vox.volume({ size = size, fill = 1 })
  for i, block in ipairs(BLOCKS) do
    local shape = { grid = ({ 1, 3, { 1, 2, 2 } })[i % 3 + 1], block = block }
    local outs =
    { engine.array("f32", count), engine.array("f32", count), engine.array("f32", count) }
    local sum = engine.array("f32", 1)
    loops.transformed:launch(shape, outs[1], ramp, count)
    loops.indexed:launch(shape, outs[2], count)
    loops.placed:launch(shape, outs[3], size)
    loops.valued:launch(shape, sum, ones, count)
    t.equal(outs, { indices, indices, indices }, "block " .. i)
    t.equal(sum, { count }, "block " .. i)
  end
end)

t.case("a worklist visits each tile once and a woken one again, in any block", function()
  for _, block in ipairs(BLOCKS) do
    local rounds, visits = engine.array("u32", 6 + 3 * 9), engine.array("i32", 9)
    for round = 0, 2 do
      loops.visited:launch({ grid = { 2, 2 }, block = block }, rounds, round, visits, 9)
    end
    t.equal(visits, { 50, 50, 50, 50, 50, 50, 50, 50, 100 })
  end
end)

local together = engine.kernels([[
#include "block.cuh"
__global__ void collectives(int *out, int *results) {
  int total, own = vk::thread() + 1;
  int *row = out + 4 * vk::thread();
  row[0] = block_exclusive_sum(own, total);
  row[1] = total;
  row[2] = __popc(warp_vote(true));
  row[3] = warp_read(own, 0);
  int sum = block_reduce(own, [](int a, int b) { return a + b; });
  int least = block_reduce(own + 5, [](int a, int b) { return min(a, b); });
  if (vk::thread() == 0)
    results[0] = sum;
  if (threadIdx.x == 0) // as kernels for one-dimensional blocks have it
    atomicAdd(&results[1], sum), atomicMin(&results[2], least);
}
__global__ void add_up(float *sum, const float *in, int3 n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z;
  float own = block_reduce(in[(z * n.y + y) * n.x + x], [](float a, float b) { return a + b; });
  if (threadIdx.x == 0 && threadIdx.y == 0 && threadIdx.z == 0)
    atomicAdd(sum, own);
}]])

t.case("reductions, scans and votes are right in any block", function()
  for _, block in ipairs(BLOCKS) do
    local n, expected = threads_of(block), {}
    local out, results = engine.array("i32", 4 * n), engine.array("i32", { 0, 0, 9999 })
    together.collectives:launch({ grid = 1, block = block }, out, results)
    for i = 0, n - 1 do
      local warp = i // 32 * 32
      local row = { i * (i + 1) // 2, n * (n + 1) // 2, math.min(n - warp, 32), warp + 1 }
      table.move(row, 1, 4, 4 * i + 1, expected)
    end
    t.equal(out, expected, n .. " threads")
    t.equal(results, { n * (n + 1) // 2, n * (n + 1) // 2, 6 }, n .. " threads")
  end
end)

t.case("block_reduce over a volume's size gives the whole sum", function()
  local v, sum = vox.volume({ size = { 64, 64, 64 }, fill = 1 }), engine.array("f32", 1)
  together.add_up:launch({ over = v.size }, sum, v, v.size)
  t.equal(sum, { 262144 })
end)

t.case("a template that reads blockIdx.y runs the whole loop in each row of blocks", function()
  local out = engine.array("i32", 2 * 5000)
  vox
    .kernel({
      source = [[
    #include "loops.cuh"
    __global__ void channels(int *out, i64 count) {
      for_each_index(count, [&](i64 i) { out[blockIdx.y * count + i] = 1 + blockIdx.y; });
    }]],
    })
    :launch({ grid = { 2, 2 }, block = 256 }, out, 5000)
  t.equal(kit.prefix_sum(kit.array.share(out, "u32")), 3 * 5000)
end)

local SHAPE = "__global__ void shape(int *out) { out[0] = blockDim.x, out[1] = blockDim.y; }"

t.case("a declared block is the default, and another is refused", function()
  local k, out =
    vox.kernel({ source = "// %block 16,4\n// %block 96\n" .. SHAPE }), engine.array("i32", 2)
  k:launch({ over = { 5, 5, 5 } }, out)
  t.equal(out, { 16, 4 })
  k:launch({ grid = 1, block = 96 }, out)
  t.equal(out, { 96, 1 })
  k:launch({ grid = 1 }, out)
  t.equal(out, { 16, 4 })
  t.fails(function()
    k:launch({ over = 100, block = 64 }, out)
  end, "kernel shape", "a block of 16 x 4 x 1 or 96 x 1 x 1, not 64 x 1 x 1")
end)

t.once("a block that cannot be is warned of at its line, and declares nothing", function()
  for _, line in ipairs({
    "",
    "0",
    "2048",
    "32,32,2",
    "1,1,65",
    "size is up to the caller",
    "8 8 2 2",
    "99999999999999999999",
  }) do
    local file = t.write("k.cu", "\n// %block " .. line .. "\n" .. SHAPE)
    local status, output = t.voxkiln({ "precompile", file, "--arch=cpu" })
    t.equal(status, 0)
    t.contains(output, ":2: this line is ignored: %block takes one to three sizes")
  end
  t.fails(function()
    vox.kernel({ source = "// %blok 256\n" .. SHAPE })
  end, "unknown declaration '%blok'")
end)
