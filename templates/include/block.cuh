// What the threads of a block do together. Every thread must call these, and the block may have any
// shape. Each has a form for `%option one_thread`, where there is no warp.
#pragma once

#include "threads.cuh"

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
  return __ballot_sync(vk::lane_mask(), vote);
#endif
}

// Every lane gets the value of one.
template <class T> __device__ T warp_read(T value, int lane) {
#if !VK_ONE_THREAD
  value = __shfl_sync(vk::lane_mask(), value, lane);
#endif
  return value;
}

// Lane 0 gets the result. Values meet in a fixed order, so float sums repeat exactly.
template <class T, class Combine> __device__ T warp_reduce(T value, Combine combine) {
#if !VK_ONE_THREAD
#pragma unroll
  for (int step = WARP / 2; step > 0; step /= 2) {
    T later = shuffle_words(
        value, [=](auto word) { return __shfl_down_sync(vk::lane_mask(), word, step); });
    if (vk::lanes() == WARP || vk::lane() + step < vk::lanes())
      value = combine(value, later);
  }
#endif
  return value;
}

namespace vk {

// What adds nothing to a result that `value` is part of already: for a minimum itself, for a sum 0.
template <class T, class Combine> __device__ T harmless(T value, Combine combine) {
  const T twice = combine(value, value);
  for (int i = 0; i < sizeof(T); i++)
    if (((const u8 *)&twice)[i] != ((const u8 *)&value)[i])
      return T{};
  return value;
}

} // namespace vk

// The block's first thread gets the result. Kernels often test threadIdx.x alone, which every row
// of a block has a 0 of, so the other rows get what does no harm to a sum, minimum or maximum.
template <class T, class Combine> __device__ T block_reduce(T value, Combine combine) {
#if !VK_ONE_THREAD
  __shared__ T of_warp[32];
  const T own = value;
  value = warp_reduce(value, combine);
  __syncthreads(); // an earlier call may still be reading of_warp
  if (vk::lane() == 0)
    of_warp[vk::thread() / WARP] = value;
  __syncthreads();
  if (vk::thread() == 0)
    for (int warp = 1; warp < divide_up<u32>(vk::threads(), WARP); warp++)
      value = combine(value, of_warp[warp]);
  else if (!VK_FLAT_BLOCK && threadIdx.x == 0)
    value = vk::harmless(own, combine);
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
  int lane = vk::lane(), own_warp = vk::thread() / WARP;
  T through = value;
#pragma unroll
  for (int step = 1; step < WARP; step *= 2) {
    T earlier = __shfl_up_sync(vk::lane_mask(), through, step);
    through += lane >= step ? earlier : 0;
  }
  __syncthreads();
  if (lane == vk::lanes() - 1)
    of_warp[own_warp] = through;
  __syncthreads();
  T before = through - value;
  total = 0;
  for (int warp = 0; warp < divide_up<u32>(vk::threads(), WARP); warp++) {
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
