// A view in 3D is built up a layer at a time, in a buffer of these. It starts as zeros.
#pragma once

#include "vector.cuh"

struct Sample {
  float3 light;  // linear
  float surface; // how far ahead of the eye the nearest opaque thing is, or 0 for nothing

  __device__ bool hides(float depth) const { return surface > 0 && surface <= depth; }
};
