// The sum, minimum or maximum along one axis. The voxels are taken as [outer][length][inner], and
// the length is cut into parts where the results alone would give too few threads. Each part of
// each result has a Total, and `finish` merges those. The order depends on the shape alone, so
// float sums repeat exactly. NaN and voxels outside the mask are left out.
//
// %param T  dtype
// %param OP choice SUM,MIN,MAX
// %block 256
// %option one_thread
// %precompile
#include "block.cuh"
#include "integer.cuh"
#include "loops.cuh"

enum Operation { SUM, MIN, MAX };

using T = %(T)s;
constexpr Operation OP = %(OP)s;
using Sum = Choose<is_float<T>, f64, Choose<sizeof(T) == 8, Integer, i64>>;
using Value = Choose<OP == SUM, Sum, T>;

// The types of the results, as in lib/along.lua.
using Real = Choose<sizeof(T) <= 2 || (is_float<T> && sizeof(T) == 4), f32, f64>;
using Result = Choose<OP != SUM || is_float<T> || sizeof(T) == 8, T, i64>;

constexpr T NEUTRAL = OP == SUM ? T(0) : OP == MIN ? highest<T>() : lowest<T>();

__device__ Value combine(Value a, Value b) {
  if constexpr (OP == SUM)
    return a + b;
  else
    return (OP == MIN ? b < a : b > a) ? b : a;
}

struct Total {
  Value value = NEUTRAL;
  i64 count = 0;
};

// N Totals, with like beside like, so that a lone thread's loop over them vectorises.
template <int N> struct Run {
  struct {
    Value value = NEUTRAL;
  } values[N];
  i64 counts[N] = {};

  __device__ void add(int k, T voxel, bool is_inside) {
    const bool is_counted = is_inside & !is_nan(voxel);
    values[k].value = combine(values[k].value, is_counted ? voxel : T(NEUTRAL));
    counts[k] += is_counted;
  }

  __device__ Total operator[](int k) const { return {values[k].value, counts[k]}; }
};

// Calls loop(is_inside), so that the test for a mask is outside the loop.
template <class Loop> __device__ void with_mask(const u8 *mask, Loop loop) {
  if (mask)
    loop([=](i64 i) { return mask[i] != 0; });
  else
    loop([](i64) { return true; });
}

__device__ Total merge(Total a, Total b) {
  return {combine(a.value, b.value), a.count + b.count};
}

struct Stretch {
  i64 first, end;
};

__device__ Stretch stretch_of(i64 part, i64 parts, i64 length) {
  const i64 share = divide_up(length, parts);
  return {part * share, min((part + 1) * share, length)};
}

__global__ void clear(Total *totals, i64 count) {
  for_each_index(count, [&](i64 i) { totals[i] = Total(); });
}

// A thread for each Total, so a warp reads side by side. A lone thread takes a run of them.
__global__ void add_columns(Total *totals, const T *in, const u8 *mask, i64 outer, i64 length,
                            i64 inner, i64 parts) {
  constexpr int LONGEST = VK_ONE_THREAD ? THREADS : 1;
  const i64 end = min((vk::block() + 1) * THREADS, parts * outer * inner);
  for (i64 job = vk::block() * THREADS + vk::thread(); job < end;) {
    const int run = min(min(end - job, inner - job % inner), i64(LONGEST));
    const i64 start = job / inner % outer * length * inner + job % inner;
    const Stretch own = stretch_of(job / inner / outer, parts, length);
    Run<LONGEST> found;
    with_mask(mask, [&](auto is_inside) {
#pragma unroll 8
      for (i64 at = own.first; at < own.end; at++)
        for (int k = 0; k < (VK_ONE_THREAD ? run : 1); k++)
          found.add(k, in[start + at * inner + k], is_inside(start + at * inner + k));
    });
    for (int k = 0; k < (VK_ONE_THREAD ? run : 1); k++)
      totals[job + k] = merge(totals[job + k], found[k]);
    job += run * vk::threads();
  }
}

// A warp for each Total, where `inner` is 1.
__global__ void add_rows(Total *totals, const T *in, const u8 *mask, i64 outer, i64 length,
                         i64 parts) {
  for (int warp = threadIdx.x / WARP; warp < THREADS / 32; warp += blockDim.x / WARP) {
    const i64 job = vk::block() * (THREADS / 32) + warp;
    if (job >= parts * outer)
      return;
    const Stretch own = stretch_of(job / outer, parts, length);
    const i64 start = job % outer * length;
    Run<1> found;
    with_mask(mask, [&](auto is_inside) {
#pragma unroll 8
      for (i64 at = own.first + vk::lane(); at < own.end; at += WARP)
        found.add(0, in[start + at], is_inside(start + at));
    });
    const Total all = warp_reduce(found[0], [](Total a, Total b) { return merge(a, b); });
    if (vk::lane() == 0)
      totals[job] = merge(totals[job], all);
  }
}

template <class F> __device__ void for_each_total(const Total *totals, i64 count, i64 parts, F f) {
  for_each_index(count, [&](i64 i) {
    Total all = totals[i];
    for (i64 part = 1; part < parts; part++)
      all = merge(all, totals[part * count + i]);
    f(i, all);
  });
}

// One of `out` and `means` is null. An extreme of nothing is NaN, which as an integer is 0.
__global__ void finish(Result *out, Real *means, const Total *totals, i64 count, i64 parts) {
  for_each_total(totals, count, parts, [&](i64 i, Total all) {
    if (means)
      means[i] = narrow<f64>(all.value) / all.count;
    else
      out[i] = OP == SUM || all.count ? narrow<Result>(all.value) : saturate<Result>(NAN);
  });
}

// A sum and a count for each result.
__global__ void tally(f64 *out, const Total *totals, i64 count, i64 parts) {
  for_each_total(totals, count, parts, [&](i64 i, Total all) {
    out[2 * i] = narrow<f64>(all.value), out[2 * i + 1] = all.count;
  });
}
