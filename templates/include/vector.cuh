// Algebra on three numbers: on Vec<T>, and on CUDA's float3, double3 and int3.
#pragma once

#include "types.cuh"

template <class T> struct Vec {
  T x, y, z;

  template <class To> __device__ Vec<To> as() const { return {To(x), To(y), To(z)}; }
  __device__ T operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  __device__ bool operator==(Vec b) const { return (x == b.x) & (y == b.y) & (z == b.z); }
};

// Only these types have a Triple, which keeps the functions below from taking any other.
template <class V, class T> struct TripleOf {
  using Self = V;
  using Scalar = T;
};
template <class V> struct Triple {};
template <class T> struct Triple<Vec<T>> : TripleOf<Vec<T>, T> {};
template <> struct Triple<float3> : TripleOf<float3, float> {};
template <> struct Triple<double3> : TripleOf<double3, double> {};
template <> struct Triple<int3> : TripleOf<int3, int> {};
template <class V> using Same = typename Triple<V>::Self;
template <class V> using Scalar = typename Triple<V>::Scalar;

template <class V> __device__ Same<V> operator+(V a, V b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

template <class V> __device__ Same<V> operator-(V a, V b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

template <class V> __device__ Same<V> operator*(V a, V b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}

template <class V> __device__ V operator*(V a, Scalar<V> factor) {
  return {a.x * factor, a.y * factor, a.z * factor};
}

// from + t * direction. fma is written out: it is one instruction, and rounds alike on all devices.
template <class V> __device__ V along(Same<V> from, V direction, Scalar<V> t) {
  return {fma(direction.x, t, from.x), fma(direction.y, t, from.y), fma(direction.z, t, from.z)};
}

template <class V> __device__ Scalar<V> dot(V a, Same<V> b) {
  if constexpr (is_float<Scalar<V>>)
    return fma(a.x, b.x, fma(a.y, b.y, a.z * b.z));
  else
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

template <class V> __device__ V cross(V a, Same<V> b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

template <class V> __device__ Scalar<V> length(V a) {
  return sqrt(dot(a, a));
}

// Zero for a vector that has no direction.
template <class V> __device__ Same<V> normalized(V a) {
  Scalar<V> size = length(a);
  return size > 0 && size < INFINITY ? a * (1 / size) : V{};
}

template <class V> __device__ V lower(V a, Same<V> b) {
  return {min(a.x, b.x), min(a.y, b.y), min(a.z, b.z)};
}

template <class V> __device__ V upper(V a, Same<V> b) {
  return {max(a.x, b.x), max(a.y, b.y), max(a.z, b.z)};
}

// kit.affine.fields gives this.
struct Affine {
  Vec<f64> rows[3], shift;

  __device__ Vec<f64> turn(Vec<f64> v) const {
    return {dot(rows[0], v), dot(rows[1], v), dot(rows[2], v)};
  }
  __device__ Vec<f64> operator()(Vec<f64> p) const { return turn(p) + shift; }
};
