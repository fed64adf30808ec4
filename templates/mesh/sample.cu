// A volume's value at each vertex of a mesh, with a thread for each.
//
// %param T dtype
// %precompile
#include "geometry.cuh"
#include "sampling.cuh"

using T = %(T)s;

// A vertex on a face of the volume must not fall outside by its rounding to f32.
constexpr f64 REACH = 0.51;

__global__ void sample(f32 *values, const Point *vertices, i64 count, const T *in, int3 size,
                       Affine to_voxels, bool nearest, f32 outside) {
  i64 i = thread_number();
  if (i >= count)
    return;
  Exact p = to_voxels(vertices[i].as<f64>());
  Exact beyond = upper(p * -1., p - Exact{size.x - 1., size.y - 1., size.z - 1.});
  if (max(beyond.x, max(beyond.y, beyond.z)) > REACH)
    values[i] = outside;
  else if (nearest)
    values[i] = saturate<f32>(sample_nearest(in, {size.x, size.y, size.z}, p.x, p.y, p.z));
  else
    values[i] = saturate<f32>(sample_linear<f64>(in, {size.x, size.y, size.z}, p.x, p.y, p.z));
}
