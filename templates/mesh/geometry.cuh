// Points, faces and maps between spaces, for all of the mesh kernels.
#pragma once

#include "types.cuh"

template <class T> struct Vec {
  T x, y, z;

  template <class To> __device__ Vec<To> as() const { return {To(x), To(y), To(z)}; }
  __device__ T operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  __device__ Vec operator+(Vec b) const { return {x + b.x, y + b.y, z + b.z}; }
  __device__ Vec operator-(Vec b) const { return {x - b.x, y - b.y, z - b.z}; }
  __device__ Vec operator*(Vec b) const { return {x * b.x, y * b.y, z * b.z}; }
  __device__ Vec operator*(T factor) const { return {x * factor, y * factor, z * factor}; }
  __device__ bool operator==(Vec b) const { return (x == b.x) & (y == b.y) & (z == b.z); }
};

using Point = Vec<f32>;
using Exact = Vec<f64>;
using Face = Vec<u32>;

// `times` more faces run along it from `from` to `to` than back.
struct BoundaryEdge {
  u32 from, to;
  i32 times;
};

// fma is written out: it is one instruction, and rounds alike on every device.
template <class T> __device__ T dot(Vec<T> a, Vec<T> b) {
  return fma(a.x, b.x, fma(a.y, b.y, a.z * b.z));
}

template <class T> __device__ Vec<T> cross(Vec<T> a, Vec<T> b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

template <class T> __device__ T length(Vec<T> a) {
  return sqrt(dot(a, a));
}

// Zero for a vector that has no direction.
template <class T> __device__ Vec<T> normalized(Vec<T> a) {
  T size = length(a);
  return size > 0 && size < INFINITY ? a * (1 / size) : Vec<T>{};
}

template <class T> __device__ Vec<T> lower(Vec<T> a, Vec<T> b) {
  return {min(a.x, b.x), min(a.y, b.y), min(a.z, b.z)};
}

template <class T> __device__ Vec<T> upper(Vec<T> a, Vec<T> b) {
  return {max(a.x, b.x), max(a.y, b.y), max(a.z, b.z)};
}

template <class T> __device__ void exchange(T &a, T &b) {
  T was = a;
  a = b, b = was;
}

// lua/voxkiln/values/affine.lua packs this.
struct Affine {
  Exact rows[3], shift;

  __device__ Exact turn(Exact v) const {
    return {dot(rows[0], v), dot(rows[1], v), dot(rows[2], v)};
  }
  __device__ Exact operator()(Exact p) const { return turn(p) + shift; }
};

__device__ inline i64 thread_number() {
  return i64(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ inline u64 mix(u64 bits) {
  bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
  return bits ^ bits >> 32;
}

// Adding zero gives both zeros one hash.
__device__ inline u64 hash_of(Point p) {
  u64 x = bit_cast<u32>(p.x + 0.f), y = bit_cast<u32>(p.y + 0.f), z = bit_cast<u32>(p.z + 0.f);
  return mix(mix(x << 32 | y) + z + 1);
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
