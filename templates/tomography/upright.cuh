// A view of a circular scan, seen on a detector that faces the source and whose columns run along
// the axis. lib/orbit.lua finds that detector.
#pragma once

#include "image.cuh"

// Takes a pixel of the upright detector to the pixel (u / w, v / w) of the real one.
struct Warp {
  Affine u, v, w;

  __device__ float2 operator()(float column, float row) const {
    float scale = 1 / w(column, row);
    return {u(column, row) * scale, v(column, row) * scale};
  }

  // Where a tilt leaves the end of an upright row empty, this holds the row's last value.
  __device__ float sample_to_end(Image view, float column, float row) const {
    float2 at = (*this)(column, row);
    if (fabsf(u.per_column) > fabsf(v.per_column))
      return view.sample(clamp(at.x, 0.f, view.width - 1.f), at.y);
    return view.sample(at.x, clamp(at.y, 0.f, view.height - 1.f));
  }

  __device__ float sample(Image view, float column, float row) const {
    float scale = 1 / w(column, row);
    return scale > 0 ? view.sample(u(column, row) * scale, v(column, row) * scale) : 0;
  }
};
