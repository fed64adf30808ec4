// A camera's rays, and walking one through the bricks that matter. Everything is in voxels; the
// camera's axes are unit lengths of the world, so they turn a gradient into a normal by dot
// products.
#pragma once

#include "medium.cuh"

struct Camera {
  float3 eye, right, up, forward;
  float pixel;         // its size: an angle's tangent, or for parallel rays a length
  bool is_perspective; // else parallel
  int width, height;
  float3 clip_normal; // what lies beyond dot(clip_normal, p) = clip_offset is cut away
  float clip_offset;

  __device__ float3 to_view(float3 gradient) const {
    return {dot(gradient, right), dot(gradient, up), -dot(gradient, forward)};
  }
  __device__ float3 from_view(float3 v) const { return right * v.x + up * v.y + forward * -v.z; }
};

constexpr int STAGE = 8; // steps; see walk

// Sample s is at start + s * step, for s from 0 to `steps`: the last lies on the way out.
struct Ray {
  float3 start, step;
  int steps;    // 0 for a ray that misses
  float length; // of a step, in the world
  int phase;    // steps from the last stage's start, which all rays count from the eye
  float3 face;  // the outward gradient of the face that it entered by

  __device__ float3 at(float s) const { return along(start, step, s); }
};

// Narrows [enter, leave] to where dot(normal, p) <= offset.
struct Span {
  float3 from, direction, face = {0, 0, 0};
  float enter = 0, leave = INFINITY;

  __device__ void cut(float3 normal, float offset) {
    float beyond = dot(normal, from) - offset, rate = dot(normal, direction);
    if (rate > 0)
      leave = min(leave, -beyond / rate);
    else if (rate == 0 && beyond > 0)
      leave = -1;
    else if (rate < 0 && -beyond / rate > enter)
      enter = -beyond / rate, face = normal;
  }
};

// (x, y) is in pixels from the top left corner.
__device__ inline Ray cast_ray(const Camera &camera, Size size, float x, float y,
                               float longest_step) {
  float a = (x - 0.5f * camera.width) * camera.pixel, b = (0.5f * camera.height - y) * camera.pixel;
  float3 aside = camera.right * a + camera.up * b;
  Span span = {camera.eye + aside, camera.forward};
  if (camera.is_perspective)
    span = {camera.eye, (camera.forward + aside) * rsqrtf(1 + a * a + b * b)};
  span.cut({-1, 0, 0}, 0.5f), span.cut({1, 0, 0}, size.x - 0.5f);
  span.cut({0, -1, 0}, 0.5f), span.cut({0, 1, 0}, size.y - 0.5f);
  span.cut({0, 0, -1}, 0.5f), span.cut({0, 0, 1}, size.z - 0.5f);
  span.cut(camera.clip_normal, camera.clip_offset);

  float inside = span.leave - span.enter;
  if (!(inside > 0))
    return {};
  int steps = min(inside * sqrtf(dot(span.direction, span.direction)) / longest_step + 1, 2e9f);
  return {along(span.from, span.direction, span.enter),
          span.direction * (inside / steps),
          steps,
          inside / steps,
          int(min(span.enter * steps / inside, 1e9f)) % STAGE,
          span.face};
}

// The layers of bricks that are at hand: all of them, or those of a slab.
struct Layers {
  Bricks all;
  int first, count;

  __device__ bool has(int3 brick) const { return u32(brick.z - first) < u32(count); }
  __device__ i64 index(int3 brick) const { return all.index({brick.x, brick.y, brick.z - first}); }
};

// How far a ray has come. It is all zeros at the start.
struct Walk {
  int walked; // steps
  bool has_skipped, is_over;
};

// Calls visit(s, before, value) for the stretch from sample s - 1 to sample s, until it returns
// false or the ray leaves the layers. Stretches with both ends in bricks that do not matter are
// left out. The rays of a warp skip by different amounts, so they wait for each other after every
// stage: at one depth they mostly see the same thing, and take the same branches.
template <class Volume, class Matters, class Visit>
__device__ void walk(const Volume &volume, const Layers &layers, const Ray &ray, Walk &state,
                     Matters matters, Visit visit) {
  const float3 per_step = reciprocal(ray.step);
  float before = volume.at(ray.at(state.walked));
  bool has_before = !state.has_skipped;
  int s = state.walked + 1, last = ray.steps;
  for (int stage_end = state.walked / STAGE * STAGE + STAGE - ray.phase; s <= last;
       stage_end += STAGE)
    while (s <= min(stage_end, last)) {
      float3 p = ray.at(s);
      int3 brick = layers.all.at(p);
      if (!layers.has(brick)) {
        last = 0;
        break;
      }
      bool is_needed = matters(layers.index(brick)), goes_on = true;
      if (is_needed || has_before) {
        float value = volume.at(p);
        goes_on = visit(s, has_before ? before : volume.at(ray.at(s - 1)), value);
        before = value;
      }
      has_before = is_needed;
      s = !goes_on ? last + 1 : s + (is_needed ? 1 : Bricks::steps_through(brick, p, per_step));
    }
  state = {s - 1, !has_before, last > 0};
}
