// How the viewer turns values into colours, which are sRGB from 0 to 1.
#pragma once

#include "vector.cuh"

// Evenly spaced colours from `low` to `high`, which are held beyond them.
struct ColorScale {
  const float3 *colors;
  int count;
  f64 low, high;

  __device__ float3 last() const { return colors[count - 1]; }

  __device__ float3 operator()(f64 value) const {
    const float place = clamp((value - low) / (high - low), 0., 1.) * (count - 1);
    const int below = min(int(place), count - 2);
    return along(colors[below], colors[below + 1] - colors[below], place - below);
  }
};

__device__ inline float3 laid_over(float3 under, float3 color, float opacity) {
  return along(under, color - under, opacity);
}

__device__ inline float3 unpacked(Vec<u8> rgb) {
  return float3{float(rgb.x), float(rgb.y), float(rgb.z)} * (1 / 255.f);
}

__device__ inline Vec<u8> packed(float3 color) {
  auto level = [](float c) { return u8(__saturatef(c) * 255 + 0.5f); };
  return {level(color.x), level(color.y), level(color.z)};
}
