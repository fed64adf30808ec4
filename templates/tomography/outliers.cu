// Replaces each value that is `threshold` or more from the median of its box by that median.
//
// Outliers are rare, so the median is hardly ever computed. A thread climbs one column and keeps
// the range of each plane of its box. If over half of the planes lie within the threshold of its
// value, so does the median. The values that fail this test go on the block's list, and all threads
// share the second look at them: a dead pixel would otherwise hold up its warp in every view.
//
// %param T  dtype
// %param RX integer 0..10
// %param RY integer 0..10
// %param RZ integer 0..10
// %block 256
// %option one_thread
// %precompile T=f32,u16 RX=1 RY=1 RZ=1,0
#include "border.cuh"
#include "loops.cuh"

using T = %(T)s;
using Real = Choose<(sizeof(T) > 2 && !is_float<T>) || sizeof(T) == 8, f64, float>;
constexpr int RX = %(RX)s, RY = %(RY)s, RZ = %(RZ)s;
constexpr int WIDTH = 2 * RX + 1, HEIGHT = 2 * RY + 1, DEPTH = 2 * RZ + 1;
constexpr int CLIMB = 32; // planes of a block, as in remove_outliers.lua

// The box about one column, with reflected ends.
struct Box {
  const T *in;
  Size size;
  int columns[WIDTH];
  i64 rows[HEIGHT];

  __device__ Box(const T *in, Size size, int x, int y) : in(in), size(size) {
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
      columns[i] = fold(x - RX + i, size.x, REFLECT);
#pragma unroll
    for (int j = 0; j < HEIGHT; j++)
      rows[j] = i64(fold(y - RY + j, size.y, REFLECT)) * size.x;
  }

  template <class F> __device__ __forceinline__ void each_in_plane(int z, F f) const {
    const T *plane = in + size.index(0, 0, fold(z, size.z, REFLECT));
#pragma unroll
    for (int j = 0; j < HEIGHT; j++)
#pragma unroll
      for (int i = 0; i < WIDTH; i++)
        f(plane[rows[j] + columns[i]]);
  }

  template <class F> __device__ __forceinline__ void each(int z, F f) const {
#pragma unroll 1
    for (int k = -RZ; k <= RZ; k++)
      each_in_plane(z + k, f);
  }
};

struct Range {
  Real low = INFINITY, high = -INFINITY;
};

// A plane with NaN has fewer votes than the others, so it must not vouch for a value.
__device__ __forceinline__ Range range_of(const Box &box, int z) {
  Range r;
  bool has_nan = false;
  box.each_in_plane(z, [&](T element) {
    const Real value = element;
    has_nan |= is_nan(element);
    r.low = VK_ONE_THREAD ? (value < r.low ? value : r.low) : fmin(r.low, value);
    r.high = VK_ONE_THREAD ? (value > r.high ? value : r.high) : fmax(r.high, value);
  });
  return has_nan ? Range{-INFINITY, INFINITY} : r;
}

// An outlier is far from something in most planes.
__device__ __forceinline__ bool is_suspect(const Range *ranges, Real own, Real above, Real below) {
  int lower = 0, higher = 0;
#pragma unroll
  for (int k = 0; k < DEPTH; k++)
    lower += own - ranges[k].low >= above, higher += ranges[k].high - own >= below;
  return max(lower, higher) > RZ;
}

// Whether `own` is that far above the median, or below it.
__device__ __forceinline__ bool is_outlier(const Box &box, int z, Real own, Real above,
                                           Real below) {
  int numbers = 0, lower = 0, higher = 0;
  box.each(z, [&](Real value) {
    numbers += !is_nan(value), lower += own - value >= above, higher += value - own >= below;
  });
  return lower > numbers / 2 || higher >= numbers - numbers / 2;
}

// Selection with no list: each round ranks one value, and notes a next one on either side of it.
// A box of nothing but NaN gives `own`.
__device__ __forceinline__ T median(const Box &box, int z, T own) {
  T low = lowest<T>(), high = highest<T>(), pivot = is_nan(own) ? low : own;
  while (true) {
    int numbers = 0, less = 0, more = 0;
    T under = low, over = high;
    box.each(z, [&](T value) {
      numbers += !is_nan(value), less += value<pivot, more += value> pivot;
      under = low < value && value < pivot ? value : under;
      over = pivot < value && value < high ? value : over;
    });
    if (numbers == 0)
      return own;
    if (less > numbers / 2)
      high = pivot, pivot = under;
    else if (more >= numbers - numbers / 2)
      low = pivot, pivot = over;
    else
      return pivot;
  }
}

// Copies `count` planes of a column from z0 on, and gives a bit for each that may be an outlier.
__device__ __forceinline__ u32 climb(T *__restrict__ out, const Box &box, i64 pixel, int z0,
                                     int count, Real above, Real below) {
  Range ranges[DEPTH];
  u32 suspects = 0;
#pragma unroll
  for (int k = 1; k < DEPTH; k++)
    ranges[k] = range_of(box, z0 + k - 1 - RZ);
  for (int step = 0; step < count; step++) {
    const i64 at = box.size.index(0, 0, z0 + step) + pixel;
    const T own = box.in[at];
#pragma unroll
    for (int k = 0; k < DEPTH - 1; k++)
      ranges[k] = ranges[k + 1];
    ranges[DEPTH - 1] = range_of(box, z0 + step + RZ);
    suspects |= u32(is_nan(own) | is_suspect(ranges, own, above, below)) << step;
    out[at] = own;
  }
  return suspects;
}

// `above` and `below` are the thresholds on the two sides of the median, and NaN for a side that is
// left alone. `counts`, if any, has a number for each plane.
__global__ void __launch_bounds__(THREADS)
    replace(T *__restrict__ out, u64 *counts, const T *__restrict__ in, int3 extent, f64 above,
            f64 below) {
  __shared__ u16 list[THREADS * CLIMB];
  __shared__ u32 listed;
  const Size size = {extent.x, extent.y, extent.z};
  const i64 pixels = i64(size.x) * size.y, across = divide_up<i64>(pixels, THREADS);
  const i64 first = vk::block() % across * THREADS;
  const int z0 = vk::block() / across * CLIMB;
  auto box_at = [&](i64 pixel) { return Box(in, size, pixel % size.x, pixel / size.x); };
  if (vk::thread() == 0)
    listed = 0;
  __syncthreads();
  block_stride(min(i64(THREADS), pixels - first), [&](int i) {
    u32 suspects =
        climb(out, box_at(first + i), first + i, z0, min(CLIMB, size.z - z0), above, below);
    for (u32 at = suspects ? atomicAdd(&listed, __popc(suspects)) : 0; suspects;
         suspects &= suspects - 1)
      list[at++] = i * CLIMB + __ffs(suspects) - 1;
  });
  __syncthreads();
  block_stride(listed, [&](int item) {
    const i64 pixel = first + list[item] / CLIMB;
    const int z = z0 + list[item] % CLIMB;
    const Box box = box_at(pixel);
    const T own = in[z * pixels + pixel];
    if (is_nan(own) || is_outlier(box, z, own, above, below)) {
      const T middle = out[z * pixels + pixel] = median(box, z, own);
      if (counts && !is_nan(middle))
        atomicAdd(counts + z, u64(1));
    }
  });
}
