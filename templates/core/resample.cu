// Samples a volume at the voxel centres of another grid. Positions are f64, so every device picks
// the same voxels. The volume reaches half a voxel beyond its outermost centres, as in ITK.
//
// %param T dtype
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

// sample(size, x, y, z) is called for points that are inside.
template <class Out, class Sample>
__device__ void resample(Out *out, int3 out_size, int3 in_size, const Mapping &map, Out outside,
                         Sample sample) {
  const Size size = {in_size.x, in_size.y, in_size.z};
  for_each_voxel({out_size.x, out_size.y, out_size.z}, [&](int i, int j, int k, i64 index) {
    f64 x = map.along(0, i, j, k), y = map.along(1, i, j, k), z = map.along(2, i, j, k);
    auto within = [](f64 p, int n) { return (p >= -0.5 - SLACK) & (p <= n - 0.5 + SLACK); };
    bool is_inside = within(x, size.x) & within(y, size.y) & within(z, size.z);
    out[index] = is_inside ? sample(size, x, y, z) : outside;
  });
}

__global__ void nearest(T *out, int3 out_size, const T *__restrict__ in, int3 in_size, Mapping map,
                        T outside) {
  resample(out, out_size, in_size, map, outside,
           [=](Size size, f64 x, f64 y, f64 z) { return sample_nearest(in, size, x, y, z); });
}

__global__ void linear(real *out, int3 out_size, const T *__restrict__ in, int3 in_size,
                       Mapping map, real outside) {
  resample(out, out_size, in_size, map, outside,
           [=](Size size, f64 x, f64 y, f64 z) { return sample_linear<real>(in, size, x, y, z); });
}
