// A loop for kit.launch.threads(count), with a thread for each item. It is for items that are too
// few to fill a card when each thread takes many, as in loops.cuh.
#pragma once

#include "loops.cuh"

template <class F> __device__ void for_each_item(i64 count, F f) {
  const i64 first = vk::block() * THREADS;
  block_stride(min(i64(THREADS), count - first), [&](int i) { f(first + i); });
}
