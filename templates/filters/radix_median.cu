// The median over a box, found bit by bit from the top, with 32 voxels to an instruction.
//
// A block makes a span of one row. The window's cross-section at each x is transposed into words
// that hold one bit of 32 voxels, and these serve every window that contains that x. A window keeps
// a bit for each voxel that may still be its median. Counting those whose next bit is set gives the
// median's next bit, and rules out the others. Lanes share a window that is too large for one.
//
// %param T      dtype
// %param WIDTH  integer 1..3072 -- of the window along x
// %param CHUNKS integer 1..3072 -- words for a bit of its cross-section
// %param SPAN   integer 8..256  -- a power of two
// %param DIGIT  integer 2..16   -- bits that are transposed at a time; a power of two
// %block 256
// %option one_thread sliced
// %precompile T=f32,u16,i16 WIDTH=7 CHUNKS=2 SPAN=256 DIGIT=16
// %precompile T=u8 WIDTH=7 CHUNKS=2 SPAN=256 DIGIT=8
#include "block.cuh"
#include "border.cuh"
#include "loops.cuh"
#include "ranks.cuh"

using T = %(T)s;
constexpr int WIDTH = %(WIDTH)s, CHUNKS = %(CHUNKS)s, SPAN = %(SPAN)s, DIGIT = %(DIGIT)s;
constexpr int LANES = VK_ONE_THREAD ? 1 : THREADS / SPAN; // of a window
constexpr int WINDOWS = VK_ONE_THREAD ? SPAN : 1;         // of a thread
constexpr int WORDS = divide_up(WIDTH * CHUNKS, LANES);   // of a lane
constexpr int PITCH = divide_up((SPAN - 1) * CHUNKS + WORDS * LANES, 4) * 4;

// lib/medians.lua has the size of this.
struct alignas(16) Tile {
  u32 bits[DIGIT][PITCH];     // by x, and then by chunk
  const T *rows[32 * CHUNKS]; // of the cross-section; null where the constant stands for one
};

// Before, each word has the digits of 32 / DIGIT voxels. After, word b has bit b of all 32.
__device__ __forceinline__ void transpose(u32 (&words)[DIGIT]) {
#pragma unroll
  for (int step = DIGIT / 2; step > 0; step /= 2) {
    const u32 low = ~0u / ((1u << step) + 1);
#pragma unroll
    for (int i = 0; i < DIGIT; i++)
      if (!(i & step)) {
        u32 a = words[i], b = words[i + step];
        words[i] = (a & low) | (b << step & ~low), words[i + step] = (a >> step & low) | (b & ~low);
      }
  }
}

// The digit at `shift` of read(0) to read(31), transposed.
template <class Read>
__device__ __forceinline__ void gather(u32 (&words)[DIGIT], int shift, Read read) {
#pragma unroll
  for (int i = 0; i < 32; i++) {
    u32 digit = u32(to_rank<T>(read(i)) >> shift) & ((1u << DIGIT) - 1);
    words[i % DIGIT] = i < DIGIT ? digit : words[i % DIGIT] + (digit << i / DIGIT * DIGIT);
  }
  transpose(words);
}

// The last chunk is filled up with zeros, which no count from the top ever reaches.
__device__ void load_digit(Tile &tile, int shift, int x0, int columns, int length, int area,
                           int border, T outside) {
  block_stride(columns * CHUNKS, [&](int job) {
    const int chunk = job / columns, column = job % columns, x = fold(x0 + column, length, border);
    const T *const *rows = tile.rows + 32 * chunk;
    u32 words[DIGIT];
    if (border == CONSTANT)
      gather(words, shift, [&](int i) { return rows[i] && x >= 0 ? __ldg(rows[i] + x) : outside; });
    else
      gather(words, shift, [&](int i) { return __ldg(rows[i] + u32(x)); });
    const u32 real = ~0u >> max(32 * (chunk + 1) - area, 0);
#pragma unroll
    for (int bit = 0; bit < DIGIT; bit++)
      tile.bits[bit][column * CHUNKS + chunk] = words[bit] & real;
  });
}

// A lane's share of the search in one window.
struct Search {
  u32 candidates[WORDS];
  int above; // how many of the window's candidates come before the median, from the top
  Rank<T> found;

  __device__ void begin(int lane, int voxels) {
#pragma unroll
    for (int k = 0; k < WORDS; k++)
      candidates[k] = k * LANES + lane < WIDTH * CHUNKS ? ~0u : 0;
    above = voxels / 2, found = 0;
  }

  __device__ __forceinline__ void narrow(const u32 *bits) {
    u32 set[WORDS];
    int count = 0;
#pragma unroll
    for (int k = 0; k < WORDS; k++)
      set[k] = candidates[k] & bits[k * LANES], count += __popc(set[k]);
#if !VK_ONE_THREAD
#pragma unroll
    for (int step = 1; step < LANES; step *= 2)
      count += __shfl_xor_sync(ALL_LANES, count, step);
#endif
    const u32 is_clear = count > above ? 0 : ~0u;
    above -= count & is_clear, found = 2 * found + (is_clear + 1);
#pragma unroll
    for (int k = 0; k < WORDS; k++)
      candidates[k] = (candidates[k] & is_clear) ^ set[k];
  }
};

// Makes the spans from number `first` on.
__global__ void __launch_bounds__(THREADS)
    radix_median(T *__restrict__ out, const T *__restrict__ in, int3 extent, int border, T outside,
                 int3 radius, i64 first) {
  __shared__ Tile tile;
  const Size size = {extent.x, extent.y, extent.z};
  const int across = divide_up(size.x, SPAN), height = 2 * radius.y + 1;
  const i64 span = first + blockIdx.x, row = span / across;
  const int x0 = (span - row * across) * SPAN, z = row / size.y, y = row - i64(z) * size.y;
  const int area = height * (2 * radius.z + 1), count = min(SPAN, size.x - x0);
  block_stride(32 * CHUNKS, [&](int i) {
    int at = min(i, area - 1), j = fold(y - radius.y + at % height, size.y, border);
    int k = fold(z - radius.z + at / height, size.z, border);
    tile.rows[i] = (j | k) < 0 ? nullptr : in + size.index(0, j, k);
  });

  // A warp works as long as its first window lies within the row.
  const int own = threadIdx.x / LANES, lane = threadIdx.x % LANES;
  const int windows = VK_ONE_THREAD ? count : int(threadIdx.x / WARP * WARP / LANES) < count;
  Search searches[WINDOWS];
  for (Search &search : searches)
    search.begin(lane, WIDTH * area);
#pragma unroll 1
  for (int shift = 8 * sizeof(T) - DIGIT; shift >= 0; shift -= DIGIT) {
    __syncthreads();
    load_digit(tile, shift, x0 - radius.x, count + WIDTH - 1, size.x, area, border, outside);
    __syncthreads();
    for (int i = 0; i < min(windows, WINDOWS); i++)
#pragma unroll 2
      for (int bit = DIGIT - 1; bit >= 0; bit--)
        searches[i].narrow(&tile.bits[bit][(own + i) * CHUNKS + lane]);
  }
  for (int i = 0; i < WINDOWS; i++)
    if (lane == 0 && own + i < count)
      out[row * size.x + x0 + own + i] = from_key<T>(searches[i].found);
}
