// A view as the kernels see it. lib/plan.lua makes these. Nothing counts from the source, so a
// distant one costs no precision.
#pragma once

#include "image.cuh"

// Takes a voxel, counted from the middle of the volume, to the pixel (u / w, v / w). 1 / w^2 is the
// weight of a backprojection.
struct alignas(16) Camera {
  float4 u, v, w;
};

__device__ inline float apply(float4 row, float x, float y, float z) {
  return fmaf(row.x, x, fmaf(row.y, y, fmaf(row.z, z, row.w)));
}

// A ray heads along (w, u, v): across the slices, along a slice's rows, and down its columns. It
// meets slice s, counted from the middle one, at ((start_u + s u) / w, (start_v + s v) / w). Those
// are the slice's own pixels.
struct Ray {
  float w, u, v, start_u, start_v;
};

// The rays of a view, by their place from the middle of the detector.
struct Fan {
  Affine w, u, v, start_u, start_v;
  int view;      // negative for one that only fills up a block
  int main_axis; // of the central ray, as 0, 1 or 2 for w, u or v
  int axis;      // the one that w stands for, as 0, 1 or 2 for x, y or z

  __device__ Ray ray(float column, float row) const {
    return {w(column, row), u(column, row), v(column, row), start_u(column, row),
            start_v(column, row)};
  }

  // Whether the ray marches along w. It keeps to the view's main axis unless that would take it
  // more than two voxels sideways in a step. Exactly one axis must claim it, so ties go to the
  // first.
  __device__ bool claims(Ray ray) const {
    float along = fabsf(ray.w), across = fabsf(ray.u), down = fabsf(ray.v);
    float main = main_axis == 0 ? along : main_axis == 1 ? across : down;
    if (2 * main >= fmaxf(along, fmaxf(across, down)))
      return main_axis == 0;
    return (axis == 0 ? along >= across : along > across) &&
           (axis == 2 ? along > down : along >= down);
  }
};

// The dot products of a voxel's edges, in the world, over the square of the edge along w.
struct Metric {
  float edge, uu, vv, wu, wv, uv;
};

// The length in the world of a ray's step from one slice to the next.
template <bool CUBIC> __device__ float step_length(Ray ray, Metric m) {
  float u = ray.u / ray.w, v = ray.v / ray.w;
  if (CUBIC)
    return m.edge * sqrtf(1 + u * u + v * v);
  return m.edge * sqrtf(1 + m.uu * u * u + m.vv * v * v + 2 * (m.wu * u + m.wv * v + m.uv * u * v));
}

// Where ray `index` of `count` lies in its pixel, along one side.
__device__ inline float ray_offset(int index, int count) {
  return (index - middle(count)) / count;
}
