// A volume's value at each vertex of a mesh, with a thread for each.
//
// %param T dtype
// %block 256
// %precompile
#include "geometry.cuh"
#include "sampling.cuh"

using T = %(T)s;

// A vertex on a face of the volume must not fall outside by its rounding to f32.
constexpr f64 REACH = 0.51;

// The first of the one or two planes that a point's value comes from.
__device__ int plane_of(Exact p, int3 size, bool nearest) {
  return tap_at(nearest ? p.z + 0.5 : p.z, size.z).first;
}

__global__ void mark_planes(u8 *is_needed, const Point *vertices, i64 count, int3 size,
                            Affine to_voxels, bool nearest) {
  if (i64 i = thread_number(); i < count)
    is_needed[plane_of(to_voxels(vertices[i].as<f64>()), size, nearest)] = 1;
}

// `in` has the planes from `z` on, and the vertices of its first `depth` get their values.
__global__ void sample(f32 *values, const Point *vertices, i64 count, int3 size, Affine to_voxels,
                       bool nearest, const T *in, int z, int depth, f32 outside) {
  i64 i = thread_number();
  if (i >= count)
    return;
  Exact p = to_voxels(vertices[i].as<f64>());
  if (int plane = plane_of(p, size, nearest); plane < z || plane >= z + depth)
    return;
  in -= i64(z) * size.y * size.x;
  Exact beyond = upper(p * -1., p - Exact{size.x - 1., size.y - 1., size.z - 1.});
  if (max(beyond.x, max(beyond.y, beyond.z)) > REACH)
    values[i] = outside;
  else if (nearest)
    values[i] = saturate<f32>(sample_nearest(in, {size.x, size.y, size.z}, p.x, p.y, p.z));
  else
    values[i] = saturate<f32>(sample_linear<f64>(in, {size.x, size.y, size.z}, p.x, p.y, p.z));
}
