// A triangle, in the form from which distances are quickest to find.
#pragma once

#include "geometry.cuh"

// In a frame of its own, where the corners are (0, 0), (base, 0) and the apex. The base is the
// longest side, so the apex lies above it.
struct alignas(16) Triangle {
  Point origin;
  f32 base;
  Point u;
  f32 apex_u;
  Point v;
  f32 apex_v;
  Point normal;

  __device__ Point turn(Point d) const { return {dot(d, u), dot(d, v), dot(d, normal)}; }
  __device__ Point unturn(Point d) const { return u * d.x + v * d.y + normal * d.z; }
  __device__ Point local(Point p) const { return turn(p - origin); }
  __device__ bool has_normal() const { return apex_v > 1e-6f * base; }

  // From its nearest point, in its own frame. The upright through the apex parts the points that
  // are nearer one sloping side from the others, so a single side needs testing.
  __device__ Point offset_to(Point point) const {
    Point p = local(point);
    bool is_below = p.y < 0, is_right = !is_below && p.x > apex_u;
    f32 x = is_right ? base - p.x : p.x;
    f32 end_x = is_below ? base : is_right ? base - apex_u : apex_u;
    f32 end_y = is_below ? 0 : apex_v;
    f32 along = __saturatef(__fdividef(x * end_x + p.y * end_y, end_x * end_x + end_y * end_y));
    f32 dx = fmaf(-along, end_x, x), dy = fmaf(-along, end_y, p.y);
    bool is_over = !is_below && p.y * end_x < x * end_y;
    return {is_over ? 0 : is_right ? -dx : dx, is_over ? 0 : dy, p.z};
  }
};

__device__ inline f32 squared_distance(const Triangle &t, Point point) {
  Point d = t.offset_to(point);
  return fmaf(d.z, d.z, fmaf(d.x, d.x, d.y * d.y));
}

struct Corners {
  Exact a, b, c;
};

__device__ inline Corners corners_of(const Point *vertices, Face face, const Affine &to_tree) {
  return {to_tree(vertices[face.x].as<f64>()), to_tree(vertices[face.y].as<f64>()),
          to_tree(vertices[face.z].as<f64>())};
}

__device__ inline Exact any_normal(Exact u) {
  return normalized(cross(u, fabs(u.x) < 0.5 ? Exact{1, 0, 0} : Exact{0, 1, 0}));
}

__device__ inline Triangle frame_of(Corners t) {
  for (int turn = 0; turn < 2; turn++)
    if (length(t.b - t.a) < max(length(t.c - t.b), length(t.a - t.c)))
      t = {t.b, t.c, t.a};
  Exact base = t.b - t.a, side = t.c - t.a;
  Exact u = base == Exact{} ? Exact{1, 0, 0} : normalized(base), normal = cross(u, side);
  normal = length(normal) > 1e-9 * length(base) ? normalized(normal) : any_normal(u);
  Exact v = cross(normal, u);
  return {t.a.as<f32>(), f32(length(base)),       u.as<f32>(),     f32(dot(side, u)),
          v.as<f32>(),   f32(fabs(dot(side, v))), normal.as<f32>()};
}
