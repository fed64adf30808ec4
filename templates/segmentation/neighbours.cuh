// A voxel's neighbours in device memory, numbered 0 to 26 in memory order. The voxel itself is 13.
#pragma once

#include "loops.cuh"

__device__ constexpr int3 neighbour_step(int n) {
  return {n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1};
}

__device__ inline i64 neighbour_offset(Size size, int n) {
  int3 step = neighbour_step(n);
  return size.index(step.x, step.y, step.z);
}

// f(n, index) for each neighbour of voxel `i` that lies inside the volume.
template <int CONN, class F>
__device__ void for_each_neighbour(Size size, int x, int y, int z, i64 i, F f) {
  auto visit = [&](auto exists) {
#ifdef __CUDA_ARCH__
#pragma unroll
#elif VK_ONE_THREAD
#pragma GCC unroll 27
#endif
    for (int n = 0; n < 27; n++) {
      int3 step = neighbour_step(n);
      if (n != 13 && step.x * step.x + step.y * step.y + step.z * step.z <= CONN && exists(step))
        f(n, i + neighbour_offset(size, n));
    }
  };
  if (size.contains(x - 1, y - 1, z - 1) & size.contains(x + 1, y + 1, z + 1))
    visit([](int3) { return true; });
  else
    visit([&](int3 step) { return size.contains(x + step.x, y + step.y, z + step.z); });
}
