// Moves voxels about without looking at them: crop, pad, flip and permute. Writes are always in
// memory order, and where the reads would not be, they pass through a tile in shared memory.
//
// %param BYTES choice 1,2,4,8 -- of an element
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

using Element = Unsigned<%(BYTES)s>;

// out(p) = in(start + step * p), or `pattern` where that lies outside.
__global__ void window(void *out, int3 out_size, const void *in, int3 in_size, int3 start,
                       int3 step, i64 pattern) {
  const Size source = {in_size.x, in_size.y, in_size.z};
  for_each_voxel({out_size.x, out_size.y, out_size.z}, [&](int x, int y, int z, i64 i) {
    x = start.x + step.x * x, y = start.y + step.y * y, z = start.z + step.z * z;
    ((Element *)out)[i] =
        source.contains(x, y, z) ? ((const Element *)in)[source.index(x, y, z)] : Element(pattern);
  });
}

// Swaps y and z, so rows stay whole.
__global__ void swap_rows(void *out, int3 out_size, const void *in) {
  const Size source = {out_size.x, out_size.z, out_size.y};
  for_each_voxel({out_size.x, out_size.y, out_size.z}, [&](int x, int y, int z, i64 i) {
    ((Element *)out)[i] = ((const Element *)in)[source.index(x, z, y)];
  });
}

// The axes here are a, along which `out` is contiguous, b, along which `in` is, and c. Strides are
// for the other two, in that order. A block takes SIDE x SIDE voxels of one a-b plane.
__global__ void transpose(void *out, longlong2 out_strides, const void *in, longlong2 in_strides,
                          int3 extent) {
  constexpr int SIDE = 64;
  __shared__ Element tile[SIDE][SIDE + 1];
  const int across = divide_up(extent.x, SIDE), down = divide_up(extent.y, SIDE);
  const int a = blockIdx.x % across * SIDE, b = blockIdx.x / across % down * SIDE;
  const int c = blockIdx.x / across / down;
  block_stride(SIDE * SIDE, [&](int i) {
    int da = i / SIDE, db = i % SIDE;
    if (a + da < extent.x && b + db < extent.y)
      tile[da][db] = ((const Element *)in)[(a + da) * in_strides.x + b + db + c * in_strides.y];
  });
  __syncthreads();
  block_stride(SIDE * SIDE, [&](int i) {
    int da = i % SIDE, db = i / SIDE;
    if (a + da < extent.x && b + db < extent.y)
      ((Element *)out)[a + da + (b + db) * out_strides.x + c * out_strides.y] = tile[da][db];
  });
}
