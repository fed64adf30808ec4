// Brings a mesh into a grid's fixed point and counts its strips, and draws its silhouette.
// raster.cuh says how the work is split.
//
// %block 256
// %block 128
// %precompile
#include "raster.cuh"

// A vertex that rounding has put just outside the grid's box goes onto it.
__device__ i32 snap_coordinate(f64 at, int side, Frame frame) {
  constexpr f64 SLACK = 1e-3, LIMIT = 1 << 29; // only a vertex that no face uses can pass the limit
  f64 within = clamp(at, -0.5, side - 0.5);
  return rint(clamp((fabs(at - within) <= SLACK ? within : at) * frame.voxel(), -LIMIT, LIMIT));
}

__global__ void snap(Fixed *points, const Point *vertices, i64 count, Affine to_voxels,
                     Frame frame) {
  i64 i = thread_number();
  if (i >= count)
    return;
  Exact p = to_voxels(vertices[i].as<f64>());
  points[i] = {snap_coordinate(p.x, frame.size.x, frame), snap_coordinate(p.y, frame.size.y, frame),
               snap_coordinate(p.z, frame.size.z, frame)};
}

__global__ void count_strips(u64 *counts, Frame frame, const Fixed *points, const Face *faces) {
  i64 i = thread_number();
  if (i == frame.faces)
    counts[i] = 0;
  if (i >= frame.faces)
    return;
  Corners t = corners_of(points, faces[i]);
  counts[i] = u64(frame.along_y(t).count()) * divide_up(frame.along_z(t).count(), STRIP);
}

__global__ void silhouette(Frame frame, const Fixed *points, const Face *faces, const u64 *starts,
                           u8 *out) {
  for_each_strip(frame, points, faces, starts, [&](Corners t, int y, Span zs) {
    for_each_pierced(frame, t, y, zs, [&](int z, Vec<i64>) { out[frame.row(y, z)] = 1; });
  });
}
