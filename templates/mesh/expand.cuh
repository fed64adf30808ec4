// Keeps a block's threads busy where each has a different amount to do.
#pragma once

#include "block.cuh"
#include "loops.cuh"

// As block_stride, but kept rolled: more resident blocks measure faster than more loads in flight.
template <class F> __device__ void for_each_item(int count, F f) {
#pragma unroll 1
  for (int i = threadIdx.x; i < count; i += VK_ONE_THREAD ? 1 : THREADS)
    f(i);
}

// Shares out uneven work. Each thread has `count` items, which its calls of next() give. They are
// listed in order, a windowful at a time, and all threads call use(length) for each window.
// Returns the number of items of the threads before this one.
template <class Item, int Length, class Next, class Use>
__device__ int block_expand(Item (&list)[Length], int count, Next next, Use use) {
  __builtin_assume(blockDim.x == THREADS);
  int total, before = block_exclusive_sum(count, total), at = before;
  for (int start = 0; start < total; start += Length) {
    if (start > 0)
      __syncthreads();
    for (int end = min(before + count, start + Length); at < end; at++)
      list[at - start] = next();
    __syncthreads();
    use(min(total - start, Length));
  }
  return before;
}
