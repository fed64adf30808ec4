// Loops over the words of a packed mask.
#pragma once

#include "bits.cuh"

// f(w, y, z, index) for each word. Launch a thread for each.
template <class F> __device__ void for_each_word(BitGrid grid, F f) {
  const Size words = grid.words();
  block_stride(THREADS, [&](int thread) {
    i64 index = i64(blockIdx.x) * THREADS + thread, row = index / words.x;
    if (index < words.count())
      f(int(index - row * words.x), int(row % words.y), int(row / words.y), index);
  });
}

// Fills `out` four voxels at a time from quad(w, index, bit), which gives the Pack that starts at
// that bit of a row's word w. Launch a thread for each word. Half a warp writes a word's voxels.
template <class T, class F> __device__ void unpack_words(BitGrid grid, T *out, F quad) {
  constexpr int LANES = VK_ONE_THREAD ? 1 : 16;
  const Size words = grid.words();
  const i64 first = i64(blockIdx.x) * THREADS, first_row = first / words.x;
#pragma unroll 4
  for (u32 k = threadIdx.x / LANES; k < THREADS; k += blockDim.x / LANES) {
    u32 along = u32(first - first_row * words.x) + k, w = along % words.x;
    int count = first + k < words.count() ? min(64, int(grid.voxels.x - 64 * w)) : 0;
    T *target = out + (first_row + along / words.x) * grid.voxels.x + 64 * w;
    for (int bit = threadIdx.x % LANES * 4; bit < count; bit += 4 * LANES) {
      Pack<T, 4> values = quad(w, first + k, bit);
      if (grid.voxels.x % 4 == 0)
        *(Pack<T, 4> *)&target[bit] = values;
      else
#pragma unroll
        for (int i = 0; i < 4; i++)
          if (bit + i < count)
            target[bit + i] = values.at[i];
    }
  }
}
