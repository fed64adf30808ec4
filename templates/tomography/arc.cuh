// A detector whose rows are arcs about the source, against a flat one that touches it along a
// column. lib/curve.lua finds both.
#pragma once

#include "image.cuh"

struct Arc {
  float step;               // radians from column to column, or 0 if it is flat itself
  float2 touch, flat_touch; // in each, the pixel on that column that is level with the source

  __device__ float tangent(float flat_column) const { return (flat_column - flat_touch.x) * step; }
  __device__ float cosine(float flat_column) const {
    return rsqrtf(1 + tangent(flat_column) * tangent(flat_column));
  }

  // The pixel on the same ray as a pixel of the other detector.
  __device__ float2 curved(float column, float row) const {
    return {touch.x + atanf(tangent(column)) / step,
            touch.y + (row - flat_touch.y) * cosine(column)};
  }
  __device__ float2 flat(float column, float row) const {
    float angle = (column - touch.x) * step;
    return {flat_touch.x + tanf(angle) / step, flat_touch.y + (row - touch.y) / cosf(angle)};
  }
};
