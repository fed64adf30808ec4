// The order in which a median sees values: that of their keys, with NaN above all.
#pragma once

#include "types.cuh"

template <class T> using Rank = Choose<sizeof(T) == 8, u64, u32>;

template <class T> __device__ Rank<T> to_rank(T value) {
#ifdef __CUDA_ARCH__
  // The addition in to_key already turns every f32 NaN into the one with the highest key.
  if constexpr (sizeof(T) == 4)
    return to_key(value);
#endif
  return is_nan(value) ? highest<Key<T>>() : to_key(value);
}
