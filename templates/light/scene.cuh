// What one ray sees of a volume: its composited light, a surface, its brightest value or its
// integral.
#pragma once

#include "shading.cuh"

enum class Mode { volume, surface, maximum, xray };

constexpr float FAINT = 0.004f; // a share of the light that is one level of 255

struct Look {
  float3 background;
  float per_length; // 1 / the transfer function's `per`
  float level;      // the surface's, or what an X-ray counts as empty
  bool has_many_labels;
};

// What a ray carries from slab to slab. It is all zeros at the start; streamed/render.lua has its
// size.
struct Progress {
  Walk walk;
  float3 light; // the result, once the walk is over
  float through, shaded_at, at_face;
  Shade shade;
};

template <class Values, Mode MODE, bool LABELS> struct Scene {
  // In voxels, at most. Compositing slices its steps, so they can be longer.
  static constexpr float STEP = MODE == Mode::volume ? 0.75f : 0.5f;

  Values field;
  Transfer transfer;
  const float2 *__restrict__ ranges;
  const u8 *__restrict__ shown;
  Layers layers;
  const Occlusion &occlusion;
  const Camera &camera;
  const Look &look;

  template <class Volume> __device__ float3 gradient_of(const Volume &volume, float3 p) const {
    if constexpr (LABELS)
      return label_gradient(volume, p, label_at(volume, p));
    else
      return gradient_at(volume, p);
  }

  template <class Volume>
  __device__ float3 color_of(const Volume &volume, float3 p, float3 own) const {
    if constexpr (LABELS)
      return look.has_many_labels ? label_color(label_at(volume, p)) : own;
    else
      return own;
  }

  // `on_face` is 1 where the material was cut by the ray's face, whose normal it then has.
  __device__ Shade shade(const Ray &ray, float3 p, float on_face) const {
    const float3 toward_eye = {0, 0, 1}, gradient = gradient_of(field, p);
    // Whichever way the values rise, a surface that is seen faces the ray.
    float facing = dot(gradient, ray.step) > 0 || LABELS ? -1 : 1;
    float3 normal = unit(camera.to_view(gradient) * facing, toward_eye);
    if (on_face > 0)
      normal = unit(normal * (1 - on_face) + unit(camera.to_view(ray.face), toward_eye) * on_face,
                    toward_eye);
    float open = 1;
    if (occlusion.light)
      open = mix(occlusion.openness(p, camera.from_view(normal)), 1, on_face);
    return lit(normal, open);
  }

  struct Slab {
    float opacity, middle; // where in the stretch, from 0 to 1, most light comes from
    float3 color;
  };

  // How finely a stretch must be sliced for its opacity to change little within each slice.
  __device__ int slices_for(float low, float high) const {
    const Piece &first = transfer.piece(low), &last = transfer.piece(high);
    if (last.visible_through == first.visible_before)
      return 0;
    float from = first.opacity_at(low), to = last.opacity_at(high);
    float change = &first == &last       ? fabsf(to - from)
                   : &first + 1 == &last ? fabsf(last.opacity - from) + fabsf(to - last.opacity)
                                         : 1;
    return min(change * 24 + 1, 8.0f);
  }

  // The stretch between two samples, whose values change linearly. Slicing it costs no more
  // samples, and leaves no bands.
  __device__ Slab integrate(float before, float value, float exponent) const {
    const int slices = slices_for(min(before, value), max(before, value));
    float through = 1, thickness = __fdividef(1, slices);
    Slab slab = {0, 0, {0, 0, 0}};
#pragma unroll 1
    for (int i = 0; i < slices; i++) {
      float place = (i + 0.5f) * thickness, inner = mix(before, value, place);
      const Piece &piece = transfer.piece(inner);
      float stopped =
          through * (1 - exp2f(-optical_depth(piece.opacity_at(inner)) * exponent * thickness));
      slab.middle = fmaf(place, stopped, slab.middle);
      slab.color = along(slab.color, piece.color_at(inner), stopped);
      through -= stopped;
    }
    float per_opacity = __fdividef(1, 1 - through);
    return {1 - through, slab.middle * per_opacity, slab.color * per_opacity};
  }

  __device__ void composite(const Ray &ray, Progress &own) const {
    constexpr float FACE_DEPTH = 4; // smallest spacings, of which the first half is fully the face
    if (own.walk.walked == 0)
      own = {{}, {0, 0, 0}, 1, 1, transfer.opacity(field.at(ray.start)), lit({0, 0, 1}, 1)};
    auto matters = [&](i64 brick) { return shown[brick] != 0; };
    walk(field, layers, ray, own.walk, matters, [&](int s, float before, float value) {
      if (!(max(before, value) >= transfer.visible_from) || is_nan(before + value))
        return true;
      const Slab slab = integrate(before, value, ray.length * look.per_length);
      if (!(slab.opacity > 0))
        return true;
      const float3 p = ray.at(s - 1 + slab.middle);
      const float weight = own.through * slab.opacity;
      own.through -= weight;
      if (own.shaded_at - own.through > FAINT) { // until then, the last shade will do
        float on_face = __saturatef(2 - (2 * s - 1) * ray.length * (1 / FACE_DEPTH));
        if (on_face > 0) // a solid just behind a hazy face keeps its own shape
          on_face *=
              __saturatef(2 * own.at_face / transfer.opacity(mix(before, value, slab.middle)));
        own.shade = shade(ray, p, on_face);
        own.shaded_at = own.through;
      }
      own.light = along(own.light, own.shade.on(color_of(field, p, slab.color)), weight);
      return own.through > FAINT;
    });
    if (own.walk.is_over)
      own.light = along(own.light, look.background, own.through > FAINT ? own.through : 0);
  }

  // The sample at which the values rise above the level: 0 on a cut face, and -1 if they never do.
  __device__ float find_hit(const Ray &ray, Walk &state) const {
    bool is_cut = state.walked == 0 && field.at(ray.start) > look.level;
    float hit = is_cut ? 0 : -1;
    auto matters = [&](i64 brick) { return ranges[brick].y > look.level; };
    state.is_over = is_cut;
    if (!is_cut)
      walk(field, layers, ray, state, matters, [&](int s, float, float value) {
        hit = value > look.level ? s : hit;
        return hit < 0;
      });
    for (float back = 0.5f; back > 0.01f && hit > 0; back /= 2)
      hit -= field.at(ray.at(hit - back)) > look.level ? back : 0;
    return hit;
  }

  __device__ float3 light_of_hit(const Ray &ray, float hit) const {
    float3 color = color_of(field, ray.at(hit), transfer.piece(look.level).color);
    return shade(ray, ray.at(hit), hit == 0).on(color);
  }

  __device__ float3 first_hit(const Ray &ray, Walk &state) const {
    const float hit = find_hit(ray, state);
    return hit < 0 ? look.background : light_of_hit(ray, hit);
  }

  // These two give one number, which image.cu turns into grey. They go on from what they gave last.
  __device__ float brightest(const Ray &ray, Walk &state, float best) const {
    best = state.walked == 0 ? -INFINITY : best;
    auto matters = [&](i64 brick) { return ranges[brick].y > best; };
    walk(field, layers, ray, state, matters, [&](int, float before, float value) {
      best = max(best, max(before, value));
      return true;
    });
    return state.is_over && isinf(best) ? NAN : best;
  }

  __device__ float line_integral(const Ray &ray, Walk &state, float sum) const {
    auto matters = [&](i64 brick) { return ranges[brick].y > look.level; };
    walk(field, layers, ray, state, matters, [&](int, float before, float value) {
      sum += max(before - look.level, 0.0f) + max(value - look.level, 0.0f);
      return true;
    });
    return state.is_over ? sum * ray.length / 2 : sum;
  }

  __device__ void advance(const Ray &ray, Progress &own) const {
    if constexpr (MODE == Mode::volume)
      composite(ray, own);
    else if constexpr (MODE == Mode::surface)
      own.light = first_hit(ray, own.walk);
    else {
      float value = MODE == Mode::maximum ? brightest(ray, own.walk, own.light.x)
                                          : line_integral(ray, own.walk, own.light.x);
      own.light = {value, value, value};
    }
  }

  // A ray that is not over marks the layer that it needs next: see streamed/render.lua.
  __device__ void trace(float x, float y, Progress &own, u8 *awaited) const {
    const Ray ray = cast_ray(camera, layers.all.voxels, x, y, STEP);
    auto next_brick = [&] { return layers.all.at(ray.at(own.walk.walked + 1)); };
    if (!ray.steps) {
      constexpr bool IS_GREY = MODE == Mode::maximum || MODE == Mode::xray;
      own.light = IS_GREY ? float3{NAN, NAN, NAN} : look.background;
      own.walk.is_over = true;
    } else if (layers.has(next_brick()))
      advance(ray, own);
    if (!own.walk.is_over)
      awaited[2 * next_brick().z + (ray.step.z < 0)] = 1;
  }
};
