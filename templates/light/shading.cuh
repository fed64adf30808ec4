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

// Sobel's gradient, interpolated between the eight voxels about `p`. One cell's own slope would
// show the cells. Both steps are separable, so together they are four weights along each axis.
template <class Volume> __device__ float3 gradient_at(const Volume &volume, float3 p) {
  struct Taps {
    int at[4];
    float smooth[4], slope[4];
  };
  auto taps = [](float c, int length) -> Taps {
    float t;
    int i = Volume::locate(c, length, t);
    return {{max(i - 1, 0), i, min(i + 1, length - 1), min(i + 2, length - 1)},
            {1 - t, 2 - t, 1 + t, t},
            {t - 1, -t, 1 - t, t}};
  };
  const Taps u = taps(p.x, volume.size.x), v = taps(p.y, volume.size.y),
             w = taps(p.z, volume.size.z);
  float3 gradient = {0, 0, 0};
  float scale = 0;
#pragma unroll
  for (int k = 0; k < 4; k++) {
    float3 plane = {0, 0, 0}; // its slopes along x and y, and its smoothed value
#pragma unroll
    for (int j = 0; j < 4; j++) {
      const auto *row = volume.voxels + volume.size.index(0, v.at[j], w.at[k]);
      float slope = 0, smooth = 0;
#pragma unroll
      for (int i = 0; i < 4; i++) {
        float value = row[u.at[i]];
        slope = fmaf(u.slope[i], value, slope), smooth = fmaf(u.smooth[i], value, smooth);
      }
      plane = {fmaf(v.smooth[j], slope, plane.x), fmaf(v.slope[j], smooth, plane.y),
               fmaf(v.smooth[j], smooth, plane.z)};
    }
    gradient = {fmaf(w.smooth[k], plane.x, gradient.x), fmaf(w.smooth[k], plane.y, gradient.y),
                fmaf(w.slope[k], plane.z, gradient.z)};
    scale += fabsf(plane.z);
  }
  // In even material only rounding is left, and lighting that would show as streaks.
  bool is_flat = fabsf(gradient.x) + fabsf(gradient.y) + fabsf(gradient.z) <= 1e-6f * scale;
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

// `normal` is a unit vector in the view: x right, y up, z toward the eye. `open` is 1 in the open.
__device__ inline float3 lit(float3 color, float3 normal, float open) {
  constexpr float3 KEY = {-0.48f, 0.6f, 0.64f}, GLINT = {-0.265f, 0.331f, 0.906f};
  float sky = 0.17f + 0.07f * normal.y, front = 0.28f * max(normal.z, 0.0f);
  float key = 0.58f * max(dot(normal, KEY), 0.0f), glint = max(dot(normal, GLINT), 0.0f);
  for (int i = 0; i < 5; i++)
    glint *= glint;
  glint *= 0.16f * open;
  return color * ((sky + front + key) * mix(0.06f, 1, open)) + float3{glint, glint, glint};
}

// An occlusion volume as lighting. A flat surface sees half of all directions, and counts as open.
__device__ inline float openness(const float *occlusion, Size size, float3 p) {
  float seen = min(Field<float, false>{occlusion, size}.at(p) * 1.9f, 1.0f);
  return seen * seen;
}

__device__ inline float3 label_color(f64 label) {
  auto channel = [=](int i) { return to_linear(0.12f + 0.82f * label_colour(label, i)); };
  return {channel(0), channel(1), channel(2)};
}
