// The next level of a pyramid. A thread makes a voxel from the eight at the middle of its block of
// the finer level. Along an axis that is not halved, and at an edge, some of those are the same
// voxel. Each then counts equally often, so one loop without branches serves for every block.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

using T = %(T)s;
using Sum = Choose<(sizeof(T) < 4), f32, f64>;

constexpr int TAPS = 8;

// `side` is 0 for the voxel just before the middle of the block, and 1 for the one just after.
__device__ int tap(int block, int factor, int side, int length) {
  return min(block * factor + (factor - 1 + side) / 2, length - 1);
}

template <class Combine>
__device__ void shrink(T *out, int3 out_size, const T *in, int3 in_size, int3 factor,
                       Combine combine) {
  const Size source = {in_size.x, in_size.y, in_size.z};
  for_each_voxel({out_size.x, out_size.y, out_size.z}, [=](int x, int y, int z, i64 i) {
    T values[TAPS];
#pragma unroll
    for (int k = 0; k < TAPS; k++)
      values[k] =
          in[source.index(tap(x, factor.x, k & 1, source.x), tap(y, factor.y, k >> 1 & 1, source.y),
                          tap(z, factor.z, k >> 2, source.z))];
    out[i] = combine(values);
  });
}

__global__ void mean(T *out, int3 out_size, const T *__restrict__ in, int3 in_size, int3 factor) {
  shrink(out, out_size, in, in_size, factor, [](const T *values) {
    Sum sum = 0;
#pragma unroll
    for (int k = 0; k < TAPS; k++)
      sum += Sum(values[k]) / TAPS;
    return saturate<T>(sum);
  });
}

// The commonest value. A tie goes to the higher, so that an object wins over the background.
__global__ void mode(T *out, int3 out_size, const T *__restrict__ in, int3 in_size, int3 factor) {
  shrink(out, out_size, in, in_size, factor, [](const T *values) {
    T best = values[0];
    bool is_uniform = true;
#pragma unroll
    for (int k = 1; k < TAPS; k++)
      is_uniform &= values[k] == best;
    if (is_uniform) // as most blocks of labels are
      return best;
    int most = 0;
#pragma unroll
    for (int k = 0; k < TAPS; k++) {
      int count = 0;
#pragma unroll
      for (int other = k; other < TAPS; other++)
        count += values[other] == values[k];
      if (count > most || (count == most && values[k] > best))
        best = values[k], most = count;
    }
    return best;
  });
}
