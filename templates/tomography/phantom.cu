// A sum of ellipsoids in the cube from -1 to 1, which the volume fills. A thread takes a voxel, and
// samples it more than once only where an ellipsoid's surface may cross it.
//
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

struct Ellipsoid {
  float value;
  float3 radii, centre;
  float cosine, sine; // of its turn about z

  // Below 1 inside.
  __device__ float distance(float x, float y, float z) const {
    x -= centre.x, y -= centre.y, z -= centre.z;
    float a = (cosine * x + sine * y) / radii.x, b = (cosine * y - sine * x) / radii.y;
    return sqrtf(a * a + b * b + z * z / (radii.z * radii.z));
  }
};

// `out` has `depth` of the volume's planes, from `first`.
__global__ void phantom(float *out, int3 size, int first, int depth, const Ellipsoid *ellipsoids,
                        int count, int samples) {
  float3 half = {1.f / size.x, 1.f / size.y, 1.f / size.z}; // of a voxel
  float reach = sqrtf(half.x * half.x + half.y * half.y + half.z * half.z);
  for_each_voxel({size.x, size.y, depth}, [&](int i, int j, int k, i64 at) {
    float x = (2 * i + 1 - size.x) * half.x, y = (2 * j + 1 - size.y) * half.y;
    float z = (2 * (first + k) + 1 - size.z) * half.z, sum = 0;
    auto offset = [&](int n) { return float(2 * (n % samples) + 1 - samples) / samples; };
    for (const Ellipsoid *e = ellipsoids; e < ellipsoids + count; e++) {
      float distance = e->distance(x, y, z), share = distance <= 1;
      if (fabsf(distance - 1) * fminf(e->radii.x, fminf(e->radii.y, e->radii.z)) < reach) {
        int inside = 0, all = samples * samples * samples;
        for (int n = 0; n < all; n++)
          inside += e->distance(x + offset(n) * half.x, y + offset(n / samples) * half.y,
                                z + offset(n / samples / samples) * half.z) <= 1;
        share = float(inside) / all;
      }
      sum += share * e->value;
    }
    out[at] = fmaxf(sum, 0); // where the values cancel, rounding may leave less than nothing
  });
}
