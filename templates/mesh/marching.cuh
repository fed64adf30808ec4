// What marching cubes is for one level and for many labels alike: triangles, and normals.
#pragma once

#include "geometry.cuh"

// lib/cases.lua makes these. A triangle is three edges of five bits each.
struct alignas(16) Case {
  u16 triangles[7], count;
};

// A central difference, or a one-sided one where field(p) is NaN, as it is beyond the border.
template <class Field> __device__ auto slope(const Field &field, Vec<int> p, Vec<int> step) {
  auto before = field(p - step), own = field(p), after = field(p + step);
  return is_nan(before)  ? (is_nan(after) ? 0 : after - own)
         : is_nan(after) ? own - before
                         : (after - before) / 2;
}

template <class Field> __device__ Exact gradient(const Field &field, Vec<int> p) {
  return {slope(field, p, {1, 0, 0}), slope(field, p, {0, 1, 0}), slope(field, p, {0, 0, 1})};
}

// A cap, or an edge without a usable gradient, faces along the edge. `outward` is 1 where values
// rise toward the outside, else -1.
template <class Field>
__device__ Point normal_at(const Field &field, Vec<int> p, Vec<int> step, f64 t, bool starts_inside,
                           const Affine &of_normals, f64 outward) {
  Exact uphill = gradient(field, p) * (1 - t) + gradient(field, p + step) * t;
  bool is_cap = !isfinite(field(p) - field(p + step));
  Exact normal = normalized(of_normals.turn(uphill * outward));
  if (is_cap || normal == Exact{})
    normal = normalized(of_normals.turn(step.as<f64>() * (starts_inside ? 1. : -1.)));
  return normal.as<f32>();
}
