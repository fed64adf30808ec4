// What all of the mesh kernels share.
#pragma once

#include "mesh.cuh"

using Exact = Vec<f64>;

// `times` more faces run along it from `from` to `to` than back.
struct BoundaryEdge {
  u32 from, to;
  i32 times;
};

template <class T> __device__ void exchange(T &a, T &b) {
  T was = a;
  a = b, b = was;
}

__device__ inline i64 thread_number() {
  return i64(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ inline int take_lowest_bit(u32 &bits) {
  int bit = __ffs(bits) - 1;
  bits &= bits - 1;
  return bit;
}

// atan2(y, x) / (2 pi) for y >= 0, within 3e-7. Unlike atan2f it gives the same bits on all
// devices.
__device__ inline f32 angle_in_turns(f32 y, f32 x) {
  f32 larger = max(y, fabsf(x)), t = larger > 0 ? min(y, fabsf(x)) / larger : 0, s = t * t;
  f32 series = fmaf(
      fmaf(fmaf(fmaf(fmaf(-0.0018650718f, s, 0.0083788738f), s, -0.018529663f), s, 0.030802837f), s,
           -0.052938557f),
      s, 0.15915132f);
  f32 turns = y > fabsf(x) ? 0.25f - t * series : t * series;
  return x < 0 ? 0.5f - turns : turns;
}
