// Raises a flag if two arrays differ anywhere, by value and exactly. NaN equals NaN.
//
// %param A dtype
// %param B dtype
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

using A = %(A)s;
using B = %(B)s;

// Each must survive the trip to the other's type: no common type holds both a u64 and an f64.
__device__ bool same(A a, B b) {
  bool beyond_integers = is_float<A> != is_float<B> && f64(a) != f64(b);
  return (is_nan(a) & is_nan(b)) |
         (!beyond_integers & (saturate<B>(a) == b) & (saturate<A>(b) == a));
}

__global__ void compare(u32 *differs, const A *a, const B *b, i64 count) {
  bool all_same = true;
  for_each_value(
      count, [&](A left, B right) { all_same &= same(left, right); }, a, b);
  if (!all_same)
    *differs = 1;
}
