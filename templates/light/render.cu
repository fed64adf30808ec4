// Renders a volume by a ray for each pixel. A warp takes 8 x 4 pixels, whose rays read the same few
// cache lines, and rays jump over the bricks that cannot matter. Pixels at edges are then traced
// again with several rays each (see image.cu).
//
// %param T      dtype
// %param MODE   choice volume,surface,maximum,xray
// %param LABELS integer 0..1 = 0
// %param TEXTURED integer 0..1 = 0
// %param NX     integer 1..1073741824 late
// %param NY     integer 1..1073741824 late
// %param NZ     integer 1..1073741824 late
// %block 256
// %option one_thread sliced
// %precompile T=u8,u16,i16,f32 TEXTURED=1
// %precompile T=u8,u16,u32 MODE=volume,surface LABELS=1
#include "shading.cuh"

using T = %(T)s;
enum class Mode { volume, surface, maximum, xray };
constexpr Mode MODE = Mode::%(MODE)s;
constexpr bool LABELS = %(LABELS)s;

constexpr int TILE = 16; // pixels a side, for a block
// In voxels, at most. Compositing slices its steps, so they can be longer.
constexpr float STEP = MODE == Mode::volume ? 0.75f : 0.5f;
constexpr float FAINT = 0.004f; // a share of the light that is one level of 255

struct Look {
  float3 background;
  float per_length; // 1 / the transfer function's `per`
  float level;      // the surface's, or what an X-ray counts as empty
  bool has_many_labels;
};

struct Scene {
  FieldOf<T, LABELS, %(TEXTURED)s> field;
  Transfer transfer;
  const float2 *__restrict__ ranges;
  const u8 *__restrict__ shown;
  const float *occlusion;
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
    if (occlusion) { // read a voxel out, where the surface itself is not in the way
      float3 outside = p + unit(camera.from_view(normal), {0, 0, 0});
      open = mix(openness(occlusion, field.size, outside), 1, on_face);
    }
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

  __device__ float3 composite(const Ray &ray) const {
    constexpr float FACE_DEPTH = 4; // smallest spacings, of which the first half is fully the face
    const float at_face = transfer.opacity(field.at(ray.start));
    float3 light = {0, 0, 0};
    float through = 1, shaded_at = 1;
    Shade current = lit({0, 0, 1}, 1);
    auto matters = [&](i64 brick) { return shown[brick] != 0; };
    walk(field, ray, matters, [&](int s, float before, float value) {
      if (!(max(before, value) >= transfer.visible_from) || is_nan(before + value))
        return true;
      const Slab slab = integrate(before, value, ray.length * look.per_length);
      if (!(slab.opacity > 0))
        return true;
      const float3 p = ray.at(s - 1 + slab.middle);
      const float weight = through * slab.opacity;
      through -= weight;
      if (shaded_at - through > FAINT) { // until then, the last shade will do
        float on_face = __saturatef(2 - (2 * s - 1) * ray.length * (1 / FACE_DEPTH));
        if (on_face > 0) // a solid just behind a hazy face keeps its own shape
          on_face *= __saturatef(2 * at_face / transfer.opacity(mix(before, value, slab.middle)));
        current = shade(ray, p, on_face);
        shaded_at = through;
      }
      light = along(light, current.on(color_of(field, p, slab.color)), weight);
      return through > FAINT;
    });
    return along(light, look.background, through > FAINT ? through : 0);
  }

  __device__ float3 first_hit(const Ray &ray) const {
    bool is_cut = field.at(ray.start) > look.level;
    float hit = is_cut ? 0 : -1;
    auto matters = [&](i64 brick) { return ranges[brick].y > look.level; };
    if (!is_cut)
      walk(field, ray, matters, [&](int s, float, float value) {
        hit = value > look.level ? s : hit;
        return hit < 0;
      });
    if (hit < 0)
      return look.background;
    for (float back = 0.5f; back > 0.01f && !is_cut; back /= 2)
      hit -= field.at(ray.at(hit - back)) > look.level ? back : 0;
    float3 color = color_of(field, ray.at(hit), transfer.piece(look.level).color);
    return shade(ray, ray.at(hit), is_cut).on(color);
  }

  // These two give one number, which image.cu turns into grey.
  __device__ float brightest(const Ray &ray) const {
    float best = -INFINITY;
    auto matters = [&](i64 brick) { return ranges[brick].y > best; };
    walk(field, ray, matters, [&](int, float before, float value) {
      best = max(best, max(before, value));
      return true;
    });
    return isinf(best) ? NAN : best;
  }

  __device__ float line_integral(const Ray &ray) const {
    float sum = 0;
    auto matters = [&](i64 brick) { return ranges[brick].y > look.level; };
    walk(field, ray, matters, [&](int, float before, float value) {
      sum += max(before - look.level, 0.0f) + max(value - look.level, 0.0f);
      return true;
    });
    return sum * ray.length / 2;
  }

  __device__ float3 trace(float x, float y) const {
    Ray ray = cast_ray(camera, field.size, x, y, STEP);
    if constexpr (MODE == Mode::volume)
      return ray.steps ? composite(ray) : look.background;
    else if constexpr (MODE == Mode::surface)
      return ray.steps ? first_hit(ray) : look.background;
    float value = !ray.steps ? NAN : MODE == Mode::maximum ? brightest(ray) : line_integral(ray);
    return {value, value, value};
  }
};

// Without a list, a block is a tile of the image. With one, a block takes as many of its pixels as
// it has threads for, at rays x rays each.
__global__ void __launch_bounds__(THREADS, 4)
    trace(float3 *image, const u32 *list, int listed, int rays, const float2 *ranges,
          const u8 *shown, const float *occlusion, const Camera camera, const Look look,
          SourceOf<T, %(TEXTURED)s> source, const Piece *pieces, int piece_count,
          float visible_from) {
  __shared__ float3 seen[THREADS];
  const Scene scene = {{source, {%(NX)s, %(NY)s, %(NZ)s}},
                       {pieces, piece_count, visible_from},
                       ranges,
                       shown,
                       occlusion,
                       camera,
                       look};
  const int across = divide_up(camera.width, TILE), each = rays * rays, pixels = THREADS / each;
  auto pixel_of = [&](int n) -> int { // or -1
    int x = blockIdx.x % across * TILE + n / 32 % 2 * 8 + n % 8,
        y = blockIdx.x / across * TILE + n / 64 * 4 + n / 8 % 4;
    if (list)
      return n < pixels && blockIdx.x * pixels + n < listed ? list[blockIdx.x * pixels + n] : -1;
    return x < camera.width && y < camera.height ? y * camera.width + x : -1;
  };
  block_stride(THREADS, [&](int thread) {
    // Each ray has a column and a row of its own, which smooths near-upright edges best.
    int pixel = pixel_of(thread / each), i = thread % rays, j = thread / rays % rays;
    if (pixel >= 0)
      seen[thread] = scene.trace(pixel % camera.width + (i + (j + 0.5f) / rays) / rays,
                                 pixel / camera.width + (j + 1 - (i + 0.5f) / rays) / rays);
  });
  __syncthreads();
  block_stride(pixels, [&](int n) {
    if (pixel_of(n) < 0)
      return;
    float3 sum = {0, 0, 0};
    for (int ray = 0; ray < each; ray++)
      sum = sum + seen[n * each + ray];
    image[pixel_of(n)] = sum * (1.0f / each);
  });
}
