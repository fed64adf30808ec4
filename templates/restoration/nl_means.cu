// Non-local means. For each offset, the squared differences between the volume and its shifted self
// are summed over a box, one axis at a time (Darbon 2008).
//
// A block makes a tile, and keeps a shifted window of the volume in shared memory, which serves
// SPAN x SPAN offsets in one plane. So the search may have any size. On a GPU a thread has ROWS x
// DEPTH voxels and their patches in registers, where it sums along z and y. It sums along x by
// shuffles, so the outermost lanes only help. Every voxel's sums have the same order.
//
// %param T  dtype
// %param PX integer 0..4 -- the patch's radii
// %param PY integer 0..4
// %param PZ integer 0..4
// %param FLAT integer 0..1 = 0 -- for a 2D image
// %block 128
// %option one_thread
// %option sliced
// %precompile T=f32,u8,u16 PX=1 PY=1 PZ=1
#include "border.cuh"
#include "loops.cuh"

using T = %(T)s;
using Real = Choose<is_float<T>, T, Choose<sizeof(T) >= 4, f64, f32>>;
constexpr int PX = %(PX)s, PY = %(PY)s, PZ = %(PZ)s;

// nl_means.lua has the same tile.
constexpr int LANES = 32, WARPS = 4, ROWS = 16 / sizeof(Real), DEPTH = %(FLAT)s ? 1 : ROWS;
constexpr int WIDTH = LANES - 2 * PX, HEIGHT = WARPS * ROWS;
constexpr int TALL = HEIGHT + 2 * PY, DEEP = DEPTH + 2 * PZ; // with the patches

// The default search, or as much of it as fits the shared memory that every card gives a block.
__device__ constexpr int widest_span(int span = 11) {
  return (LANES + span - 1) * (TALL + span - 1) * DEEP * sizeof(Real) <= 48 << 10
             ? span
             : widest_span(span - 1);
}
constexpr int SPAN = widest_span();
using Window = Real[DEEP][TALL + SPAN - 1][LANES + SPAN - 1];

// What stands for NaN and infinity. It is so far from any value that such pairs weigh nothing.
constexpr Real MISSING = 1e30f;

struct Job {
  const T *in;
  Size size;
  int3 search;
  int border;
  Real outside;
  Real scale;       // a power of two near 1 / h, which keeps the squares in range
  Real decay, bias; // a weight is 2^(bias - decay * sum of squares), and at most 1

  __device__ Real read(int x, int y, int z) const {
    x = fold(x, size.x, border), y = fold(y, size.y, border), z = fold(z, size.z, border);
    const Real value = ((x | y | z) < 0 ? outside : in[size.index(x, y, z)]) * scale;
    return fabs(value) < MISSING ? value : MISSING;
  }
};

// 2^x for x <= 0, to 2e-7. The library's would not vectorise on a CPU.
__device__ float power_of_two(float x) {
#ifdef __CUDA_ARCH__
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  constexpr float WHOLE = 3 << 22, LEAST = -60; // far from denormals, which are slow
  const float held = x > LEAST ? x : LEAST, shifted = held + WHOLE;
  const float t = (held - (shifted - WHOLE)) * 0.69314718f;
  const float tail = fmaf(fmaf(fmaf(1.f / 720, t, 1.f / 120), t, 1.f / 24), t, 1.f / 6);
  const float sum = fmaf(fmaf(fmaf(tail, t, 0.5f), t, 1.f), t, 1.f);
  return x > LEAST ? bit_cast<float>(bit_cast<u32>(sum) + (bit_cast<u32>(shifted) << 23)) : 0;
#endif
}

// Differences are averaged, not values, so that a constant stays exactly as it is.
__device__ void add_pair(const Job &job, Real squares, Real difference, Real &sum, Real &weights) {
  const float exponent = fma(-job.decay, squares, job.bias);
#ifdef __CUDA_ARCH__
  const Real weight = power_of_two(fminf(exponent, 0));
#else
  const Real weight = power_of_two(exponent < 0 ? exponent : 0);
#endif
  sum = fma(weight, difference, sum), weights += weight;
}

__device__ void store(Real *out, const Job &job, int x, int y, int z, Real sum, Real weights) {
  if (job.size.contains(x, y, z)) {
    const i64 at = job.size.index(x, y, z);
    out[at] = job.in[at] + sum / weights / job.scale;
  }
}

#if VK_ONE_THREAD
// The whole tile, in loops along x that vectorise.
struct Share {
  Real own[DEEP][TALL][LANES], sums[DEPTH][HEIGHT][LANES] = {}, weights[DEPTH][HEIGHT][LANES] = {};

  __device__ Share(const Window &window) {
    for (int z = 0; z < DEEP; z++)
      for (int y = 0; y < TALL; y++)
        memcpy(own[z][y], window[z][y], sizeof own[z][y]);
  }

  __device__ void add_plane(const Job job, const Window &window, int dx, int dy, int z) {
    Real columns[TALL][LANES], sheets[HEIGHT][LANES + 2 * PX] = {};
    for (int y = 0; y < TALL; y++)
      for (int x = 0; x < LANES; x++) {
        Real squares = 0;
        for (int k = z; k <= z + 2 * PZ; k++) {
          const Real difference = window[k][y + dy][x + dx] - own[k][y][x];
          squares = fma(difference, difference, squares);
        }
        columns[y][x] = squares;
      }
    for (int y = 0; y < HEIGHT; y++)
      for (int k = y; k <= y + 2 * PY; k++)
        for (int x = 0; x < LANES; x++)
          sheets[y][PX + x] += columns[k][x];
    for (int y = 0; y < HEIGHT; y++)
      for (int x = 0; x < LANES; x++) {
        Real squares = sheets[y][PX + x];
        for (int k = 1; k <= PX; k++)
          squares += sheets[y][PX + x - k] + sheets[y][PX + x + k];
        const Real difference = window[z + PZ][y + PY + dy][x + dx] - own[z + PZ][y + PY][x];
        add_pair(job, squares, difference, sums[z][y][x], weights[z][y][x]);
      }
  }

  __device__ void add(const Job &job, const Window &window, int dx, int dy) {
    for (int z = 0; z < DEPTH; z++)
      add_plane(job, window, dx, dy, z);
  }

  __device__ void finish(Real *out, const Job &job, int3 from) const {
    for (int z = 0; z < DEPTH; z++)
      for (int y = 0; y < HEIGHT; y++)
        for (int x = PX; x < PX + WIDTH; x++)
          store(out, job, from.x + x - PX, from.y + y, from.z + z, sums[z][y][x], weights[z][y][x]);
  }
};
#else
// A thread's part of the tile.
struct Share {
  const int lane = threadIdx.x % LANES, top = threadIdx.x / LANES * ROWS;
  Real own[DEEP][ROWS + 2 * PY], sums[DEPTH][ROWS] = {}, weights[DEPTH][ROWS] = {};

  __device__ Share(const Window &window) {
#pragma unroll
    for (int z = 0; z < DEEP; z++)
#pragma unroll
      for (int y = 0; y < ROWS + 2 * PY; y++)
        own[z][y] = window[z][top + y][lane];
  }

  __device__ static Real sum_along_x(Real sheet) {
    Real squares = sheet;
#pragma unroll
    for (int k = 1; k <= PX; k++)
      squares += __shfl_up_sync(~0u, sheet, k) + __shfl_down_sync(~0u, sheet, k);
    return squares;
  }

  __device__ void add(const Job &job, const Window &window, int dx, int dy) {
    Real differences[DEEP][ROWS + 2 * PY], sheets[DEPTH][ROWS];
#pragma unroll
    for (int y = 0; y < ROWS + 2 * PY; y++) {
#pragma unroll
      for (int z = 0; z < DEEP; z++)
        differences[z][y] = window[z][top + dy + y][lane + dx] - own[z][y];
#pragma unroll
      for (int z = 0; z < DEPTH; z++) {
        Real column = differences[z][y] * differences[z][y];
#pragma unroll
        for (int k = z + 1; k <= z + 2 * PZ; k++)
          column = fma(differences[k][y], differences[k][y], column);
#pragma unroll
        for (int row = 0; row < ROWS; row++)
          if (y >= row && y <= row + 2 * PY)
            sheets[z][row] = y == row ? column : sheets[z][row] + column;
      }
    }
#pragma unroll
    for (int z = 0; z < DEPTH; z++)
#pragma unroll
      for (int y = 0; y < ROWS; y++)
        add_pair(job, sum_along_x(sheets[z][y]), differences[z + PZ][y + PY], sums[z][y],
                 weights[z][y]);
  }

  __device__ void finish(Real *out, const Job &job, int3 from) const {
    if (lane < PX || lane >= PX + WIDTH)
      return;
#pragma unroll
    for (int z = 0; z < DEPTH; z++)
#pragma unroll
      for (int y = 0; y < ROWS; y++)
        store(out, job, from.x + lane - PX, from.y + top + y, from.z + z, sums[z][y],
              weights[z][y]);
  }
};
#endif

// The tile that begins at (x, y, z), with its patches, and as far beyond as `span` offsets reach.
__device__ void load(Window &window, const Job &job, int x, int y, int z, int2 span) {
  constexpr int ACROSS = LANES + SPAN - 1, DOWN = TALL + SPAN - 1;
  __syncthreads();
  block_stride(ACROSS * DOWN, [&](u32 cell) {
    const int i = cell % ACROSS, j = cell / ACROSS;
    if (i < LANES + span.x - 1 && j < TALL + span.y - 1)
      for (int k = 0; k < DEEP; k++)
        window[k][j][i] = job.read(x - PX + i, y - PY + j, z - PZ + k);
  });
  __syncthreads();
}

__global__ void __launch_bounds__(LANES *WARPS) nl_means(Real *out, Job job, i64 first_tile) {
  __shared__ Window window;
  const i64 tile = first_tile + blockIdx.x;
  const int across = divide_up(job.size.x, WIDTH), down = divide_up(job.size.y, HEIGHT);
  const int3 from = {int(tile % across) * WIDTH, int(tile / across % down) * HEIGHT,
                     int(tile / across / down) * DEPTH};
  load(window, job, from.x, from.y, from.z, {1, 1});
  Share share(window);
  for (int z = -job.search.z; z <= job.search.z; z++)
    for (int y = -job.search.y; y <= job.search.y; y += SPAN)
      for (int x = -job.search.x; x <= job.search.x; x += SPAN) {
        const int2 span = {min(SPAN, job.search.x - x + 1), min(SPAN, job.search.y - y + 1)};
        load(window, job, from.x + x, from.y + y, from.z + z, span);
        for (int dy = 0; dy < span.y; dy++)
#pragma unroll 1
          for (int dx = 0; dx < span.x; dx++)
            share.add(job, window, dx, dy);
      }
  share.finish(out, job, from);
}
