// The range of values in each brick, and whether a transfer function shows any of it. A block takes
// a row of 31 bricks: a thread runs through the 9 x 9 voxels at one x, so reads are coalesced, and
// nine neighbouring threads' results then make a brick. `mean_opacity` serves a picture's
// occlusion.
//
// %param T      dtype
// %param LABELS integer 0..1 = 0
// %block 256
// %option one_thread
// %precompile
// %precompile T=u8,u16,u32 LABELS=1
#include "block.cuh"
#include "medium.cuh"

using T = %(T)s;

constexpr int ROW = (THREADS - 1) / BRICK;

// The bricks begin at plane `skip`.
__global__ void survey(float2 *ranges, u8 *shown, const T *voxels, int3 size, int skip,
                       const Piece *pieces, int piece_count, float visible_from) {
  __shared__ float2 columns[THREADS];
  const Field<T, %(LABELS)s> field = {voxels, {size.x, size.y, size.z}, -skip};
  const Size counts = Bricks{field.size}.counts();
  const int across = divide_up(counts.x, ROW), first = blockIdx.x % across * ROW;
  const int y = blockIdx.x / across % counts.y, z = blockIdx.x / across / counts.y;
  const int bricks = min(ROW, counts.x - first);

  block_stride(bricks * BRICK + 1, [&](int i) {
    float2 range = {INFINITY, -INFINITY};
    for (int k = 0; k <= BRICK; k++)
#pragma unroll
      for (int j = 0; j <= BRICK; j++) {
        float value = field.value(field.voxel(first * BRICK + i, y * BRICK + j, z * BRICK + k));
        range = {min(range.x, value), max(range.y, value)};
      }
    columns[i] = range;
  });
  __syncthreads();
  block_stride(bricks, [&](int i) {
    float2 range = columns[i * BRICK];
    for (int k = 1; k <= BRICK; k++)
      range = {min(range.x, columns[i * BRICK + k].x), max(range.y, columns[i * BRICK + k].y)};
    i64 brick = counts.index(first + i, y, z);
    ranges[brick] = range;
    shown[brick] = range.x <= range.y &&
                   Transfer{pieces, piece_count, visible_from}.shows_any(range.x, range.y);
  });
}

// How far the shown bricks reach along each direction: the greatest dot product with any of their
// corners, as a key. A block takes one direction, and every gridDim.y-th run of bricks.
// `size` is the whole volume's, of which `shown` has some layers.
__global__ void reach(u32 *farthest, const float3 *directions, const u8 *shown, int3 size,
                      int first_layer, int layers) {
  const float3 d = directions[blockIdx.x];
  const Size counts = Bricks{{size.x, size.y, layers * BRICK}}.counts();
  auto side = [](int brick, float toward, int length) {
    return toward > 0 ? min((brick + 1) * BRICK + 0.5f, length - 0.5f) : brick * BRICK - 0.5f;
  };
  float best = -INFINITY;
  for (i64 i = blockIdx.y * blockDim.x + threadIdx.x; i < counts.count();
       i += gridDim.y * blockDim.x)
    if (shown[i]) {
      int x = i % counts.x, y = i / counts.x % counts.y, z = first_layer + i / counts.x / counts.y;
      best = max(best, dot(d, {side(x, d.x, size.x), side(y, d.y, size.y), side(z, d.z, size.z)}));
    }
  best = block_reduce(best, [](float a, float b) { return max(a, b); });
  if (threadIdx.x == 0)
    atomicMax(&farthest[blockIdx.x], to_key(best));
}

// The mean opacity in each of `cells`, which are `cell` voxels large and begin at the voxel `from`.
__global__ void mean_opacity(float *means, Size cells, int3 cell, int3 from, const T *voxels,
                             Size size, const Piece *pieces, int piece_count, float visible_from) {
  const Field<T, %(LABELS)s> field = {voxels, size};
  const Transfer transfer = {pieces, piece_count, visible_from};
  for_each_voxel(cells, [&](int x, int y, int z, i64 i) {
    const int3 first = from + int3{x, y, z} * cell;
    const int3 end = lower(first + cell, {size.x, size.y, size.z}), own = end - first;
    float sum = 0;
    for (int k = first.z; k < end.z; k++)
      for (int j = first.y; j < end.y; j++) {
        const T *row = voxels + size.index(0, j, k);
        float of_row = 0;
        for (int n = first.x; n < end.x; n++)
          of_row += transfer.opacity(field.value(row[n]));
        sum += of_row;
      }
    means[i] = sum / (float(own.x) * own.y * own.z);
  });
}
