// How a window's voxels become one value: their weighted sum, or the highest or lowest of them.
#pragma once

#include "types.cuh"

enum Operation { SUM, MAX, MIN };

template <class T, Operation OP> struct Combine {
  using Real = Choose<(sizeof(T) < 4 || (is_float<T> && sizeof(T) == 4)), f32, f64>;
  using Out = Choose<OP == SUM, Real, T>;
  using Value = Choose<(sizeof(Out) < 4), i32, Out>; // what a register holds

  // min and max pass over NaN.
  static __device__ Value nothing() {
    if constexpr (OP == SUM)
      return 0;
    else if constexpr (is_float<T>)
      return NAN;
    else
      return OP == MAX ? lowest<T>() : highest<T>();
  }

  static __device__ Value add(Value so_far, Value value, Real weight) {
    if constexpr (OP == SUM)
      return fma(weight, value, so_far);
    else
      return OP == MAX ? max(so_far, value) : min(so_far, value);
  }

  static __device__ Value first(Value value, Real weight) {
    if constexpr (OP == SUM)
      return weight * value;
    else
      return value;
  }
};
