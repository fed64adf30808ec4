// Pads a volume with its own voxels, by any border but the constant. Writes are in memory order.
//
// %param BYTES choice 1,2,4,8 -- of an element
// %block 256
// %option one_thread
// %precompile
#include "border.cuh"
#include "loops.cuh"

using Element = Unsigned<%(BYTES)s>;

__global__ void extend(void *out, int3 out_size, const void *in, int3 in_size, int3 before,
                       int border) {
  const Size source = {in_size.x, in_size.y, in_size.z};
  for_each_voxel({out_size.x, out_size.y, out_size.z}, [&](int x, int y, int z, i64 i) {
    x = fold(x - before.x, source.x, border);
    y = fold(y - before.y, source.y, border);
    z = fold(z - before.z, source.z, border);
    ((Element *)out)[i] = ((const Element *)in)[source.index(x, y, z)];
  });
}
