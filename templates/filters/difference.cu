// out = a - b in their own type, saturating, with wide loads and stores.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile T=f32,u8,u16,i16
#include "loops.cuh"

using T = %(T)s;

__device__ T subtract(T a, T b) {
  if constexpr (!is_float<T>) {
    if (b < 0 ? a > highest<T>() + b : a < lowest<T>() + b)
      return b < 0 ? highest<T>() : lowest<T>();
  }
  return a - b;
}

__global__ void difference(T *out, const T *a, const T *b, i64 count) {
  transform(
      count, out, [](T left, T right) { return subtract(left, right); }, a, b);
}
