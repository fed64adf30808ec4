// Fills a solid from the crossings of its rows. A block takes ROWS rows. A thread sorts each row's
// list and draws its inside runs as bits in shared memory; then all threads turn the bits into
// voxels, 16 to a store. Rows start anywhere, but a block's stretch of them is aligned.
//
// %option one_thread
// %precompile
#include "geometry.cuh"
#include "loops.cuh"

constexpr int ROWS = 128; // a multiple of 16; the same number is in lua/voxkiln/mesh/solid.lua
constexpr int WINDOW = 1 << 17; // voxels that a block draws at a time
constexpr int STAGED = 2560;    // crossings that fit shared memory; more are sorted where they lie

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

__device__ void set_bits(u32 *bits, int first, int end) {
  for (int word = first >> 5; word <= (end - 1) >> 5; word++) {
    u32 run = ~0u << max(first - 32 * word, 0) & ~0u >> max(32 * word + 32 - end, 0);
    if (VK_ONE_THREAD || run == ~0u)
      bits[skewed(word)] = VK_ONE_THREAD ? bits[skewed(word)] | run : run;
    else
      atomicOr(&bits[skewed(word)], run);
  }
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
      set_bits(bits, first, end);
  }
}

__device__ void write_voxels(u8 *out, const u32 *bits, int count) {
  block_stride(count / 16, [&](int i) {
    u32 group = bits[skewed(i / 2)] >> 16 * (i % 2);
    Pack<u32, 4> voxels;
#pragma unroll
    for (int k = 0; k < 4; k++)
      voxels.at[k] = (group >> 4 * k & 15) * 0x00204081 & 0x01010101;
    ((Pack<u32, 4> *)out)[i] = voxels;
  });
  block_stride(count % 16, [&](int i) {
    i += count / 16 * 16;
    out[i] = bits[skewed(i / 32)] >> i % 32 & 1;
  });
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
    write_voxels(out + done, bits, count);
    __syncthreads();
  }
}
