// How a detector row goes on beyond its end, where the object is wider than the view. The square of
// a round object's shadow falls evenly with the square of the ray's distance from the axis, so the
// tail does too. It falls as fast as the row does near its end, or from the axis to its end,
// whichever is faster, and is over by twice the row's reach.
#pragma once

#include "types.cuh"

// Proportional to the square of the distance from the axis of the ray at an Upright place.
__device__ inline float miss_squared(float across, bool is_cone) {
  return across * across / (is_cone ? 1 + across * across : 1);
}

struct Tail {
  float value, start, fall; // the last two in terms of miss_squared

  __device__ float at(float miss) const {
    return value * sqrtf(clamp(1 - (miss - start) * fall, 0.f, 1.f));
  }
};

// The means of miss_squared and of the row's square, between two places.
template <class Row> __device__ float2 mean_squares(Row row, float from, float to, bool is_cone) {
  constexpr int SAMPLES = 24;
  float2 sums = {0, 0};
  for (int i = 0; i < SAMPLES; i++) {
    float across = from + (to - from) * (i + 0.5f) / SAMPLES, value = row(across);
    sums.x += miss_squared(across, is_cone), sums.y += value * value;
  }
  return {sums.x / SAMPLES, sums.y / SAMPLES};
}

// row(across) is the row's value at a place, and it ends at `end`.
template <class Row> __device__ Tail fit_tail(Row row, float end, bool is_cone) {
  constexpr float NEAR = 1.f / 8; // of the way from the end to the axis
  auto decline = [](float2 inner, float2 outer) {
    return (inner.y - outer.y) / (outer.x - inner.x);
  };
  float value = row(end), start = miss_squared(end, is_cone);
  float near = decline(mean_squares(row, (1 - 2 * NEAR) * end, (1 - NEAR) * end, is_cone),
                       mean_squares(row, (1 - NEAR) * end, end, is_cone));
  float whole = decline(mean_squares(row, 0, end, is_cone), {start, value * value});
  float slowest = 1 / (miss_squared(2 * end, is_cone) - start);
  return {value, start, fminf(fmaxf(fmaxf(near, whole) / (value * value), slowest), 1e30f)};
}
