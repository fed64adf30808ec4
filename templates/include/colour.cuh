// Colours of labels, and sRGB.
#pragma once

#include "types.cuh"

// Hues step by the golden ratio, so that labels close in number are far apart in colour. Paleness
// steps by another irrational, to part those whose hues come round to the same place.
__device__ inline float label_colour(f64 label, int channel) {
  u32 number = u32(saturate<i64>(label));
  float hue = (number * 0x9e3779b9u >> 8) * 0x1p-24f;
  float paleness = (number * 0x6a09e667u >> 8) * 0x1p-24f * 0.4f;
  float turn = hue + (3 - channel) / 3.0f;
  float pure = clamp(fabsf((turn - floorf(turn)) * 6 - 3) - 1, 0.0f, 1.0f);
  return paleness + (1 - paleness) * pure;
}

__device__ inline float to_linear(float srgb) {
  return srgb <= 0.04045f ? srgb / 12.92f : powf((srgb + 0.055f) / 1.055f, 2.4f);
}

__device__ inline float to_srgb(float linear) {
  return linear <= 0.0031308f ? 12.92f * linear : 1.055f * powf(linear, 1 / 2.4f) - 0.055f;
}
