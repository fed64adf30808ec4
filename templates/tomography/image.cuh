// A view of the detector, or a slice of the volume. Pixel centres lie at whole coordinates, and
// everything outside is zero.
#pragma once

#include "types.cuh"

// Some of a detector's rows, or of a volume's planes. A streamed scan is worked on in such parts,
// which keep the coordinates of the whole, and so its rounding.
struct Span {
  int first, count;

  __device__ int stop() const { return first + count; }
};

// `pixels` has only the rows that are `held`. The others are zero too.
struct Image {
  const float *pixels;
  int width, height;
  i64 stride;
  Span held;

  __device__ float at(int column, int row) const {
    row -= held.first;
    bool is_inside = (u32(column) < u32(width)) & (u32(row) < u32(held.count));
    return is_inside ? __ldg(pixels + row * stride + column) : 0;
  }

  // Pixels by which rounding may move a sample.
  __device__ float slack() const { return 0.03f + 2e-6f * (width + height); }

  // Bilinear. A coordinate that is NaN counts as outside. It has no branch, so that the loads of
  // several samples overlap.
  __device__ float sample(float u, float v) const {
    bool is_inside = (u > -1) & (u < width) & (v > held.first - 1) & (v < held.stop());
    u = is_inside ? u : 0, v = is_inside ? v : held.first;
    float left = floorf(u), top = floorf(v);
    int column = left, row = int(top) - held.first;
    auto along_row = [&](int j, bool has_row) {
      const float *line = pixels + j * stride;
      float first = __ldg(line + max(column, 0)), second = __ldg(line + min(column + 1, width - 1));
      first = column >= 0 ? first : 0, second = column + 1 < width ? second : 0;
      return has_row ? fmaf(u - left, second - first, first) : 0;
    };
    float upper = along_row(max(row, 0), row >= 0);
    float lower = along_row(min(row + 1, held.count - 1), row + 1 < held.count);
    return is_inside ? fmaf(v - top, lower - upper, upper) : 0;
  }

  // The same, but beyond the outermost centres the value is held.
  __device__ float sample_held(float u, float v) const {
    return sample(clamp(u, 0.f, width - 1.f), clamp(v, 0.f, height - 1.f));
  }
};

// `projections` has the rows `held` of each view.
__device__ inline Image view_of(const float *projections, int2 detector, Span held, int view) {
  return {projections + i64(view) * detector.x * held.count, detector.x, detector.y, detector.x,
          held};
}

// An affine function of a place on the detector.
struct Affine {
  float per_column, per_row, constant;

  __device__ float operator()(float column, float row) const {
    return fmaf(per_row, row, fmaf(per_column, column, constant));
  }
};

// The coordinate of the middle of `count` pixels.
__device__ inline float middle(int count) {
  return 0.5f * (count - 1);
}

// Adding ROUNDER to a float below 2^22 leaves the nearest whole number in its last bits, at a
// fraction of the cost of a conversion.
constexpr float ROUNDER = 0x1.8p23f;
constexpr u32 ROUNDER_BITS = 0x4b400000;

// To within a bit or two, and in one instruction. `x` must not be subnormal.
__device__ inline float reciprocal(float x) {
#ifdef __CUDA_ARCH__
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return 1 / x;
#endif
}

// A value that the compiler keeps in a register, where it would work it out again at every step.
__device__ inline float kept(float x) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+f"(x));
#endif
  return x;
}

// Sums of bytes wrap around, so `byte` may stand for a place before `base`.
template <class T> __device__ T at_byte(const void *base, u32 byte) {
  return *(const T *)((const char *)base + int(byte));
}

// The box about some points of an image.
struct Extent {
  float left = INFINITY, right = -INFINITY, top = INFINITY, bottom = -INFINITY;
  bool is_bounded = true; // false if the points say nothing of what lies between them

  // The point is in homogeneous coordinates.
  __device__ void include(float u, float v, float w) {
    float scale = __fdividef(1, w);
    left = fminf(left, u * scale), right = fmaxf(right, u * scale);
    top = fminf(top, v * scale), bottom = fmaxf(bottom, v * scale);
  }
};

// A block's place in three dimensions, from a grid of one, which alone has room for any size.
__device__ inline int3 split_block(u32 across, u32 along) {
  return {int(blockIdx.x % across), int(blockIdx.x / across % along),
          int(blockIdx.x / across / along)};
}
