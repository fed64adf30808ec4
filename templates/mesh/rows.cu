// Fills a solid from the crossings of its rows. A block takes ROWS rows. A thread sorts each row's
// list and draws its inside runs as bits in shared memory; then all threads turn the bits into
// voxels, 16 to a store. Rows start anywhere, but a block's stretch of them is aligned.
//
// %block 256
// %block 128
// %option one_thread
// %precompile
#include "geometry.cuh"
#include "runs.cuh"

constexpr int ROWS = 128;       // a multiple of 16; the same number is in lib/solid.lua
constexpr int WINDOW = 1 << 17; // voxels that a block draws at a time
constexpr int STAGED = 2560;    // crossings that fit shared memory; more are sorted where they lie

constexpr int UNPACKED = 1 << 14; // voxels for each block of `unpack`, as in lib/touched.lua

enum Rule { WINDING, PARITY, DOUBLE };

// Shell sort: an insertion sort for the usual handful, and far from quadratic for thousands.
__device__ void sort(u32 *list, u32 count) {
  u32 gap = 1;
  while (gap < count / 9)
    gap = 3 * gap + 1;
  for (; gap > 0; gap /= 3)
    for (u32 i = gap; i < count; i++) {
      u32 item = list[i], at = i;
      for (; at >= gap && list[at - gap] > item; at -= gap)
        list[at] = list[at - gap];
      list[at] = item;
    }
}

// Skipping a word now and then puts rows of 1024 voxels in different banks.
__device__ int skewed(int word) {
  return word + word / 32;
}

// `start` is where the row begins in the window.
__device__ void draw_row(u32 *bits, const u32 *list, u32 count, int start, int width, int rule) {
  int winding = 0;
  for (u32 i = 0; i < count; i++) {
    winding += list[i] & 1 ? -1 : 1;
    bool is_inside = rule == WINDING ? winding != 0 : (i + 1) & (rule == PARITY ? 1 : 2);
    int first = max(start + int(list[i] / 2), 0);
    int end = min(start + (i + 1 < count ? int(list[i + 1] / 2) : width), WINDOW);
    if (is_inside && first < end)
      for_each_word_of_run(first, end,
                           [&](int word, u32 ones) { set_shared_bits(&bits[skewed(word)], ones); });
  }
}

// `ends[row]` is where the row's list ends.
__global__ void fill(u8 *out, u32 *lists, const u32 *ends, i64 row_count, int width, int rule) {
  __shared__ u32 bits[WINDOW / 32 + WINDOW / 1024], staged[STAGED], bounds[ROWS + 1];
  i64 first_row = i64(blockIdx.x) * ROWS;
  int rows = min(i64(ROWS), row_count - first_row);
  u32 base = first_row ? ends[first_row - 1] : 0, total = ends[first_row + rows - 1] - base;
  lists += base, out += first_row * width;
  block_stride(rows + 1, [&](int i) { bounds[i] = i ? ends[first_row + i - 1] - base : 0; });
  if (total <= STAGED) {
    block_stride(total, [&](int i) { staged[i] = lists[i]; });
    lists = staged;
  }
  __syncthreads();
  block_stride(rows, [&](int i) { sort(lists + bounds[i], bounds[i + 1] - bounds[i]); });

  for (i64 done = 0; done < i64(rows) * width; done += WINDOW) {
    int count = min(i64(WINDOW), i64(rows) * width - done);
    block_stride(skewed((count - 1) / 32) + 1, [&](int i) { bits[i] = 0; });
    __syncthreads();
    block_stride(rows, [&](int i) {
      i64 start = i64(i) * width - done;
      if (start > -width && start < count)
        draw_row(bits, lists + bounds[i], bounds[i + 1] - bounds[i], start, width, rule);
    });
    __syncthreads();
    write_voxels(out + done, count, [&](int word) { return bits[skewed(word)]; });
    __syncthreads();
  }
}

// The voxels of a flat array of bits.
__global__ void unpack(u8 *out, const u32 *__restrict__ bits, i64 count) {
  i64 first = i64(blockIdx.x) * UNPACKED;
  write_voxels(out + first, min(i64(UNPACKED), count - first),
               [&](int word) { return bits[first / 32 + word]; });
}
