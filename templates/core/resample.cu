// Samples a volume at the voxel centres of another grid, by the nearest voxel or linearly.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile
#include "resampling.cuh"

using T = %(T)s;
using real = RealFor<T>;

// sample(size, x, y, z) is called for points that are inside.
template <class Out, class Sample>
__device__ void resample(Out *out, const Work &work, Out outside, Sample sample) {
  const int3 made = work.made.from, stored = work.stored.from, held = work.held.from;
  for_each_voxel(work.made.extent(), [&](int i, int j, int k, i64) {
    i += made.x, j += made.y, k += made.z;
    f64 x = work.map.along(0, i, j, k), y = work.map.along(1, i, j, k),
        z = work.map.along(2, i, j, k);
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
