// The cubic B-spline along one axis. Beyond the ends its coefficients are mirrored.
#pragma once

#include "border.cuh"

__device__ __noinline__ inline int mirrored_from_outside(int at, int length) {
  return fold_always(at, length, MIRROR);
}

// As fold, but without a copy of the division at each of the many places that call it.
__device__ inline int mirrored(int at, int length) {
  return u32(at) < u32(length) ? at : mirrored_from_outside(at, length);
}

// The four coefficients about a position, from `first` on, and their weights.
template <class Real> struct Spline {
  int first;
  Real t, weights[4];

  __device__ explicit Spline(f64 position) {
    const f64 before = floor(position);
    first = int(before) - 1, t = position - before;
    const Real s = 1 - t, SIXTH = 1 / 6.0, TWO_THIRDS = 2 / 3.0;
    weights[0] = s * s * (s * SIXTH);
    weights[1] = fma(t * t, fma(t, Real(0.5), Real(-1)), TWO_THIRDS);
    weights[2] = fma(s * s, fma(s, Real(0.5), Real(-1)), TWO_THIRDS);
    weights[3] = t * t * (t * SIXTH);
  }

  __device__ bool is_within(int length) const { return (first >= 0) & (first + 3 < length); }
  __device__ int index(int tap, int length) const { return mirrored(first + tap, length); }

  __device__ Real value(Real a, Real b, Real c, Real d) const {
    return fma(weights[3], d, fma(weights[2], c, fma(weights[1], b, weights[0] * a)));
  }

  // The same of read(0) to read(3).
  template <class Read> __device__ Real blend(Read read) const {
    return value(read(0), read(1), read(2), read(3));
  }

  // The derivative, which is the quadratic spline of the differences.
  template <class Read> __device__ Real slope(Read read) const {
    const Real a = read(0), b = read(1), c = read(2), d = read(3), s = 1 - t;
    return fma(t * t / 2, d - c, fma(fma(s, t, Real(0.5)), c - b, s * s / 2 * (b - a)));
  }
};
