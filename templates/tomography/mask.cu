// Sets to 0 the voxels that a scan about an axis does not see in all its views. What it sees is a
// solid of revolution, so each voxel compares its radius and height with a few lines.
//
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"
#include "vector.cuh"

struct Bound {
  float per_radius, per_height, most;
};

// `out` has the planes from `first`. `frame` takes a voxel to its place about the axis, which is z.
__global__ void mask(float *out, int3 size, int first, Affine frame, const Bound *bounds,
                     int count) {
  for_each_voxel(Size{size.x, size.y, size.z}, [&](int x, int y, int z, i64 i) {
    Vec<float> at = frame({f64(x), f64(y), f64(first + z)}).as<float>();
    float radius = sqrtf(at.x * at.x + at.y * at.y);
    for (int k = 0; k < count; k++)
      if (bounds[k].per_radius * radius + bounds[k].per_height * at.z > bounds[k].most)
        out[i] = 0;
  });
}
