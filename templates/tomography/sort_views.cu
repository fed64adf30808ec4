// The steps of Vo's stripe removal, on traces: a trace is one detector pixel's values in all views,
// and lies in one piece. A block takes a trace, so that every access to memory is to a whole run.
//
// %block 256
// %option one_thread
// %precompile
#include "block.cuh"
#include "border.cuh"
#include "loops.cuh"

constexpr int MEAN_VIEWS = 10;    // in the running mean that a dead pixel is found by
constexpr int TRIMMED = 20;       // one part in so many is left out at each end of a sorted trace
constexpr f64 LEAST_NOISE = 1e-6; // of ratios, which are near 1

// A gap after every 16 spreads the strides of the sort over the banks of shared memory.
struct Keys {
  u64 *at;

  __device__ u64 &operator[](int i) const { return at[i + (i >> 4)]; }
};

__device__ __forceinline__ void put_in_order(u64 &a, u64 &b) {
  const u64 first = a, second = b;
  const bool is_wrong = second < first;
  a = is_wrong ? second : first, b = is_wrong ? first : second;
}

// STAGES stages of a bitonic merge, down to the distance 2^shift, on keys held in registers. A
// merge that `begins` here compares each key with its mirror image, so that all runs can rise.
template <int STAGES> __device__ void merge_stages(Keys keys, int length, int shift, bool begins) {
  constexpr int N = 1 << STAGES;
  const int below = (1 << shift) - 1;
  block_stride(length / N, [&](int item) {
    const int low = (item & ~below) << STAGES | (item & below), high = begins ? low ^ below : low;
    auto place = [&](int k) { return (k < N / 2 ? low : high) + (k << shift); };
    u64 own[N];
#pragma unroll
    for (int k = 0; k < N; k++)
      own[k] = keys[place(k)];
#pragma unroll
    for (int k = 0; k < N / 2; k++)
      begins ? put_in_order(own[k], own[N - 1 - k]) : put_in_order(own[k], own[k + N / 2]);
#pragma unroll
    for (int distance = N / 4; distance > 0; distance /= 2)
#pragma unroll
      for (int k = 0; k < N; k++)
        if (!(k & distance))
          put_in_order(own[k], own[k + distance]);
#pragma unroll
    for (int k = 0; k < N; k++)
      keys[place(k)] = own[k];
  });
  __syncthreads();
}

// `length` is a power of two.
__device__ __forceinline__ void sort_keys(Keys keys, int length) {
  for (int stages = 1; 1 << stages <= length; stages++) {
    const int odd = stages % 3;
    if (odd == 1)
      merge_stages<1>(keys, length, stages - 1, true);
    if (odd == 2)
      merge_stages<2>(keys, length, stages - 2, true);
    for (int left = stages - odd; left > 0; left -= 3)
      merge_stages<3>(keys, length, left - 3, left == stages);
  }
}

// The whole block gets the sum of f(i).
template <class F> __device__ f64 sum_over(int count, F f) {
  __shared__ f64 total;
  f64 own = 0;
  block_stride(count, [&](int i) { own += f(i); });
  own = block_reduce(own, [](f64 a, f64 b) { return a + b; });
  if (vk::thread() == 0)
    total = own;
  __syncthreads();
  return total;
}

// Sorts by value and then by view. `order`, if any, gets the view of each value, and `is_known` if
// it has them already. `scratch` has room for each block's keys, or is null where shared memory
// has.
__global__ void __launch_bounds__(THREADS)
    sort(float *traces, u32 *order, bool is_known, int views, i64 count, int length, u64 *scratch) {
  extern __shared__ u64 nearby[];
  auto sort_traces = [&](Keys keys) {
    for (i64 first = vk::block() * views; first < count * views; first += vk::blocks() * views) {
      block_stride(length, [&](int i) {
        keys[i] = i < views
                      ? u64(to_key(traces[first + i])) << 32 | (is_known ? order[first + i] : i)
                      : highest<u64>();
      });
      __syncthreads();
      if (is_known && sum_over(views - 1, [&](int i) { return keys[i] > keys[i + 1]; }) == 0)
        continue;
      sort_keys(keys, length);
      block_stride(views, [&](int i) {
        traces[first + i] = from_key<float>(keys[i] >> 32);
        if (order)
          order[first + i] = u32(keys[i]);
      });
    }
  };
  // Two calls, so that the compiler knows which memory each one uses.
  if (scratch)
    sort_traces({scratch + vk::block() * (length + length / 16)});
  else
    sort_traces({nearby});
}

__global__ void unsort(float *out, const float *sorted, const u32 *order, int views) {
  const i64 first = vk::block() * views;
  block_stride(views, [&](int i) { out[first + order[first + i]] = sorted[first + i]; });
}

// The summed distance of a trace from its running mean.
__global__ void roughness(float *scores, const float *traces, int views) {
  const float *trace = traces + vk::block() * views;
  const f64 total = sum_over(views, [&](int i) {
    const int first = i - MEAN_VIEWS / 2;
    float sum = 0;
    if (first >= 0 && first + MEAN_VIEWS <= views)
#pragma unroll
      for (int k = 0; k < MEAN_VIEWS; k++)
        sum += trace[first + k] - trace[i];
    else
      for (int k = 0; k < MEAN_VIEWS; k++)
        sum += trace[fold(first + k, views, REFLECT)] - trace[i];
    return fabsf(sum);
  });
  if (vk::thread() == 0)
    scores[vk::block()] = total / MEAN_VIEWS;
}

__global__ void trimmed_sum(float *scores, const float *sorted, int views) {
  const int dropped = views / TRIMMED;
  const float *kept = sorted + vk::block() * views + dropped;
  const f64 total = sum_over(views - 2 * dropped, [&](int i) { return kept[i]; });
  if (vk::thread() == 0)
    scores[vk::block()] = total;
}

// Where nothing is usual, as in the air of a simulation, nothing stands out.
__global__ void divide(float *ratios, const float *scores, const float *usual, i64 count) {
  transform(
      count, ratios, [](float a, float b) { return isfinite(a / b) ? a / b : 1; }, scores, usual);
}

// The ratios at or below x and above y stand out. A line is fitted to the middle half of the sorted
// ratios, and its rise over all of them is the noise.
__device__ double2 limits(const float *sorted, int columns, float snr) {
  const int first = columns / 4 + 1, count = columns - columns / 4 - first;
  if (count < 2)
    return {-INFINITY, INFINITY};
  const f64 centre = (count - 1) / 2.0, spread = count * (f64(count) * count - 1) / 12;
  const f64 mean = sum_over(count, [&](int i) { return sorted[first + i]; }) / count;
  const f64 slope =
      sum_over(count, [&](int i) { return (i - centre) * sorted[first + i]; }) / spread;
  const f64 low = mean - slope * (first + centre), high = low + slope * (columns - 1);
  const f64 margin = snr * fmax(high - low, LEAST_NOISE);
  return {fabs(sorted[0] - low) >= margin ? low - margin / 2 : -INFINITY,
          fabs(sorted[columns - 1] - high) >= margin ? high + margin / 2 : INFINITY};
}

// A block takes a row of the detector.
__global__ void flag(u8 *flags, const float *ratios, const float *sorted, int columns, float snr,
                     int margin) {
  const i64 first = vk::block() * columns;
  const double2 limit = limits(sorted + first, columns, snr);
  auto stands_out = [&](int column) {
    const float ratio = ratios[first + clamp(column, 0, columns - 1)];
    return ratio <= limit.x || ratio > limit.y;
  };
  block_stride(columns, [&](int c) {
    const bool is_inside = c >= margin && c < columns - margin;
    flags[first + c] = is_inside && (stands_out(c - 1) || stands_out(c) || stands_out(c + 1));
  });
}

// The ends of a row must not be flagged.
__global__ void interpolate(float *traces, const u8 *flags, int views) {
  const i64 own = vk::block();
  i64 left = own, right = own;
  while (flags[left])
    left--;
  while (flags[right])
    right++;
  block_stride(flags[own] ? views : 0, [&](int i) {
    const float a = traces[left * views + i], b = traces[right * views + i];
    traces[own * views + i] = a + f64(own - left) / (right - left) * (b - a);
  });
}

__global__ void replace(float *traces, const float *others, const u8 *flags, int views) {
  const i64 first = vk::block() * views;
  block_stride(flags[vk::block()] ? views : 0,
               [&](int i) { traces[first + i] = others[first + i]; });
}
