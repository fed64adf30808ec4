// Triangles seen along x, in fixed-point voxel coordinates. Work comes in strips: the voxel rows at
// one y, and up to STRIP values of z, of one triangle's box. A thread takes a strip, so a huge
// triangle and a tiny one cost it about the same, and neighbouring threads reach neighbouring rows.
#pragma once

#include "geometry.cuh"
#include "loops.cuh"

constexpr int STRIP = 32;

// Below 2^29 in size, so that an edge function fits 62 bits.
using Fixed = Vec<i32>;

struct Corners {
  Fixed a, b, c;
};

struct Span {
  int first, last;

  __device__ int count() const { return max(last - first + 1, 0); }
  __device__ Span within(Span other) const {
    return {max(first, other.first), min(last, other.last)};
  }
};

struct Frame {
  Size size;
  int bits;  // after the point; voxel centres are whole numbers
  int reach; // how far from its centre a triangle concerns a voxel
  u32 faces;
  Span xs, zs; // the voxels that the result holds, if it is a slab of the grid

  __device__ f64 voxel() const { return 1 << bits; }
  __device__ Exact in_voxels(Fixed p) const {
    return p.as<f64>() * bit_cast<f64>(u64(1023 - bits) << 52);
  }
  __device__ Span span(int a, int b, int c, int side) const {
    return {max((min(a, min(b, c)) - reach + (1 << bits) - 1) >> bits, 0),
            min((max(a, max(b, c)) + reach) >> bits, side - 1)};
  }
  __device__ Span along_y(Corners t) const { return span(t.a.y, t.b.y, t.c.y, size.y); }
  __device__ Span along_z(Corners t) const { return span(t.a.z, t.b.z, t.c.z, size.z).within(zs); }
  __device__ i64 row(int y, int z) const { return i64(z - zs.first) * size.y + y; }
};

__device__ inline Corners corners_of(const Fixed *points, Face face) {
  return {points[face.x], points[face.y], points[face.z]};
}

// f(corners, y, span of z) for each of this thread's strips. `starts` has the first strip of each
// face, and then their number, which the host therefore need not wait for.
template <class F>
__device__ void for_each_strip(Frame frame, const Fixed *points, const Face *faces,
                               const u64 *starts, F f) {
  for (u64 strip = thread_number(); strip < starts[frame.faces];
       strip += u64(gridDim.x) * blockDim.x) {
    u32 face = 0;
    for (u32 left = frame.faces; left > 1; left -= left / 2)
      face += starts[face + left / 2] <= strip ? left / 2 : 0;
    Corners corners = corners_of(points, faces[face]);
    Span ys = frame.along_y(corners), zs = frame.along_z(corners);
    u64 own = strip - starts[face];
    int part = own < ys.count() ? 0 : own / ys.count(), z = zs.first + part * STRIP;
    f(corners, ys.first + int(own - u64(part) * ys.count()), Span{z, min(z + STRIP - 1, zs.last)});
  }
}

// Twice the signed area of a, b and the point (y, z).
__device__ inline i64 edge_function(Fixed a, Fixed b, int y, int z) {
  return i64(a.y - y) * (b.z - z) - i64(a.z - z) * (b.y - y);
}

// Ties are settled as if the point lay a little further along y, and by far less along z. This says
// whether that makes the edge function positive, so of two triangles on an edge exactly one has it.
__device__ inline bool wins_ties(Fixed a, Fixed b) {
  return a.z != b.z ? a.z > b.z : b.y > a.y;
}

// f(z, weights of the corners) for each voxel row of a strip that pierces the triangle. The weights
// all have the sign of the normal's x.
template <class F> __device__ void for_each_pierced(Frame frame, Corners t, int y, Span zs, F f) {
  y <<= frame.bits;
  int z = zs.first << frame.bits;
  Vec<i64> w = {edge_function(t.b, t.c, y, z), edge_function(t.c, t.a, y, z),
                edge_function(t.a, t.b, y, z)};
  Vec<i64> step = Vec<i64>{t.c.y - t.b.y, t.a.y - t.c.y, t.b.y - t.a.y} * (1 << frame.bits);
  Vec<i64> bias = {!wins_ties(t.b, t.c), !wins_ties(t.c, t.a), !wins_ties(t.a, t.b)};
  if (w.x + w.y + w.z == 0)
    return;
  // Finding the run first keeps the lanes of a warp together through the costly part.
  u32 pierced = 0;
  Vec<i64> v = w - bias;
  for (int k = 0; k < zs.count(); k++, v = v + step)
    pierced |= u32(((v.x ^ v.y) | (v.x ^ v.z)) >= 0) << k;
  while (pierced) {
    int k = take_lowest_bit(pierced);
    f(zs.first + k, w + step * k);
  }
}

// Counts a crossing of a row, or with `lists` writes it.
// It is twice the first voxel at or beyond it, plus 1 if it lowers the winding number.
__device__ inline void record(u32 *ends, u32 *lists, i64 row, int x, bool lowers) {
  if (lists)
    lists[atomicAdd(&ends[row], 1u)] = 2 * x + lowers;
  else
    atomicAdd(&ends[row], 1u);
}
