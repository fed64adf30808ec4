// Part of a row of a packed mask.
#pragma once

#include "bits.cuh"

// The bits of a row's word `w` whose x is from `first` to `last`.
__device__ inline u64 bits_between(int first, int last, int w) {
  auto lowest = [](int count) { return count >= 64 ? ~0ull : (1ull << max(count, 0)) - 1; };
  return lowest(last + 1 - 64 * w) & ~lowest(first - 64 * w);
}
