// Brings a mesh into a grid's fixed point and counts its strips, and draws the two results that
// need no order along x: the voxels that triangles touch, and the silhouette. raster.cuh says how
// the work is split. Touched voxels are first set as bits, where scattered writes cost far less.
//
// %block 256
// %block 128
// %precompile
#include "raster.cuh"
#include "runs.cuh"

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

// Half a voxel, and a margin that is more than any rounding and less than a fixed-point step.
constexpr f64 HALF = 0.5 + 0x1p-24;

// A limit on the voxels along one axis that depends linearly on the place along another. An upper
// limit is kept negated, so that both kinds round upward.
struct Limit {
  f64 slope, offset;
  bool is_upper;

  // The voxels within `reach` to one side of a line.
  __device__ static Limit beside(f64 slope, f64 offset, f64 reach, bool is_upper) {
    return {is_upper ? -slope : slope, (is_upper ? -offset : offset) - reach, is_upper};
  }
  __device__ Span narrow(Span span, f64 place) const {
    int whole = __double2int_ru(fma(slope, place, offset));
    return {is_upper ? span.first : max(span.first, whole),
            is_upper ? -max(-span.last, whole) : span.last};
  }
};

// The voxels whose squares meet a triangle's shadow on a plane. These are the separating-axis
// tests, solved for one axis. An edge along that axis sets no limit.
struct Shadow {
  Limit limits[3];

  // `is_clockwise` is seen with the given axis first. `per_run` is of the edges, along that axis.
  __device__ Shadow(Exact given, Exact per_run, Exact solved, bool is_clockwise) {
#pragma unroll
    for (int k = 0; k < 3; k++) {
      f64 slope = (solved[(k + 1) % 3] - solved[k]) * per_run[k];
      f64 reach = per_run[k] == 0 ? INFINITY : fma(HALF, fabs(slope), HALF);
      limits[k] = Limit::beside(slope, fma(-slope, given[k], solved[k]), reach,
                                (per_run[k] > 0) == is_clockwise);
    }
  }
  __device__ Span narrow(Span span, f64 place) const {
    return limits[2].narrow(limits[1].narrow(limits[0].narrow(span, place), place), place);
  }
};

__device__ f64 inverse_or_zero(f64 value) {
  return (value != 0) * (1 / (value != 0 ? value : 1));
}

__device__ Exact per_run(Exact at) {
  return {inverse_or_zero(at.y - at.x), inverse_or_zero(at.z - at.y), inverse_or_zero(at.x - at.z)};
}

__global__ void __launch_bounds__(THREADS, 4)
    touch(Frame frame, const Fixed *points, const Face *faces, const u64 *starts, u32 *bits) {
  for_each_strip(frame, points, faces, starts, [&](Corners t, int y, Span zs) {
    Vec<i64> normal = cross((t.b - t.a).as<i64>(), (t.c - t.a).as<i64>());
    Exact a = frame.in_voxels(t.a), b = frame.in_voxels(t.b), c = frame.in_voxels(t.c);
    Exact all_x = {a.x, b.x, c.x}, all_y = {a.y, b.y, c.y}, all_z = {a.z, b.z, c.z};
    Exact per_y = per_run(all_y);
    Span xs = frame.span(t.a.x, t.b.x, t.c.x, frame.size.x);
    xs = Shadow(all_y, per_y, all_x, normal.z > 0).narrow(xs, y);
    zs = Shadow(all_y, per_y, all_z, normal.x < 0).narrow(zs, y);
    Shadow from_above(all_z, per_run(all_z), all_x, normal.y < 0);

    // The triangle's plane. One that runs along x is already tested, by its shadow.
    Exact tilt = normal.as<f64>() * inverse_or_zero(normal.x);
    f64 reach = normal.x ? HALF * (1 + fabs(tilt.y) + fabs(tilt.z)) : INFINITY;
    f64 offset = a.x - tilt.y * (y - a.y) + tilt.z * a.z;
    Limit front = Limit::beside(-tilt.z, offset, reach, false);
    Limit back = Limit::beside(-tilt.z, offset, reach, true);
    for (int z = zs.first; z <= zs.last; z++) {
      auto [first, last] = back.narrow(front.narrow(from_above.narrow(xs, z), z), z);
      if (i64 start = frame.row(y, z) * frame.size.x + first; first <= last)
        for_each_word_of_run(start & 31, (start & 31) + last - first + 1, [&](int word, u32 ones) {
          atomicOr(&bits[(start >> 5) + word], ones);
        });
    }
  });
}
