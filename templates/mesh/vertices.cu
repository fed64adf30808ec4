// Changes to each vertex or face by itself, with a thread for each.
//
// %block 256
// %precompile
#include "geometry.cuh"

__global__ void move(Point *out, const Point *in, i64 count, Affine map, u32 *overflowed) {
  i64 i = thread_number();
  if (i >= count)
    return;
  Exact p = map(in[i].as<f64>());
  if (fabs(p.x) <= FLT_MAX && fabs(p.y) <= FLT_MAX && fabs(p.z) <= FLT_MAX)
    out[i] = p.as<f32>();
  else
    *overflowed = 1;
}

__global__ void turn_normals(Point *out, const Point *in, i64 count, Affine map) {
  if (i64 i = thread_number(); i < count)
    out[i] = normalized(map.turn(in[i].as<f64>())).as<f32>();
}

__global__ void reverse_faces(Face *out, const Face *in, i64 count) {
  if (i64 i = thread_number(); i < count)
    out[i] = {in[i].z, in[i].y, in[i].x};
}

// For a piece of a mesh that is joined to those before it.
__global__ void shift_corners(u32 *corners, i64 first, i64 count, u32 shift) {
  if (i64 i = thread_number(); i < count)
    corners[first + i] += shift;
}

// The stops lie evenly from `low` to `high`. NaN is grey.
__global__ void color(Vec<u8> *out, const f32 *values, i64 count, const Point *stops,
                      int stop_count, f64 low, f64 high) {
  i64 i = thread_number();
  if (i >= count)
    return;
  Point mixed = {0.5f, 0.5f, 0.5f};
  if (!is_nan(values[i])) {
    f64 share = high > low ? clamp((values[i] - low) / (high - low), 0., 1.) : 0.5;
    int stop = min(int(share * (stop_count - 1)), stop_count - 2);
    mixed = stops[stop] + (stops[stop + 1] - stops[stop]) * f32(share * (stop_count - 1) - stop);
  }
  out[i] = {saturate<u8>(255 * mixed.x), saturate<u8>(255 * mixed.y), saturate<u8>(255 * mixed.z)};
}
