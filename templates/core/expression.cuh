// The functions that the code of vox.map calls. `real` must be defined first.
#pragma once

#include "integer.cuh"

// Unlike fmin and fmax, these let NaN through, as the other operators do.
template <class T> __device__ T least(T a, T b) {
  return (a < b) | is_nan(a) ? a : b;
}
template <class T> __device__ T greatest(T a, T b) {
  return (a > b) | is_nan(a) ? a : b;
}

// Unlike ?:, this reads both, so it leaves no branch between the loads.
template <class T> __device__ T pick(bool is_first, T first, T second) {
  return is_first ? first : second;
}

#if VK_ONE_THREAD
// g++ would move a load into the branch, and then not vectorise.
__device__ inline real pick(bool is_first, real first, real second) {
  using Bits = Unsigned<sizeof(real)>;
  const Bits mask = -Bits(is_first);
  return bit_cast<real>((bit_cast<Bits>(first) & mask) | (bit_cast<Bits>(second) & ~mask));
}
#endif

__device__ inline i64 whole(real a) {
  return saturate<i64>(trunc(a));
}
__device__ inline real shift(real a, real left) {
  return floor(ldexp(trunc(a), saturate<i16>(left)));
}

// The rest is for exact arithmetic, in i64 where that is known to be enough, or else in Integer.

__device__ inline i64 shift_left(i64 a, i64 left) {
  return left < 0 ? a >> min(-left, i64(63)) : i64(u64(a) << min(left, i64(63)));
}

template <class T> __device__ T magnitude(T a) {
  return a < 0 ? -a : a;
}

template <class T> __device__ T divide_down(T a, T b) {
  const T rest = a % b;
  return a / b - T(int((rest < 0 && b > 0) || (rest > 0 && b < 0)));
}
