// From indices in a slab that begins at `first_z` to places in the whole volume, a thread to each.
//
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

__global__ void indices(u64 *out, const u64 *in, i64 count, int3 size, int first_z) {
  for_each_index(count, [&](i64 i) { out[i] = in[i] + u64(first_z) * size.x * size.y; });
}

__global__ void voxels(u32 *out, const u64 *in, i64 count, int3 size, int first_z) {
  for_each_index(count, [&](i64 i) {
    const u64 row = in[i] / size.x;
    out[3 * i] = in[i] % size.x;
    out[3 * i + 1] = row % size.y;
    out[3 * i + 2] = row / size.y + first_z;
  });
}
