// Values that should be equal, compared under a trial axis and the six that surround it.
// lib/calibration/newton.lua takes it from there.
#pragma once

#include "types.cuh"

// The image of the axis passes through a pixel, and leans toward lower columns as the rows rise.
struct Line {
  float column, row, roll;
};

// The variance of the differences, and its derivatives by the column and the roll, in steps.
struct Mismatch {
  float value, slope[2], curvature[3];
};

constexpr int TRIALS = 7;

__device__ inline Line trial(Line line, float2 step, int k) {
  const int2 moves[TRIALS] = {{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {-1, -1}};
  return {line.column + moves[k].x * step.x, line.row, line.roll + moves[k].y * step.y};
}

struct Differences {
  f64 count = 0, sums[TRIALS] = {}, squares[TRIALS] = {};

  // Adds f(k) for each trial k, unless one is NaN: all trials must have the same samples.
  template <class F> __device__ void add(F f) {
    float own[TRIALS];
    for (int k = 0; k < TRIALS; k++)
      if (!isfinite(own[k] = f(k)))
        return;
    count++;
    for (int k = 0; k < TRIALS; k++)
      sums[k] += own[k], squares[k] += f64(own[k]) * own[k];
  }

  // Their mean is left out, since a beam may fade during a scan. NaN if there are too few.
  __device__ Mismatch mismatch(int least) const {
    f64 m[TRIALS];
    for (int k = 0; k < TRIALS; k++)
      m[k] = count >= least ? (squares[k] - sums[k] * sums[k] / count) / count : NAN;
    f64 by_column = m[1] + m[2] - 2 * m[0], by_roll = m[3] + m[4] - 2 * m[0];
    f64 mixed = (m[5] + m[6] - 2 * m[0] - by_column - by_roll) / 2;
    return {float(m[0]),
            {float((m[1] - m[2]) / 2), float((m[3] - m[4]) / 2)},
            {float(by_column), float(mixed), float(by_roll)}};
  }
};

// Point i of a sequence that fills the unit square evenly. Samples that lie at such fractions of a
// pixel keep the noise that interpolation removes from favouring any trial.
__device__ inline float2 scattered(u32 i) {
  return {u32(i * 0xc13fa9a9u + 0x80000000u) * 0x1p-32f, u32(i * 0x91e10da5u) * 0x1p-32f};
}

// NaN outside the image, which a single row reaches half a pixel beyond.
__device__ inline float sample_inside(const float *images, int2 size, int image, float x, float y) {
  if (!(x >= 0 && x <= size.x - 1 && y >= -0.5f && y <= size.y - 0.5f))
    return NAN;
  y = clamp(y, 0.f, size.y - 1.f);
  int column = x, row = y, right = column + 1 < size.x, below = row + 1 < size.y ? size.x : 0;
  const float *at = images + (i64(image) * size.y + row) * size.x + column;
  float upper = fmaf(x - column, at[right] - at[0], at[0]);
  float lower = fmaf(x - column, at[below + right] - at[below], at[below]);
  return fmaf(y - row, lower - upper, upper);
}
