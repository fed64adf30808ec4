// Lists where the surface crosses each row of voxel centres; rows.cu fills the rows from the lists.
// It runs twice: without `lists` it counts, and after a scan it writes. The lists are tiny
// beside the volume, which is therefore written once and never read.
//
// %block 128
// %precompile
#include "raster.cuh"

// Exactly. Near a centre the true value of the 90-bit sum is small, so wrapping does it no harm.
__device__ int first_voxel_beyond(Frame frame, Corners t, Vec<i64> w, f64 per_area) {
  f64 depth = t.a.x + (f64(w.y) * (t.b.x - t.a.x) + f64(w.z) * (t.c.x - t.a.x)) * per_area;
  int whole = floor(depth), nearest = (whole + (1 << frame.bits) / 2) >> frame.bits;
  int centre = nearest * (1 << frame.bits);
  bool is_past = whole >= centre;
  if (whole == centre || whole == centre - 1) {
    i64 sum =
        u64(w.x) * (t.a.x - centre) + u64(w.y) * (t.b.x - centre) + u64(w.z) * (t.c.x - centre);
    is_past = per_area > 0 ? sum > 0 : sum < 0;
  }
  return clamp(nearest + is_past, 0, frame.size.x);
}

__global__ void of_faces(Frame frame, const Fixed *points, const Face *faces, const u64 *starts,
                         u32 *ends, u32 *lists) {
  for_each_strip(frame, points, faces, starts, [&](Corners t, int y, Span zs) {
    f64 per_area = lists ? 1 / f64(edge_function(t.a, t.b, t.c.y, t.c.z)) : 0;
    for_each_pierced(frame, t, y, zs, [&](int z, Vec<i64> w) {
      int x = lists ? first_voxel_beyond(frame, t, w, per_area) : 0;
      record(ends, lists, frame.row(y, z), x, per_area > 0);
    });
  });
}
