// Counts voxels into bins: by value for a histogram, or by one digit of their keys for a
// percentile. Each block counts in shared memory and adds its counts once, at the end. A thread
// saves up a run of equal bins, so a scan's wide background does not queue at one counter.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile
#include "block.cuh"
#include "loops.cuh"

using T = %(T)s;

constexpr int SHARED_BINS = 4096; // any beyond these are counted in global memory

// bin_of(value) is negative for a value that is not counted. NaN never is.
template <class F>
__device__ void count_bins(u64 *counts, int bins, const T *in, const u8 *mask, i64 length,
                           F bin_of) {
  __shared__ u32 own[SHARED_BINS];
  block_stride(min(bins, SHARED_BINS), [&](int i) { own[i] = 0; });
  __syncthreads();
  int open_bin = -1;
  u32 run = 0;
  auto add = [&](int bin) {
    if (bin != open_bin && open_bin >= SHARED_BINS)
      atomicAdd(&counts[open_bin], u64(run));
    else if (bin != open_bin && open_bin >= 0)
      shared_add(&own[open_bin], run);
    run = bin == open_bin ? run + 1 : 1;
    open_bin = bin;
  };
  auto each = [&](T value, auto... inside) {
    add((!is_nan(value) && ... && inside) ? bin_of(value) : -1);
  };
  if (mask)
    for_each_value(length, each, in, mask);
  else
    for_each_value(length, each, in);
  add(-1);
  __syncthreads();
  block_stride(min(bins, SHARED_BINS), [&](int i) {
    if (own[i])
      atomicAdd(&counts[i], u64(own[i]));
  });
}

// Bin k runs from low + k * width up to the next, and the last includes `high`. The estimate is
// checked against those very edges, so that rounding cannot put a value on the wrong side of one.
__global__ void by_value(u64 *counts, int bins, const T *in, const u8 *mask, i64 length, f64 low,
                         f64 high) {
  const f64 width = (high - low) / bins, per_width = bins / (high - low);
  count_bins(counts, bins, in, mask, length, [=](f64 value) {
    if (value < low || value > high)
      return -1;
    int bin = min((value - low) * per_width, f64(bins - 1));
    return bin - (value < bin * width + low) +
           ((bin < bins - 1) & (value >= (bin + 1) * width + low));
  });
}

// Among the keys whose bits above the digit are those of `prefix`.
__global__ void by_digit(u64 *counts, int bins, const T *in, const u8 *mask, i64 length, i64 prefix,
                         int shift) {
  count_bins(counts, bins, in, mask, length, [=](T value) {
    Key<T> digit = Key<T>(to_key(value) ^ prefix) >> shift;
    return digit < u32(bins) ? int(digit) : -1;
  });
}
