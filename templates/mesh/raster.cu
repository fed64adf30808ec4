// Brings a mesh into a grid's fixed point and counts its strips, and draws the two results that
// need no order along x: the voxels that triangles touch, and the silhouette. raster.cuh says how
// the work is split. Touched voxels are first set as bits, where scattered writes cost far less.
//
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
  if (i >= frame.faces)
    return;
  Corners t = corners_of(points, faces[i]);
  counts[i] = u64(frame.along_y(t).count()) * divide_up(frame.along_z(t).count(), STRIP);
}

__global__ void silhouette(Frame frame, const Fixed *points, const Face *faces, const u64 *starts,
                           u8 *out) {
  with_strip(frame, points, faces, starts, [&](Corners t, int y, Span zs) {
    for_each_pierced(frame, t, y, zs, [&](int z, Vec<i64>) { out[i64(z) * frame.size.y + y] = 1; });
  });
}

// Half a voxel, and a margin that is more than any rounding and less than a fixed-point step.
constexpr f64 HALF = 0.5 + 0x1p-24;

// The voxels along one axis whose squares meet a triangle's shadow on a plane, for a given place
// along the other. These are the separating-axis tests, solved for that axis.
struct Shadow {
  f64 slope[3], offset[3];
  int side[3]; // 1 for a lower limit, -1 for an upper one, 0 for an edge along the axis

  // `turn` is the sign of the shadow's area, with the given axis first.
  __device__ Shadow(Exact given, Exact solved, int turn) {
#pragma unroll
    for (int k = 0; k < 3; k++) {
      f64 run = given[(k + 1) % 3] - given[k], rise = solved[(k + 1) % 3] - solved[k];
      side[k] = run == 0 ? 0 : run > 0 ? turn : -turn;
      slope[k] = run == 0 ? 0 : rise / run;
      offset[k] = solved[k] - slope[k] * given[k] - side[k] * HALF * (1 + fabs(slope[k]));
    }
  }
  __device__ Span narrow(Span span, int place) const {
#pragma unroll
    for (int k = 0; k < 3; k++) {
      f64 limit = fma(slope[k], f64(place), offset[k]) * side[k];
      int whole = __double2int_ru(max(limit, -0x1p30));
      span.first = side[k] > 0 ? max(span.first, whole) : span.first;
      span.last = side[k] < 0 ? min(span.last, -whole) : span.last;
    }
    return span;
  }
};

__global__ void touch(Frame frame, const Fixed *points, const Face *faces, const u64 *starts,
                      u32 *bits) {
  with_strip(frame, points, faces, starts, [&](Corners t, int y, Span zs) {
    Vec<i64> normal = cross((t.b - t.a).as<i64>(), (t.c - t.a).as<i64>());
    Exact a = frame.in_voxels(t.a), b = frame.in_voxels(t.b), c = frame.in_voxels(t.c);
    Exact all_x = {a.x, b.x, c.x}, all_y = {a.y, b.y, c.y}, all_z = {a.z, b.z, c.z};
    Span xs = frame.span(t.a.x, t.b.x, t.c.x, frame.size.x);
    xs = Shadow(all_y, all_x, normal.z > 0 ? -1 : 1).narrow(xs, y);
    zs = Shadow(all_y, all_z, normal.x < 0 ? -1 : 1).narrow(zs, y);
    Shadow from_above(all_z, all_x, normal.y < 0 ? -1 : 1);

    // The triangle's plane. One that runs along x is already tested, by its shadow.
    Exact tilt = normal.as<f64>() * (normal.x ? 1 / f64(normal.x) : 0);
    f64 thickness = normal.x ? HALF * (1 + fabs(tilt.y) + fabs(tilt.z)) : INFINITY;
    for (int z = zs.first; z <= zs.last; z++) {
      Span run = from_above.narrow(xs, z);
      f64 middle = a.x - tilt.y * (y - a.y) - tilt.z * (z - a.z);
      int first = max(run.first, __double2int_ru(middle - thickness));
      int last = min(run.last, __double2int_rd(middle + thickness));
      if (i64 start = frame.size.index(first, y, z); first <= last)
        for_each_word_of_run(start & 31, (start & 31) + last - first + 1, [&](int word, u32 ones) {
          atomicOr(&bits[(start >> 5) + word], ones);
        });
    }
  });
}
