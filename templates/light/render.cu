// Renders a volume by a ray for each pixel. A warp takes 8 x 4 pixels, whose rays read the same few
// cache lines, and rays jump over the bricks that cannot matter. Pixels at edges are then traced
// again with several rays each (see image.cu).
//
// %param T      dtype
// %param MODE   choice volume,surface,maximum,xray
// %param LABELS integer 0..1 = 0
// %param NX     integer 1..1073741824 late
// %param NY     integer 1..1073741824 late
// %param NZ     integer 1..1073741824 late
// %option one_thread
// %precompile T=u8,u16,i16,f32
// %precompile T=u8,u16,u32 MODE=volume,surface LABELS=1
#include "shading.cuh"

using T = %(T)s;
enum Mode { volume, surface, maximum, xray };
constexpr Mode MODE = %(MODE)s;
constexpr bool LABELS = %(LABELS)s;

constexpr int TILE = 16;         // pixels a side, for a block
constexpr float OPAQUE = 0.004f; // a ray stops when less than one level of 255 gets through

struct Look {
  float3 background;
  float per_length; // 1 / the transfer function's `per`
  float level;      // the surface's, or what an X-ray counts as empty
  int has_many_labels;
};

struct Scene {
  Field<T, LABELS> field;
  Transfer transfer;
  const float2 *__restrict__ ranges;
  const u8 *__restrict__ shown;
  const float *occlusion;
  const Camera &camera;
  const Look &look;

  // `on_face` is 1 where the material was cut by the ray's face, whose normal it then has.
  __device__ float3 shade(const Ray &ray, float s, float3 color, float on_face) const {
    float3 p = ray.at(s), toward_eye = {0, 0, 1}, gradient;
    if constexpr (LABELS) {
      T label = label_at(field, p);
      gradient = label_gradient(field, p, label);
      color = look.has_many_labels ? label_color(label) : color;
    } else {
      gradient = gradient_at(field, p);
    }
    // Whichever way the values rise, a surface that is seen faces the ray.
    float3 normal = unit(camera.to_view(gradient), toward_eye);
    normal = normal * (dot(gradient, ray.step) > 0 || LABELS ? -1 : 1);
    if (on_face > 0)
      normal = unit(normal * (1 - on_face) + unit(camera.to_view(ray.face), toward_eye) * on_face,
                    toward_eye);
    float open = 1;
    if (occlusion) { // read a voxel out, where the surface itself is not in the way
      float3 outside = p + unit(camera.from_view(normal), {0, 0, 0});
      open = mix(openness(occlusion, field.size, outside), 1, on_face);
    }
    return lit(color, normal, open);
  }

  struct Slab {
    float opacity, middle; // where in the stretch, from 0 to 1, most light comes from
    float3 color;
  };

  // The stretch between two samples, whose values change linearly. Where the opacity changes much
  // it is taken in slices, which costs no more samples and leaves no bands.
  __device__ Slab integrate(float before, float value, float exponent) const {
    const Piece &piece = transfer.piece(before);
    float change = fabsf((value - before) * piece.per_width * piece.opacity_rise);
    int slices = &piece == &transfer.piece(value) ? min(change * 24 + 1, 8.0f) : 8;
    float through = 1, thickness = 1.0f / slices;
    Slab slab = {0, 0, {0, 0, 0}};
    for (int i = 0; i < slices; i++) {
      float place = (i + 0.5f) * thickness, inner = mix(before, value, place);
      float stopped =
          through * (1 - exp2f(-optical_depth(transfer.opacity(inner)) * exponent * thickness));
      slab.middle = fmaf(place, stopped, slab.middle);
      slab.color = along(slab.color, transfer.color(inner), stopped);
      through -= stopped;
    }
    slab.opacity = 1 - through;
    return slab;
  }

  __device__ float3 composite(const Ray &ray) const {
    constexpr float FACE_DEPTH = 4; // smallest spacings, of which the first half is fully the face
    float3 light = {0, 0, 0};
    float through = 1;
    const float at_face = transfer.opacity(field.at(ray.start));
    auto matters = [&](i64 brick) { return shown[brick] != 0; };
    walk(field, ray, matters, [&](int s, float before, float value) {
      if (is_nan(before + value) || !transfer.shows_any(min(before, value), max(before, value)))
        return true;
      Slab slab = integrate(before, value, ray.length * look.per_length);
      if (slab.opacity * through > 1e-5f) {
        float per_opacity = 1 / slab.opacity,
              on_face = __saturatef(2 - 2 * (s - 0.5f) * ray.length / FACE_DEPTH);
        if (on_face > 0) // a solid just behind a hazy face keeps its own shape
          on_face *= __saturatef(2 * at_face /
                                 transfer.opacity(mix(before, value, slab.middle * per_opacity)));
        float3 color =
            shade(ray, s - 1 + slab.middle * per_opacity, slab.color * per_opacity, on_face);
        light = along(light, color, through * slab.opacity);
        through *= 1 - slab.opacity;
      }
      return through > OPAQUE;
    });
    return along(light, look.background, through > OPAQUE ? through : 0);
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
    return shade(ray, hit, transfer.color(look.level), is_cut);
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
    Ray ray = cast_ray(camera, field.size, x, y);
    if constexpr (MODE == volume)
      return ray.steps ? composite(ray) : look.background;
    else if constexpr (MODE == surface)
      return ray.steps ? first_hit(ray) : look.background;
    float value = !ray.steps ? NAN : MODE == maximum ? brightest(ray) : line_integral(ray);
    return {value, value, value};
  }
};

// With a list of pixels, each of those gets rays x rays. Without, the blocks are tiles of the
// image.
__global__ void __launch_bounds__(THREADS)
    trace(float3 *image, const u32 *list, int listed, int rays, const T *voxels,
          const Piece *pieces, int piece_count, float visible_from, const float2 *ranges,
          const u8 *shown, const float *occlusion, const Camera camera, const Look look) {
  const Scene scene = {{voxels, {%(NX)s, %(NY)s, %(NZ)s}},
                       {pieces, piece_count, visible_from},
                       ranges,
                       shown,
                       occlusion,
                       camera,
                       look};
  const int across = divide_up(camera.width, TILE);
  block_stride(THREADS, [&](int thread) {
    int number = blockIdx.x * THREADS + thread;
    int x = blockIdx.x % across * TILE + thread / 32 % 2 * 8 + thread % 8;
    int y = blockIdx.x / across * TILE + thread / 64 * 4 + thread / 8 % 4;
    if (list && number < listed)
      x = list[number] % camera.width, y = list[number] / camera.width;
    if (list ? number >= listed : x >= camera.width || y >= camera.height)
      return;
    float3 sum = {0, 0, 0};
    for (int n = 0; n < rays * rays; n++) {
      // Each ray has a column and a row of its own, which smooths near-upright edges best.
      int i = n % rays, j = n / rays;
      sum = sum +
            scene.trace(x + (i + (j + 0.5f) / rays) / rays, y + (j + 1 - (i + 0.5f) / rays) / rays);
    }
    image[y * camera.width + x] = sum * (1.0f / (rays * rays));
  });
}
