// Counts, extremes and sums in one pass. Each block strides over the volume and leaves one Summary,
// and a single block then merges those. The order is fixed, so float sums repeat exactly. NaN and
// voxels outside the mask are left out.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile
#include "block.cuh"
#include "loops.cuh"

using T = %(T)s;
using Wide = Choose<is_float<T>, f64, Choose<is_signed<T>, i64, u64>>;

// lua/voxkiln/kit/statistics.lua unpacks this. Integers are summed exactly, as high * 2^32 + low.
struct Summary {
  i64 valid, nonzero;
  Wide min, max;
  Choose<is_float<T>, f64, i64> low;
  i64 high;
};

__device__ Summary nothing() {
  return {0, 0, highest<T>(), lowest<T>(), 0, 0};
}

__device__ Summary carried(Summary s) {
  if constexpr (!is_float<T>) {
    s.high += i64(s.low) >> 32;
    s.low = i64(s.low) & 0xffffffff;
  }
  return s;
}

__device__ Summary merge(Summary a, Summary b) {
  return carried({a.valid + b.valid, a.nonzero + b.nonzero, min(a.min, b.min), max(a.max, b.max),
                  a.low + b.low, a.high + b.high});
}

// f(value, counts) for each voxel. Counting by selects, not branches, keeps the loop tight.
template <class F> __device__ void for_each_counted(i64 count, const T *in, const u8 *mask, F f) {
  if (mask)
    for_each_value(
        count, [&](T v, u8 inside) { f(v, (inside != 0) & !is_nan(v)); }, in, mask);
  else
    for_each_value(
        count, [&](T v) { f(v, !is_nan(v)); }, in);
}

__device__ void publish(Summary own, Summary *out) {
  own = block_reduce(own, [](Summary a, Summary b) { return merge(a, b); });
  if (threadIdx.x == 0)
    *out = own;
}

__global__ void summarize(Summary *partial, const T *in, const u8 *mask, i64 count) {
  Summary own = nothing();
  T least = highest<T>(), most = lowest<T>();
  u32 valid = 0, nonzero = 0;
  for_each_counted(count, in, mask, [&](T value, bool counts) {
    valid += counts;
    nonzero += counts & (value != 0);
    least = counts & (value < least) ? value : least;
    most = counts & (value > most) ? value : most;
    Wide term = counts ? value : T(0);
    if constexpr (!is_float<T> && sizeof(T) == 8) {
      own.low += u32(term);
      own.high += Choose<is_signed<T>, i64, u64>(term) >> 32;
    } else {
      own.low += term;
    }
  });
  publish(carried({valid, nonzero, least, most, own.low, own.high}), &partial[blockIdx.x]);
}

// Squares are taken about the mean, in a second pass: the one-pass formula loses every digit when
// the mean dwarfs the spread.
__global__ void sum_squares(f64 *partial, const T *in, const u8 *mask, i64 count, f64 mean) {
  f64 own = 0;
  for_each_counted(count, in, mask, [&](T value, bool counts) {
    own += counts ? (value - mean) * (value - mean) : 0;
  });
  own = block_reduce(own, [](f64 a, f64 b) { return a + b; });
  if (threadIdx.x == 0)
    partial[blockIdx.x] = own;
}

// Here NaN is not left out: a solver must learn of it.
__global__ void sum_products(f64 *partial, const T *a, const T *b, i64 count) {
  f64 own = 0;
  for_each_value(
      count, [&](T x, T y) { own = fma(f64(x), f64(y), own); }, a, b);
  own = block_reduce(own, [](f64 x, f64 y) { return x + y; });
  if (threadIdx.x == 0)
    partial[blockIdx.x] = own;
}

// The result replaces the first partial one.
__global__ void merge_summaries(Summary *partial, int count) {
  Summary own = nothing();
  block_stride(count, [&](int i) { own = merge(own, partial[i]); });
  publish(own, partial);
}
