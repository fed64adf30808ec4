// What the threads of a block do together. Every thread must call these, in a one-dimensional block
// of whole warps. Each has a form for `%option one_thread`, where there is no warp.
#pragma once

#include "types.cuh"

constexpr int WARP = VK_ONE_THREAD ? 1 : 32;
constexpr u32 ALL_LANES = 0xffffffff;

#if !VK_ONE_THREAD
// Shuffles a value of any type, a word at a time.
template <class T, class Shuffle> __device__ T shuffle_words(T value, Shuffle shuffle) {
  using Word = Choose<sizeof(T) % 8 == 0, u64, u32>;
  Word words[divide_up(sizeof(T), sizeof(Word))] = {};
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (Word &word : words)
    word = shuffle(word);
  memcpy(&value, words, sizeof value);
  return value;
}
#endif

// A bit for each lane that votes true.
__device__ inline u32 warp_vote(bool vote) {
#if VK_ONE_THREAD
  return vote;
#else
  return __ballot_sync(ALL_LANES, vote);
#endif
}

// Every lane gets the value of one.
template <class T> __device__ T warp_read(T value, int lane) {
#if !VK_ONE_THREAD
  value = __shfl_sync(ALL_LANES, value, lane);
#endif
  return value;
}

// Lane 0 gets the result. Values meet in a fixed order, so float sums repeat exactly.
template <class T, class Combine> __device__ T warp_reduce(T value, Combine combine) {
#if !VK_ONE_THREAD
#pragma unroll
  for (int step = WARP / 2; step > 0; step /= 2)
    value = combine(value, shuffle_words(value, [=](auto word) {
                      return __shfl_down_sync(ALL_LANES, word, step);
                    }));
#endif
  return value;
}

// Thread 0 gets the result.
template <class T, class Combine> __device__ T block_reduce(T value, Combine combine) {
#if !VK_ONE_THREAD
  __shared__ T of_warp[32];
  value = warp_reduce(value, combine);
  __syncthreads(); // an earlier call may still be reading of_warp
  if (threadIdx.x % WARP == 0)
    of_warp[threadIdx.x / WARP] = value;
  __syncthreads();
  if (threadIdx.x == 0)
    for (int warp = 1; warp < blockDim.x / WARP; warp++)
      value = combine(value, of_warp[warp]);
#endif
  return value;
}

// The sum of the values of the threads before this one. `total` is the sum over all.
template <class T> __device__ T block_exclusive_sum(T value, T &total) {
#if VK_ONE_THREAD
  total = value;
  return 0;
#else
  __shared__ T of_warp[32];
  int lane = threadIdx.x % WARP, own_warp = threadIdx.x / WARP;
  T through = value;
#pragma unroll
  for (int step = 1; step < WARP; step *= 2) {
    T earlier = __shfl_up_sync(ALL_LANES, through, step);
    through += lane >= step ? earlier : 0;
  }
  __syncthreads();
  if (lane == WARP - 1)
    of_warp[own_warp] = through;
  __syncthreads();
  T before = through - value;
  total = 0;
  for (int warp = 0; warp < blockDim.x / WARP; warp++) {
    before += warp < own_warp ? of_warp[warp] : 0;
    total += of_warp[warp];
  }
  return before;
#endif
}

// An atomicAdd on shared memory, which a lone thread need not pay for.
template <class T> __device__ T shared_add(T *address, T amount) {
  if constexpr (VK_ONE_THREAD)
    return (*address += amount) - amount;
  else
    return atomicAdd(address, amount);
}
