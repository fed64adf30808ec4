// The derivative along each axis, a thread for each voxel. The cache serves the neighbours, and the
// three results are what takes the time.
//
// %param T     dtype
// %param REAL  dtype f32,f64
// %param SOBEL integer 0..1
// %block 256
// %option one_thread
// %precompile T=u8,i8,u16,i16,f32 REAL=f32 SOBEL=0,1
// %precompile T=f64 REAL=f64 SOBEL=0,1
#include "loops.cuh"

using T = %(T)s;
using real = %(REAL)s;

// The difference across a voxel along `axis`, where at(dx, dy, dz) reads its neighbours.
template <class At> __device__ real across(At at, int axis, int a, int b) {
  auto side = [&](int d) {
    return axis == 0 ? at(d, a, b) : axis == 1 ? at(a, d, b) : at(a, b, d);
  };
  return side(1) - side(-1);
}

__global__ void gradient(real *__restrict__ gx, real *__restrict__ gy, real *__restrict__ gz,
                         const T *__restrict__ in, int3 extent, double3 spacing) {
  const Size size = {extent.x, extent.y, extent.z};
  const real per_length[] = {real(1 / spacing.x), real(1 / spacing.y), real(1 / spacing.z)};
  for_each_voxel(size, [&](int x, int y, int z, i64 i) {
    auto at = [&](int dx, int dy, int dz) -> real {
      return in[size.index(clamp(x + dx, 0, size.x - 1), clamp(y + dy, 0, size.y - 1),
                           clamp(z + dz, 0, size.z - 1))];
    };
    auto slope = [&](int axis, int position, int length) {
      if (!%(SOBEL)s) // one-sided on the border
        return across(at, axis, 0, 0) * real(position == 0 || position == length - 1 ? 1 : 0.5);
      real sum = 0;
#pragma unroll
      for (int n = 0; n < 9; n++)
        sum += (2 - abs(n % 3 - 1)) * (2 - abs(n / 3 - 1)) * across(at, axis, n % 3 - 1, n / 3 - 1);
      return sum / 32;
    };
    gx[i] = slope(0, x, size.x) * per_length[0];
    gy[i] = slope(1, y, size.y) * per_length[1];
    gz[i] = slope(2, z, size.z) * per_length[2];
  });
}
