// Normals and light. Colours are linear, and the lights move with the camera.
#pragma once

#include "colour.cuh"
#include "ray.cuh"

__device__ inline float3 unit(float3 v, float3 otherwise) {
  float largest = max(max(fabsf(v.x), fabsf(v.y)), fabsf(v.z)); // its square might not fit a float
  if (!(largest > 1e-30f && isfinite(v.x + v.y + v.z)))
    return otherwise;
  v = v * (1 / largest);
  return v * rsqrtf(dot(v, v));
}

// Sobel's gradient, interpolated between the eight voxels about `p`: central differences would show
// the terraces of a sharp edge. Along each axis that is four weights, which two samples can make.
template <class Volume> __device__ float3 gradient_at(const Volume &volume, float3 p) {
  struct Pair {
    float at[2], weight[2];
  };
  auto slope = [](float c) -> Pair { return {{c - 1, c + 1}, {-1, 1}}; };
  auto smooth = [](float c) -> Pair {
    float first = floorf(c), t = c - first, low = 3 - 2 * t, high = 1 + 2 * t;
    return {{first - 1 + __fdividef(2 - t, low), first + 1 + __fdividef(t, high)}, {low, high}};
  };
  float scale = 0;
  auto filter = [&](Pair u, Pair v, Pair w) {
    float sum = 0;
#pragma unroll
    for (int n = 0; n < 8; n++) {
      float value = volume.at({u.at[n % 2], v.at[n / 2 % 2], w.at[n / 4]});
      sum = fmaf(u.weight[n % 2] * v.weight[n / 2 % 2] * w.weight[n / 4], value, sum);
      scale = fabsf(value);
    }
    return sum;
  };
  const Pair u = smooth(p.x), v = smooth(p.y), w = smooth(p.z);
  float3 gradient = {filter(slope(p.x), v, w), filter(u, slope(p.y), w), filter(u, v, slope(p.z))};
  // In even material only rounding is left, and lighting that would show as streaks.
  bool is_flat = fabsf(gradient.x) + fabsf(gradient.y) + fabsf(gradient.z) <= 2e-5f * scale;
  return is_flat ? float3{0, 0, 0} : gradient;
}

// The label with the nearest voxel among the eight about `p`.
template <class Volume> __device__ auto label_at(const Volume &volume, float3 p) {
  const int3 first = {int(floorf(p.x)), int(floorf(p.y)), int(floorf(p.z))};
  decltype(volume.voxel(0, 0, 0)) nearest = 0;
  float least = INFINITY;
  for (int n = 0; n < 8; n++) {
    int x = first.x + n % 2, y = first.y + n / 2 % 2, z = first.z + n / 4;
    float3 d = {x - p.x, y - p.y, z - p.z};
    auto label = volume.voxel(x, y, z);
    if (label != 0 && dot(d, d) < least)
      nearest = label, least = dot(d, d);
  }
  return nearest;
}

// The gradient of one label's voxels, blurred enough to hide their terraces.
template <class Volume, class Label>
__device__ float3 label_gradient(const Volume &volume, float3 p, Label label) {
  constexpr int RADIUS = 4;
  const int3 first = {int(floorf(p.x)), int(floorf(p.y)), int(floorf(p.z))};
  float3 sum = {0, 0, 0};
  for (int k = 1 - RADIUS; k <= RADIUS; k++)
    for (int j = 1 - RADIUS; j <= RADIUS; j++)
      for (int i = 1 - RADIUS; i <= RADIUS; i++) {
        float3 d = {first.x + i - p.x, first.y + j - p.y, first.z + k - p.z};
        float closeness = 1 - dot(d, d) / (RADIUS * RADIUS);
        if (closeness > 0 && volume.voxel(first.x + i, first.y + j, first.z + k) == label)
          sum = along(sum, d, closeness * closeness);
      }
  return sum;
}

struct Shade {
  float diffuse, glint;

  __device__ float3 on(float3 color) const { return along({glint, glint, glint}, color, diffuse); }
};

// `normal` is a unit vector in the view: x right, y up, z toward the eye. `open` is 1 in the open.
__device__ inline Shade lit(float3 normal, float open) {
  constexpr float3 KEY = {-0.48f, 0.6f, 0.64f}, GLINT = {-0.265f, 0.331f, 0.906f};
  float sky = 0.17f + 0.07f * normal.y, front = 0.28f * max(normal.z, 0.0f);
  float key = 0.58f * max(dot(normal, KEY), 0.0f), glint = max(dot(normal, GLINT), 0.0f);
  for (int i = 0; i < 5; i++)
    glint *= glint;
  return {(sky + front + key) * mix(0.06f, 1, open), 0.16f * glint * open};
}

// An occlusion volume as lighting. Its cells may be larger than the voxels.
struct Occlusion {
  const float *light; // or null
  Size size;
  int first_z;
  float3 scale, shift; // from voxels to cells
  float reach;         // in cells, to where the surface itself is not in the way

  // A flat surface sees half of all directions, and counts as open.
  __device__ float openness(float3 p, float3 outward) const {
    float3 outside = p * scale + shift + unit(outward * scale, {0, 0, 0}) * reach;
    float seen = min(Field<float, false>{light, size, first_z}.at(outside) * 1.9f, 1.0f);
    return seen * seen;
  }
};

__device__ inline float3 label_color(f64 label) {
  auto channel = [=](int i) { return to_linear(0.12f + 0.82f * label_colour(label, i)); };
  return {channel(0), channel(1), channel(2)};
}
