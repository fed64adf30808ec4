// The median over a box of any size, with no memory beyond a few registers.
//
// A thread bisects the range of its window's values: each look at the window counts the values up
// to a pivot, and moves one end of the range to the nearest value that occurs. That takes about
// log2 of the window's voxels in looks, and never more than the type has bits.
//
// %param T dtype
// %block 256
// %option one_thread sliced
// %precompile T=f32,u8,u16,i16
#include "border.cuh"
#include "loops.cuh"
#include "ranks.cuh"

using T = %(T)s;

struct Window {
  const T *in;
  Size size;
  int3 centre, radius;
  int border;
  T outside;

  template <class F> __device__ void for_each_rank(F f) const {
    int first = centre.x - radius.x, last = centre.x + radius.x;
    for (int k = centre.z - radius.z; k <= centre.z + radius.z; k++)
      for (int j = centre.y - radius.y; j <= centre.y + radius.y; j++) {
        int y = fold(j, size.y, border), z = fold(k, size.z, border);
        const T *row = in + size.index(0, max(y, 0), max(z, 0));
        if ((y | z | first) >= 0 && last < size.x)
          for (int i = first; i <= last; i++)
            f(to_rank(row[i]));
        else
          for (int i = first; i <= last; i++) {
            int x = fold(i, size.x, border);
            f(to_rank((x | y | z) < 0 ? outside : row[x]));
          }
      }
  }
};

__device__ T median_of(const Window &window) {
  const int3 r = window.radius;
  const int half = (2 * r.x + 1) * (2 * r.y + 1) * (2 * r.z + 1) / 2;
  Rank<T> low = highest<Rank<T>>(), high = 0;
  window.for_each_rank([&](Rank<T> rank) { low = min(low, rank), high = max(high, rank); });
  while (low < high) {
    Rank<T> pivot = low + (high - low) / 2, below = low, above = high;
    int count = 0;
    window.for_each_rank([&](Rank<T> rank) {
      count += rank <= pivot;
      below = max(below, rank <= pivot ? rank : low);
      above = min(above, rank > pivot ? rank : high);
    });
    if (count > half)
      high = below;
    else
      low = above;
  }
  return from_key<T>(low);
}

// Makes a block's worth of voxels for each block, from `first` on.
__global__ void wide_median(T *__restrict__ out, const T *__restrict__ in, int3 extent, int border,
                            T outside, int3 radius, i64 first) {
  const Size size = {extent.x, extent.y, extent.z};
  block_stride(THREADS, [&](int thread) {
    i64 i = first + i64(blockIdx.x) * THREADS + thread, row = i / size.x;
    int3 centre = make_int3(i % size.x, row % size.y, row / size.y);
    if (i < size.count())
      out[i] = median_of({in, size, centre, radius, border, outside});
  });
}
