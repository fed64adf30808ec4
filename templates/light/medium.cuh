// What light passes through: a volume sampled trilinearly, and a transfer function.
#pragma once

#include "loops.cuh"
#include "vector.cuh"

__device__ inline float mix(float a, float b, float weight) {
  return fmaf(weight, b - a, a);
}

// Coordinates are in voxels. The volume ends half a voxel beyond its outermost centres, and holds
// their values out to there. A sample with a NaN among its eight voxels is NaN. Labels count as 1.
template <class T, bool LABELS> struct Field {
  const T *__restrict__ voxels;
  Size size;
  int first_z = 0; // if they are a slab. It gives the same bits as the whole, away from its ends.

  static __device__ float value(T voxel) { return LABELS ? voxel != 0 : voxel; }

  __device__ T voxel(int x, int y, int z) const {
    return voxels[size.index(clamp(x, 0, size.x - 1), clamp(y, 0, size.y - 1),
                             clamp(z - first_z, 0, size.z - 1))];
  }

  // The voxel at or before `p`, and the weight of the next.
  static __device__ int locate(float p, int length, float &weight) {
    int first = max(min(int(p), length - 2), 0);
    weight = __saturatef(p - first);
    return first;
  }

  __device__ float at(float3 p) const {
    float3 w;
    const T *corner = voxels + size.index(locate(p.x, size.x, w.x), locate(p.y, size.y, w.y),
                                          locate(p.z - first_z, size.z, w.z));
    const i64 dy = size.y > 1 ? size.x : 0, dz = size.z > 1 ? i64(size.x) * size.y : 0;
    auto row = [&](const T *at) {
      return mix(value(at[0]), size.x > 1 ? value(at[1]) : value(at[0]), w.x);
    };
    auto plane = [&](const T *at) { return mix(row(at), row(at + dy), w.y); };
    return mix(plane(corner), plane(corner + dz), w.z);
  }
};

// The same through the texture units, which for rays that cross rows is several times faster. Their
// weights have 8 bits. lib/medium.lua says when it is used.
template <class T> struct TextureField {
  cudaTextureObject_t texture;
  Size size;
  int first_z = 0;

  __device__ float at(float3 p) const {
    float value = tex3D<float>(texture, p.x + 0.5f, p.y + 0.5f, p.z + 0.5f - first_z);
    // Integers come scaled to 1. Rounding the way back keeps a plateau at exactly its value.
    constexpr float FINE = sizeof(T) == 1 ? 256 : 16;
    return is_float<T> ? value : rintf(value * (highest<T>() * FINE)) * (1 / FINE);
  }
};

template <class T, bool TEXTURED> using SourceOf = Choose<TEXTURED, cudaTextureObject_t, const T *>;
template <class T, bool LABELS, bool TEXTURED>
using FieldOf = Choose<TEXTURED, TextureField<T>, Field<T, LABELS>>;

// One linear piece. The first and the last hold the ends, and have no width.
struct alignas(16) Piece {
  float start, per_width, opacity, opacity_rise;
  float3 color;
  float visible_before; // how many earlier pieces have any opacity
  float3 color_rise;
  float visible_through; // and with this one

  __device__ float place(float value) const { return __saturatef((value - start) * per_width); }
  __device__ float opacity_at(float value) const {
    return fmaf(place(value), opacity_rise, opacity);
  }
  __device__ float3 color_at(float value) const { return along(color, color_rise, place(value)); }
};

struct Transfer {
  const Piece *__restrict__ pieces;
  int count;
  float visible_from; // most samples lie below this, and need no search

  __device__ const Piece &piece(float value) const {
    int low = 0;
    for (int span = count; span > 1; span -= span / 2)
      low += value >= pieces[low + span / 2].start ? span / 2 : 0;
    return pieces[low];
  }

  // NaN is transparent.
  __device__ float opacity(float value) const {
    if (!(value >= visible_from))
      return 0;
    return piece(value).opacity_at(value);
  }

  __device__ bool shows_any(float low, float high) const {
    return high >= visible_from && piece(high).visible_through > piece(low).visible_before;
  }
};

// Transmittances multiply, so their logarithms add. This is -log2(1 - opacity).
__device__ inline float optical_depth(float opacity) {
  return opacity > 0 ? -__log2f(max(1 - opacity, 0.0f)) : 0;
}

// Bricks of BRICK^3 cells, for skipping. Each also holds the voxels that close its last cells.
constexpr int BRICK = 8;

struct Bricks {
  Size voxels;

  __device__ Size counts() const {
    return {divide_up(voxels.x, BRICK), divide_up(voxels.y, BRICK), divide_up(voxels.z, BRICK)};
  }

  __device__ int3 at(float3 p) const {
    auto one = [](float c, int length) { return max(min(int(c), length - 1), 0) / BRICK; };
    return {one(p.x, voxels.x), one(p.y, voxels.y), one(p.z, voxels.z)};
  }

  __device__ i64 index(int3 brick) const { return counts().index(brick.x, brick.y, brick.z); }

  // How many steps from `p` reach the first sample that may lie in another brick. Skipping by whole
  // steps leaves the other samples where they were, so it changes no result.
  static __device__ int steps_through(int3 brick, float3 p, float3 per_step) {
    auto one = [](int b, float c, float per) {
      return isinf(per) ? INFINITY : ((b + (per > 0)) * BRICK - c) * per;
    };
    float steps = min(min(one(brick.x, p.x, per_step.x), one(brick.y, p.y, per_step.y)),
                      one(brick.z, p.z, per_step.z));
    return clamp(steps + 0.99f, 1.0f, 1e6f);
  }
};

__device__ inline float3 reciprocal(float3 v) {
  return {1 / v.x, 1 / v.y, 1 / v.z};
}
