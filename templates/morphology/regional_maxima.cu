// Finds the plateaus that have no higher neighbour. A voxel with no higher neighbour of its own is
// a candidate. Neighbouring candidates must be equal, so a connected set of them is a maximum
// unless one of them touches an equal voxel that is no candidate. Those are marked as leaks, and
// flood.cu spreads the leaks through the candidates. After one read of the volume, the work is on
// bits.
//
// %param T       dtype
// %param CONN    integer 1..3 = 3
// %param EXTREMA choice maxima,minima
// %param NX      integer 1..1073741824 late
// %param NY      integer 1..1073741824 late
// %param NZ      integer 1..1073741824 late
// %block 256
// %option one_thread
// %precompile CONN=1,2,3
#include "bits.cuh"
#include "block.cuh"

using T = %(T)s;
constexpr int CONN = %(CONN)s;
enum Extrema { maxima, minima };
constexpr bool IS_MAXIMA = %(EXTREMA)s == maxima;

// A warp takes 32 columns, and each thread ROWS x PLANES voxels of one: a word of flags. It reads
// through the cache, where rolling along z and sharing rows leaves under 6 loads a voxel.
constexpr int ROWS = 4, PLANES = 8;

__device__ Size size() {
  return {%(NX)s, %(NY)s, %(NZ)s};
}

// NaN never wins.
__device__ T better(T a, T b) {
  return IS_MAXIMA ? max(a, b) : min(a, b);
}

// The best values about a voxel in its own plane: of those that neighbour it, and of those that
// neighbour the voxels above and below it.
struct Around {
  T own, beside, across;
  bool is_inside;
};

// Coordinates are clamped, which only repeats true neighbours.
template <bool MASKED>
__device__ void look_around(Around (&out)[ROWS], const T *f, const u8 *mask, int x, int y, int z) {
  const T worst = IS_MAXIMA ? lowest<T>() : highest<T>();
  const int left = x > 0, right = x < size().x - 1;
  T centre[ROWS + 2], wide[ROWS + 2];
  bool is_inside[ROWS + 2];
#pragma unroll
  for (int j = 0; j < ROWS + 2; j++) {
    i64 i = size().index(x, clamp(y + j - 1, 0, size().y - 1), clamp(z, 0, size().z - 1));
    auto read = [&](i64 at) { return MASKED && !mask[at] ? worst : f[at]; };
    is_inside[j] = !MASKED || mask[i];
    centre[j] = read(i);
    wide[j] = better(better(read(i - left), read(i + right)), centre[j]);
  }
#pragma unroll
  for (int j = 1; j <= ROWS; j++) {
    T cross = better(better(centre[j - 1], centre[j + 1]), wide[j]);
    T square = better(better(wide[j - 1], wide[j + 1]), wide[j]);
    out[j - 1] = {centre[j], CONN == 1 ? cross : square,
                  CONN == 1   ? centre[j]
                  : CONN == 2 ? cross
                              : square,
                  is_inside[j]};
  }
}

// Bit k * ROWS + j is for the voxel (x, y + j, z + k).
template <bool MASKED>
__device__ u32 column_candidates(const T *f, const u8 *mask, int x, int y, int z, bool &has_slope) {
  Around below[ROWS], here[ROWS], above[ROWS];
  look_around<MASKED>(below, f, mask, x, y, z - 1);
  look_around<MASKED>(here, f, mask, x, y, z);
  u32 flags = 0;
#pragma unroll 2
  for (int k = 0; k < PLANES; k++) {
    look_around<MASKED>(above, f, mask, x, y, z + k + 1);
#pragma unroll
    for (int j = 0; j < ROWS; j++) {
      T best = better(better(below[j].across, above[j].across), here[j].beside);
      flags |= u32(here[j].is_inside & (best == here[j].own)) << k * ROWS + j;
      has_slope |= here[j].is_inside & (IS_MAXIMA ? best > here[j].own : best < here[j].own);
      below[j] = here[j], here[j] = above[j];
    }
  }
  return flags;
}

// Calls put(i, word) for each i below 32, where bit `lane` of the word is bit i of flags(lane).
template <class Flags, class Put> __device__ void transpose_bits(Flags flags, Put put) {
#if VK_ONE_THREAD
  u32 columns[32];
  for (int lane = 0; lane < 32; lane++)
    columns[lane] = flags(lane);
  for (int i = 0; i < 32; i++) {
    u32 word = 0;
    for (int lane = 0; lane < 32; lane++)
      word |= (columns[lane] >> i & 1) << lane;
    put(i, word);
  }
#else
  int lane = threadIdx.x % WARP;
  u32 word = flags(lane), low = 0x0000ffff;
#pragma unroll
  for (int step = 16; step > 0; step /= 2, low ^= low << step) {
    u32 other = __shfl_xor_sync(ALL_LANES, word, step);
    word =
        lane & step ? (word & ~low) | (other >> step & low) : (word & low) | (other << step & ~low);
  }
  put(lane, word);
#endif
}

// Eight warps a block. `sloped` is raised if any voxel has a better neighbour.
__global__ void __launch_bounds__(THREADS)
    find_candidates(u64 *candidates, u32 *sloped, const T *__restrict__ f,
                    const u8 *__restrict__ mask) {
  const Size halves = {2 * BitGrid{size()}.words().x, size().y, size().z};
  const Size jobs = {halves.x, divide_up(halves.y, ROWS), divide_up(halves.z, PLANES)};
  bool has_slope = false;
  for (int warp = threadIdx.x / WARP; warp < THREADS / 32; warp += blockDim.x / WARP) {
    i64 job = i64(blockIdx.x) * (THREADS / 32) + warp;
    if (job >= jobs.count())
      break;
    int half = job % jobs.x, y = job / jobs.x % jobs.y * ROWS, z = job / jobs.x / jobs.y * PLANES;
    transpose_bits(
        [&](int lane) {
          int x = 32 * half + lane;
          return x >= size().x ? 0
                 : mask        ? column_candidates<true>(f, mask, x, y, z, has_slope)
                               : column_candidates<false>(f, mask, x, y, z, has_slope);
        },
        [&](int i, u32 word) {
          if (halves.contains(half, y + i % ROWS, z + i / ROWS))
            ((u32 *)candidates)[halves.index(half, y + i % ROWS, z + i / ROWS)] = word;
        });
  }
  if (has_slope && !*sloped)
    *sloped = 1;
}

// The runs of one word's candidates that touch an equal voxel which is no candidate. A run is
// dropped at its first leak, so a wide plateau costs a comparison or two for each word.
__device__ u64 leaks_of(const u64 *candidates, const T *f, const u8 *mask, int w, int y, int z) {
  const BitGrid bits = {size()};
  const Size words = bits.words();
  const u64 own = candidates[words.index(w, y, z)];
  const i64 first = size().index(64 * w, y, z);
  u64 sound = own;
  for (int row = 0; row < 9 && sound; row++) {
    int dy = (row + 4) % 9 % 3 - 1, dz = (row + 4) % 9 / 3 - 1; // its own row first
    int order = dy * dy + dz * dz;
    if (order > CONN || !words.contains(w, y + dy, z + dz))
      continue;
    const u64 *at = &candidates[words.index(w, y + dy, z + dz)];
    u64 others = ~*at & bits.inside(w);
    for (int dx = -1; dx <= 1; dx++) {
      u64 touching = dx == 0         ? others
                     : order == CONN ? 0
                     : dx < 0        ? others << 1 | (w > 0 ? ~at[-1] >> 63 : 0)
                                     : others >> 1 | (w + 1 < words.x ? ~at[1] << 63 : 0);
      for (; (touching &= sound); touching &= touching - 1) {
        int bit = __ffsll(touching) - 1;
        i64 other = first + bit + size().index(dx, dy, dz);
        if (f[other] == f[first + bit] && (!mask || mask[other]))
          sound &= ~fill_runs(1ull << bit, own);
      }
    }
  }
  return own & ~sound;
}

// A thread for each word.
__global__ void find_leaks(u64 *leaks, const u64 *__restrict__ candidates, const T *__restrict__ f,
                           const u8 *__restrict__ mask) {
  const Size words = BitGrid{size()}.words();
  block_stride(THREADS, [&](int thread) {
    i64 i = i64(blockIdx.x) * THREADS + thread;
    if (i < words.count())
      leaks[i] =
          leaks_of(candidates, f, mask, i % words.x, i / words.x % words.y, i / words.x / words.y);
  });
}
