// A view of a circular scan, seen on a detector that faces the source and whose columns run along
// the axis. lib/orbit.lua finds that detector.
#pragma once

#include "image.cuh"

// Takes a pixel of the upright detector to the pixel (u / w, v / w) of the real one.
struct Warp {
  Affine u, v, w;

  __device__ float sample(Image view, float column, float row) const {
    float scale = 1 / w(column, row);
    return scale > 0 ? view.sample(u(column, row) * scale, v(column, row) * scale) : 0;
  }
};
