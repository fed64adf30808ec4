// Samples a volume at the voxel centres of another grid. Positions are f64, so every device picks
// the same voxels. The volume reaches half a voxel beyond its outermost centres, as in ITK.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile
#include "sampling.cuh"

using T = %(T)s;
using real = Choose<(sizeof(T) < 4 || (is_float<T> && sizeof(T) == 4)), f32, f64>;

// From the result's voxel coordinates to the source's: a row for each of the source's axes.
struct Mapping {
  f64 rows[3][4];

  __device__ f64 along(int axis, int x, int y, int z) const {
    return fma(rows[axis][0], f64(x),
               fma(rows[axis][1], f64(y), fma(rows[axis][2], f64(z), rows[axis][3])));
  }
};

// Voxels of the result or of the source. A streamed volume is sampled a box at a time, in the
// coordinates of the whole, so that the values are the same.
struct Box {
  int3 from, size;

  __device__ Size extent() const { return {size.x, size.y, size.z}; }
};

struct Work {
  Mapping map;
  Box made, stored; // of the result: what is computed, and what `out` has
  Box held;         // of the source: what `in` has
  int3 whole;       // the source's size
};

// sample(size, x, y, z) is called for points that are inside.
template <class Out, class Sample>
__device__ void resample(Out *out, const Work &work, Out outside, Sample sample) {
  const int3 made = work.made.from, stored = work.stored.from, held = work.held.from;
  for_each_voxel(work.made.extent(), [&](int i, int j, int k, i64) {
    i += made.x, j += made.y, k += made.z;
    f64 x = work.map.along(0, i, j, k), y = work.map.along(1, i, j, k),
        z = work.map.along(2, i, j, k);
    auto within = [](f64 p, int n) { return (p >= -0.5 - SLACK) & (p <= n - 0.5 + SLACK); };
    bool is_inside = within(x, work.whole.x) & within(y, work.whole.y) & within(z, work.whole.z);
    out[work.stored.extent().index(i - stored.x, j - stored.y, k - stored.z)] =
        is_inside ? sample(work.held.extent(), x - held.x, y - held.y, z - held.z) : outside;
  });
}

__global__ void nearest(T *out, const T *__restrict__ in, Work work, T outside) {
  resample(out, work, outside,
           [=](Size size, f64 x, f64 y, f64 z) { return sample_nearest(in, size, x, y, z); });
}

__global__ void linear(real *out, const T *__restrict__ in, Work work, real outside) {
  resample(out, work, outside,
           [=](Size size, f64 x, f64 y, f64 z) { return sample_linear<real>(in, size, x, y, z); });
}
