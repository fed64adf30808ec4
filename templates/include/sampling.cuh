// The value of a volume at a point in voxel coordinates. Beyond the outermost centres it is held.
#pragma once

#include "loops.cuh"

// Rounding in the mapping must not decide which side of a voxel's centre or face a point is on.
constexpr f64 SLACK = 1e-7;

// The voxel at or before a point, the step to the next, and that one's weight.
struct Tap {
  int first, step;
  f64 weight;
};

__device__ inline Tap tap_at(f64 position, int length) {
  position = clamp<f64>(position, 0, length - 1);
  int first = position + SLACK;
  bool is_between = position - first > SLACK;
  return {first, is_between, position - first};
}

// A neighbour of no weight is left out, so that its NaN does not spread.
template <class Read> __device__ auto blend(Tap tap, Read read) {
  auto a = read(tap.first), b = read(tap.first + tap.step);
  decltype(a) weight = tap.weight;
  return a == b ? a : (1 - weight) * a + weight * b;
}

template <class T> __device__ T sample_nearest(const T *in, Size size, f64 x, f64 y, f64 z) {
  return in[size.index(tap_at(x + 0.5, size.x).first, tap_at(y + 0.5, size.y).first,
                       tap_at(z + 0.5, size.z).first)];
}

template <class Real, class T>
__device__ Real sample_linear(const T *in, Size size, f64 x, f64 y, f64 z) {
  Tap u = tap_at(x, size.x), v = tap_at(y, size.y), w = tap_at(z, size.z);
  return blend(w, [&](int k) {
    return blend(
        v, [&](int j) { return blend(u, [&](int i) { return Real(in[size.index(i, j, k)]); }); });
  });
}
