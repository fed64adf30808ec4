// Masks as flat bits, drawn a run at a time and then turned into voxels.
#pragma once

#include "loops.cuh"

// f(word, its bits in the run) for a run that is not empty.
template <class F> __device__ void for_each_word_of_run(int first, int end, F f) {
#pragma unroll 1
  for (int word = first >> 5; word <= (end - 1) >> 5; word++)
    f(word, ~0u << max(first - 32 * word, 0) & ~0u >> max(32 * word + 32 - end, 0));
}

__device__ inline void set_shared_bits(u32 *word, u32 ones) {
  if (VK_ONE_THREAD)
    *word |= ones;
  else
    atomicOr(word, ones);
}

// Those of the lowest 16 bits.
__device__ inline Pack<u32, 4> voxels_of(u32 bits) {
  Pack<u32, 4> voxels;
#pragma unroll
  for (int k = 0; k < 4; k++)
    voxels.at[k] = (bits >> 4 * k & 15) * 0x00204081 & 0x01010101;
  return voxels;
}

// A block writes `count` voxels, 16 to a store, from the bits that word_at(i) gives.
template <class Word> __device__ void write_voxels(u8 *out, int count, Word word_at) {
#pragma unroll 4
  for (int i = threadIdx.x; i < count / 16; i += blockDim.x)
    ((Pack<u32, 4> *)out)[i] = voxels_of(word_at(i >> 1) >> 16 * (i & 1));
  block_stride(count % 16, [&](int i) {
    i += count / 16 * 16;
    out[i] = word_at(i / 32) >> i % 32 & 1;
  });
}
