// The winding number of an open mesh is its signed crossings plus the solid angle of its boundary
// edges, each swept to infinity along x. That angle is smooth along a row, so its rounded value
// changes at only a few places, and these join the lists of crossings.cu. A warp walks along a row
// in the longest steps over which the rounded value cannot change, and its lanes share the edges.
//
// %block 128
// %option one_thread
// %precompile
#include "block.cuh"
#include "raster.cuh"

constexpr int ROWS = 4; // for each block; the same number is in lib/solid.lua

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

__device__ Probe probe_at(Fixed eye, const Fixed *points, const BoundaryEdge *edges, int count,
                          Point metric) {
  Probe probe = {0, INFINITY, 0};
  for (int i = threadIdx.x % WARP; i < count; i += WARP)
    add_edge(probe, eye, points[edges[i].from], points[edges[i].to], edges[i].times, metric);
  probe = warp_reduce(probe, [](Probe a, Probe b) {
    return Probe{a.winding + b.winding, min(a.nearest, b.nearest), a.pull + b.pull};
  });
#if !VK_ONE_THREAD
  probe = shuffle_words(probe, [](auto word) { return __shfl_sync(ALL_LANES, word, 0); });
#endif
  return probe;
}

// `metric` is the length of a fixed-point step along each axis, where a voxel along x is 1. The run
// that counts notes the few rows that have any such crossing, and the second looks at no others.
__global__ void of_holes(Frame frame, const Fixed *points, const BoundaryEdge *edges, int count,
                         float3 metric, i64 first_row, u8 *has_any, u32 *ends, u32 *lists) {
  block_stride(ROWS * WARP, [&](int thread) {
    i64 row = first_row + i64(blockIdx.x) * ROWS + thread / WARP;
    if (row >= i64(frame.size.y) * frame.zs.count() || (lists && !has_any[row]))
      return;
    int y = row % frame.size.y, z = frame.zs.first + row / frame.size.y;
    Fixed eye = {0, y << frame.bits, z << frame.bits};
    for (int x = 0, recorded = 0; x < frame.size.x;) {
      eye.x = x << frame.bits;
      Probe probe = probe_at(eye, points, edges, count, {metric.x, metric.y, metric.z});
      int rounded = (probe.winding + TURN / 2) >> 24;
      for (; thread % WARP == 0 && recorded != rounded; recorded += rounded < recorded ? -1 : 1)
        record(ends, lists, row, x, rounded < recorded), has_any[row] = 1;
      f32 slack = 0.499f - fabsf(f32(probe.winding - i64(rounded) * TURN) / TURN);
      f32 safe = min(sqrtf(probe.nearest) / 2, slack * f32(2 * M_PI) / (probe.pull + 1e-20f));
      x += 1 + int(clamp(safe, 0.f, f32(frame.size.x)));
    }
  });
}
