// The seeds of drainage, which are its limits on the inlet's faces. Only those faces are read.
//
// %param T dtype u8,u16,f32
// %block 256
// %option one_thread
// %precompile T=u8,u16,f32
#include "loops.cuh"

using T = %(T)s;

// The inlet is the planes at `low` and `high` of each axis. One outside the volume is none.
__global__ void seed(T *__restrict__ seeds, const T *__restrict__ limits, int3 size, int3 low,
                     int3 high) {
  for_each_voxel({size.x, size.y, size.z}, [&](int x, int y, int z, i64 i) {
    const bool is_inlet =
        x == low.x || x == high.x || y == low.y || y == high.y || z == low.z || z == high.z;
    seeds[i] = is_inlet ? limits[i] : T(0);
  });
}
