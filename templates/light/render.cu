// Renders a volume by a ray for each pixel. A warp takes 8 x 4 pixels, whose rays read the same few
// cache lines, and rays jump over the bricks that cannot matter. Pixels at edges are then traced
// again with several rays each (see image.cu).
//
// A streamed volume comes a slab at a time. A ray then stops where it leaves the slab, and goes on
// from its Progress in a later launch, so it takes the very samples that it would in the whole.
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

// What a ray carries from slab to slab. It is all zeros at the start; streamed/render.lua has its
// size.
struct Progress {
  Walk walk;
  float3 light; // the result, once the walk is over
  float through, shaded_at, at_face;
  Shade shade;
};

struct Scene {
  FieldOf<T, LABELS, %(TEXTURED)s> field;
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

  __device__ float3 first_hit(const Ray &ray, Walk &state) const {
    bool is_cut = state.walked == 0 && field.at(ray.start) > look.level;
    float hit = is_cut ? 0 : -1;
    auto matters = [&](i64 brick) { return ranges[brick].y > look.level; };
    state.is_over = is_cut;
    if (!is_cut)
      walk(field, layers, ray, state, matters, [&](int s, float, float value) {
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

// Some pixels of a band of the picture's rows. Without a list, a block is a tile of the band. With
// one, a block takes as many of its pixels as it has threads for, at rays x rays each.
struct Pixels {
  int top, rows;
  const u32 *list;
  int listed, rays;
  u32 first_block;
};

// The planes of the voxels, and the layers of bricks that they are there for.
struct Held {
  int z, depth, first_layer, layers;
};

// `progress` and `awaited` are null if the whole volume is held.
__global__ void __launch_bounds__(THREADS, 4)
    trace(float3 *image, const Pixels band, Progress *progress, u8 *awaited, const Held held,
          const float2 *ranges, const u8 *shown, const Occlusion occlusion, const Camera camera,
          const Look look, SourceOf<T, %(TEXTURED)s> source, const Piece *pieces, int piece_count,
          float visible_from) {
  __shared__ float3 seen[THREADS];
  const Scene scene = {{source, {%(NX)s, %(NY)s, held.depth}, held.z},
                       {pieces, piece_count, visible_from},
                       ranges,
                       shown,
                       {{{%(NX)s, %(NY)s, %(NZ)s}}, held.first_layer, held.layers},
                       occlusion,
                       camera,
                       look};
  const int across = divide_up(camera.width, TILE), rays = band.rays;
  const int each = rays * rays, pixels = THREADS / each;
  const u32 block = band.first_block + blockIdx.x;
  auto pixel_of = [&](int n) -> int { // or -1
    int x = block % across * TILE + n / 32 % 2 * 8 + n % 8,
        y = block / across * TILE + n / 64 * 4 + n / 8 % 4;
    if (band.list)
      return n < pixels && block * pixels + n < band.listed ? band.list[block * pixels + n] : -1;
    return x < camera.width && y < band.rows ? y * camera.width + x : -1;
  };
  __builtin_assume(threadIdx.x < THREADS); // which spares the loop, and its registers
  block_stride(THREADS, [&](int thread) {
    // Each ray has a column and a row of its own, which smooths near-upright edges best.
    int pixel = pixel_of(thread / each), i = thread % rays, j = thread / rays % rays;
    if (pixel < 0)
      return;
    const i64 number = i64(blockIdx.x) * THREADS + thread;
    Progress own = progress ? progress[number] : Progress{};
    if (!own.walk.is_over) {
      scene.trace(pixel % camera.width + (i + (j + 0.5f) / rays) / rays,
                  band.top + pixel / camera.width + (j + 1 - (i + 0.5f) / rays) / rays, own,
                  awaited);
      if (progress)
        progress[number] = own;
    }
    seen[thread] = own.light;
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
