// A thread's line of sums, and where it falls on an image. gather.cuh says what they are for.
#pragma once

#include "image.cuh"
#include "loops.cuh"

constexpr int OWN_LINES = VK_ONE_THREAD ? THREADS : 1;

// Sum k samples at ((u + k du) / (w + k dw), (v + k dv) / (w + k dw)).
struct Line {
  float u, v, w, du, dv, dw;
};

// The extent of a block's lines.
struct Footprint : Extent {
  float least = INFINITY, most = -INFINITY; // rows from one sum of an upright line to the next

  __device__ void include_line(Line line, int depth) {
    include(line.u, line.v, line.w);
    include(fmaf(depth - 1, line.du, line.u), fmaf(depth - 1, line.dv, line.v),
            fmaf(depth - 1, line.dw, line.w));
    float step = line.dv * __fdividef(1, line.w);
    least = fminf(least, step), most = fmaxf(most, step);
  }

  __device__ bool misses(Image image) const {
    return right <= -1 || left >= image.width || bottom <= image.held.first - 1 ||
           top >= image.held.stop();
  }
};

// Where a line lies in a block that is WIDE lines across. A half-warp, which shared memory serves
// at once, takes a compact patch that is PATCH across.
template <int WIDE, int PATCH> __device__ int2 place_line(int own) {
  u32 line = threadIdx.x + own, patch = line / 16;
  return {int(patch % (WIDE / PATCH) * PATCH + line % PATCH),
          int(patch / (WIDE / PATCH) * (16 / PATCH) + line % 16 / PATCH)};
}

template <int DEPTH, bool UPRIGHT, bool WEIGHTED> struct Sums {
  float at[DEPTH] = {};

  // With weights, what lies behind the source counts for nothing.
  __device__ static float sample_in_place(Image image, Line line, float k) {
    float w = UPRIGHT ? line.w : fmaf(k, line.dw, line.w), scale = __fdividef(1, w);
    float u = UPRIGHT ? line.u : fmaf(k, line.du, line.u);
    float value = image.sample(u * scale, fmaf(k, line.dv, line.v) * scale);
    return !WEIGHTED ? value : w > 0 ? scale * scale * value : 0;
  }

  // Registers cannot be indexed, and unrolling every sample would treble the time to compile. So a
  // GPU takes a few at a time and steers them to their sums.
  __device__ void add_in_place(Image image, Line line, int count) {
    constexpr int FEW = 4;
    if (VK_ONE_THREAD || count == 1) {
      for (int k = 0; k < (VK_ONE_THREAD ? count : 1); k++)
        at[k] += sample_in_place(image, line, k);
      return;
    }
#pragma unroll 1
    for (int first = 0; first < count; first += FEW) {
      float values[FEW];
#pragma unroll
      for (int i = 0; i < FEW; i++)
        values[i] = sample_in_place(image, line, first + i);
#pragma unroll
      for (int k = 0; k < DEPTH; k++)
        if (k / FEW * FEW == first)
          at[k] += values[k % FEW];
    }
  }
};
