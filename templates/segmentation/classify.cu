// Gives each voxel `first` plus the number of levels that it lies above, by bisection, with wide
// loads and stores. NaN and voxels outside the mask get 0.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

using T = %(T)s;

// Every voxel takes the same number of steps.
__device__ u32 count_below(T value, const T *__restrict__ levels, u32 length) {
  u32 below = 0;
  for (; length > 1; length -= length / 2)
    below += levels[below + length / 2] < value ? length / 2 : 0;
  return below + (length && levels[below] < value);
}

// `has_nan` may be null.
__global__ void classify(u32 *out, const T *in, const u8 *mask, i64 count,
                         const T *__restrict__ levels, u32 length, u32 first, u32 *has_nan) {
  bool saw_nan = false;
  auto class_of = [&](T value, u8 is_inside = 1) {
    saw_nan |= is_inside && is_nan(value);
    return is_inside && !is_nan(value) ? first + count_below(value, levels, length) : 0;
  };
  if (mask)
    transform(count, out, class_of, in, mask);
  else
    transform(count, out, class_of, in);
  if (saw_nan && has_nan)
    *has_nan = 1;
}
