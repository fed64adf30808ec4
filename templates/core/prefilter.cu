// Turns voxels into the coefficients of the cubic B-spline that passes through them, with mirrored
// borders. The exact filter is recursive, but its response falls by 3.7 with each voxel, so it is
// cut off at REACH, below the type's rounding. A coefficient then has the same bits in any box that
// holds its surroundings, and threads need not wait for each other.
//
// A thread makes RUN results down a column from one pass over their inputs. `in_planes` does that
// along y for a tile, and then filters the tile along x in shared memory.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile T=f32,u8,u16,i16
#include "border.cuh"
#include "resampling.cuh"

using T = %(T)s;
using real = RealFor<T>;

// lua/voxkiln/ops/grids/lib/spline.lua has the same numbers.
constexpr int REACH = sizeof(real) == 4 ? 12 : 24;
constexpr int RUN = 16, PITCH = 128, WIDTH = PITCH - 2 * REACH, HEIGHT = 32;
constexpr int PACK = 4; // results of a thread along x

struct Response {
  real at[REACH + 1];
};

// results[i] is the filter over the values from read(i) on.
template <int COUNT, class Read>
__device__ void filter(real (&results)[COUNT], const Response &response, Read read) {
  real values[COUNT + 2 * REACH];
#pragma unroll
  for (int at = 0; at < COUNT + 2 * REACH; at++)
    values[at] = read(at);
#pragma unroll
  for (int i = 0; i < COUNT; i++)
    results[i] = response.at[REACH] * values[i];
#pragma unroll
  for (int tap = 1; tap <= 2 * REACH; tap++)
#pragma unroll
    for (int i = 0; i < COUNT; i++)
      results[i] =
          fma(response.at[tap < REACH ? REACH - tap : tap - REACH], values[i + tap], results[i]);
}

// The position that stands for each of `count` from `first - REACH` on, times `stride`. A table
// keeps the mirror's division out of the unrolled loads.
__device__ void list_offsets(i64 *offsets, int count, int first, int length, i64 stride) {
  block_stride(count + 2 * REACH,
               [&](int i) { offsets[i] = fold(first - REACH + i, length, MIRROR) * stride; });
  __syncthreads();
}

// A block for each tile of WIDTH x HEIGHT x 1.
__global__ void in_planes(real *out, const T *__restrict__ in, Size size, Response response) {
  __shared__ Pack<real, PACK> packs[HEIGHT * PITCH / PACK];
  __shared__ i64 rows[HEIGHT + 2 * REACH];
  const u32 across = divide_up(size.x, WIDTH), down = divide_up(size.y, HEIGHT);
  const int x0 = blockIdx.x % across * WIDTH, y0 = blockIdx.x / across % down * HEIGHT;
  const int z = blockIdx.x / across / down;
  real *tile = (real *)packs;
  list_offsets(rows, HEIGHT, y0, size.y, size.x);
  block_stride(PITCH * HEIGHT / RUN, [&](u32 job) {
    const int x = job % PITCH, y = job / PITCH * RUN;
    const T *column = in + size.index(fold(x0 - REACH + x, size.x, MIRROR), 0, z);
    real results[RUN] = {};
    if (x0 + x < size.x + 2 * REACH && y0 + y < size.y)
      filter(results, response, [&](int at) { return real(column[rows[y + at]]); });
#pragma unroll
    for (int i = 0; i < RUN; i++)
      tile[(y + i) * PITCH + x] = results[i];
  });
  __syncthreads();
  block_stride(HEIGHT * PITCH / PACK, [&](u32 job) {
    const int x = job % (PITCH / PACK) * PACK, y = job / (PITCH / PACK);
    if (x >= WIDTH || !size.contains(x0 + x, y0 + y, z))
      return;
    Pack<real, PACK> results, pack;
    filter(results.at, response, [&](int at) {
      if (at % PACK == 0)
        pack = packs[job + at / PACK];
      return pack.at[at % PACK];
    });
    real *first = out + size.index(x0 + x, y0 + y, z);
    if (size.x % PACK == 0) {
      *(Pack<real, PACK> *)first = results;
      return;
    }
#pragma unroll
    for (int i = 0; i < PACK; i++)
      if (x0 + x + i < size.x)
        first[i] = results.at[i];
  });
}

// A block for each THREADS columns and RUN planes. Blocks that follow each other share planes.
__global__ void along_z(real *out, const real *__restrict__ in, Size size, Response response) {
  __shared__ i64 planes[RUN + 2 * REACH];
  const u32 runs = divide_up(size.z, RUN);
  const i64 area = i64(size.x) * size.y, first = i64(blockIdx.x / runs) * THREADS;
  const int z0 = blockIdx.x % runs * RUN;
  list_offsets(planes, RUN, z0, size.z, area);
  block_stride(THREADS, [&](int column) {
    if (first + column >= area)
      return;
    real results[RUN];
    filter(results, response, [&](int at) { return in[first + column + planes[at]]; });
#pragma unroll
    for (int i = 0; i < RUN; i++)
      if (z0 + i < size.z)
        out[(z0 + i) * area + first + column] = results[i];
  });
}
