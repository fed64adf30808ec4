// Lists where the surface crosses each row of voxel centres; rows.cu fills the rows from the lists.
// Each kernel runs twice: without `lists` it counts, and after a scan it writes. The lists are tiny
// beside the volume, which is therefore written once and never read.
//
// %precompile
#include "raster.cuh"

// A crossing is twice the first voxel at or beyond it, plus 1 if it lowers the winding number.
__device__ void record(u32 *ends, u32 *lists, i64 row, int x, bool lowers) {
  if (lists)
    lists[atomicAdd(&ends[row], 1u)] = 2 * x + lowers;
  else
    atomicAdd(&ends[row], 1u);
}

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
  with_strip(frame, points, faces, starts, [&](Corners t, int y, Span zs) {
    f64 per_area = lists ? 1 / f64(edge_function(t.a, t.b, t.c.y, t.c.z)) : 0;
    for_each_pierced(frame, t, y, zs, [&](int z, Vec<i64> w) {
      int x = lists ? first_voxel_beyond(frame, t, w, per_area) : 0;
      record(ends, lists, i64(z) * frame.size.y + y, x, per_area > 0);
    });
  });
}

// The winding number of an open mesh is its signed crossings plus the solid angle of its boundary
// edges, each swept to infinity along x. That angle is smooth along a row, so its rounded value
// changes at only a few places, and these go into the lists as further crossings.

// Angles are added as integers, so the order of the edges does not matter.
constexpr int TURN = 1 << 24;

struct Probe {
  i64 winding;       // times TURN
  f32 nearest, pull; // the squared distance to the boundary; 4 pi times a bound on the gradient
};

// On a tie the eye is a little further along x, as for faces, and by less along y, as in wins_ties.
__device__ Point seen_from(Fixed eye, Fixed p, Point metric) {
  Point v = (p - eye).as<f32>();
  if (v.y == 0 && v.z == 0)
    v = {v.x - 0.1f, -1e-5f, 0};
  return v * metric;
}

// |v| + v.x, without cancellation.
__device__ f32 height(Point v) {
  f32 across = fmaf(v.y, v.y, v.z * v.z), far = sqrtf(fmaf(v.x, v.x, across)) + fabsf(v.x);
  return v.x < 0 ? across / far : far;
}

__device__ void add_edge(Probe &probe, Fixed eye, Fixed from, Fixed to, int times, Point metric) {
  Point a = seen_from(eye, from, metric), b = seen_from(eye, to, metric), along = b - a;
  i64 side = edge_function(from, to, eye.y, eye.z);
  bool is_at_end = (from.y == eye.y && from.z == eye.z) || (to.y == eye.y && to.z == eye.z);
  f32 sine = is_at_end ? a.y * b.z - a.z * b.y : f32(side) * metric.y * metric.z;
  f32 nudge = side == 0 ? 1 - 1e-5f : 1; // on the edge itself, the cosine would be zero
  f32 turns = angle_in_turns(fabsf(sine), nudge * height(a) * height(b) + a.y * b.y + a.z * b.z);
  bool is_positive = side > 0 || (side == 0 && wins_ties(from, to));
  probe.winding += i64(is_positive ? times : -times) * int(turns * TURN);

  f32 squared = dot(along, along);
  Point closest = a + along * __saturatef(__fdividef(-dot(a, along), squared));
  f32 distance = dot(closest, closest), inverse = rsqrtf(distance + 1e-20f);
  probe.nearest = min(probe.nearest, distance);
  probe.pull += abs(times) * inverse * min(squared * rsqrtf(squared + 1e-20f) * inverse, f32(M_PI));
}

// A thread walks along a row, in the longest steps over which the rounded value cannot change.
// `metric` is the length of a fixed-point step along each axis, where a voxel along x is 1.
__global__ void of_holes(Frame frame, const Fixed *points, const BoundaryEdge *edges, int count,
                         float3 metric, i64 first_row, u32 *ends, u32 *lists) {
  i64 row = first_row + thread_number();
  if (row >= i64(frame.size.y) * frame.size.z)
    return;
  Fixed eye = {0, int(row % frame.size.y) << frame.bits, int(row / frame.size.y) << frame.bits};
  for (int x = 0, recorded = 0; x < frame.size.x;) {
    eye.x = x << frame.bits;
    Probe probe = {0, INFINITY, 0};
    for (int i = 0; i < count; i++)
      add_edge(probe, eye, points[edges[i].from], points[edges[i].to], edges[i].times,
               {metric.x, metric.y, metric.z});
    int rounded = (probe.winding + TURN / 2) >> 24;
    for (; recorded != rounded; recorded += rounded < recorded ? -1 : 1)
      record(ends, lists, row, x, rounded < recorded);
    f32 slack = 0.499f - fabsf(f32(probe.winding - i64(rounded) * TURN) / TURN);
    f32 safe = min(sqrtf(probe.nearest) / 2, slack * f32(2 * M_PI) / (probe.pull + 1e-20f));
    x += 1 + int(clamp(safe, 0.f, f32(frame.size.x)));
  }
}
