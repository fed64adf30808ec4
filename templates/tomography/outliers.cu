// Replaces each value that is `threshold` or more from the median of its box by that median.
//
// Outliers are rare, so the median is hardly ever computed. A thread climbs one column and keeps
// the range of each plane of its box. If over half of the planes lie within the threshold of its
// value, so does the median. Only the values that fail this test are looked at again.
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

// A block climbs `depth` planes. `above` and `below` are the thresholds on the two sides of the
// median, and NaN for a side that is left alone. `counts`, if any, has a number for each plane.
__global__ void __launch_bounds__(THREADS)
    replace(T *__restrict__ out, u64 *counts, const T *__restrict__ in, int3 extent, int depth,
            f64 above, f64 below) {
  const Size size = {extent.x, extent.y, extent.z};
  const i64 pixels = i64(size.x) * size.y, across = divide_up<i64>(pixels, THREADS);
  const i64 first = vk::block() % across * THREADS;
  const int z0 = vk::block() / across * depth, end = min(z0 + depth, size.z);
  const Real up = above, down = below;
  block_stride(min(i64(THREADS), pixels - first), [&](int i) {
    const Box box(in, size, (first + i) % size.x, (first + i) / size.x);
    Range ranges[DEPTH];
    for (int z = z0 - 2 * RZ; z < end; z++) {
#pragma unroll
      for (int k = 0; k < DEPTH - 1; k++)
        ranges[k] = ranges[k + 1];
      ranges[DEPTH - 1] = range_of(box, z + RZ);
      if (z < z0)
        continue;
      const i64 at = z * pixels + first + i;
      T own = in[at];
      if (is_nan(own) || (is_suspect(ranges, own, up, down) && is_outlier(box, z, own, up, down))) {
        own = median(box, z, own);
        if (counts && !is_nan(own))
          atomicAdd(counts + z, u64(1));
      }
      out[at] = own;
    }
  });
}
