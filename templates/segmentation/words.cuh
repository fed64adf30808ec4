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

// Fills `out` from make(w, index, bit), which gives the Pack that starts at that bit of a row's
// word w. Launch a thread for each word. Neighbouring threads write neighbouring packs.
template <class T, class F> __device__ void unpack_words(BitGrid grid, T *out, F make) {
  constexpr int N = pack_length<T>(), LANES = VK_ONE_THREAD ? 1 : 64 / N;
  const Size words = grid.words();
  const i64 first = i64(blockIdx.x) * THREADS, first_row = first / words.x;
#pragma unroll 2
  for (u32 k = threadIdx.x / LANES; k < THREADS; k += blockDim.x / LANES) {
    u32 along = u32(first - first_row * words.x) + k, w = along % words.x;
    int count = first + k < words.count() ? min(64, int(grid.voxels.x - 64 * w)) : 0;
    T *target = out + (first_row + along / words.x) * grid.voxels.x + 64 * w;
    for (int step = 0; step < 64 / N / LANES; step++) {
      int bit = (step * LANES + threadIdx.x % LANES) * N;
      if (bit >= count)
        break;
      Pack<T, N> pack = make(w, first + k, bit);
      // The compiler would split a plain store, to share code with the other branch.
      if (grid.voxels.x % N == 0)
        __stcg((uint4 *)&target[bit], bit_cast<uint4>(pack));
      else
#pragma unroll
        for (int i = 0; i < N; i++)
          if (bit + i < count)
            target[bit + i] = pack.at[i];
    }
  }
}
