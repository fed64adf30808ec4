// One volume's part in the viewer's 3D view, with the rays and the light of render. A warp takes
// 8 x 4 samples. Rays stop at whatever opaque thing the layers before this one have left there.
//
// %param T        dtype
// %param MODE     choice volume,surface,maximum
// %param LABELS   integer 0..1 = 0
// %param TEXTURED integer 0..1 = 0
// %block 256
// %option one_thread sliced
// %precompile T=u8,u16,i16,f32 MODE=volume TEXTURED=1
// %precompile T=u8,u32 MODE=surface LABELS=1
#include "../light/scene.cuh"
#include "sample.cuh"
#include "style.cuh"

using T = %(T)s;
constexpr Mode MODE = Mode::%(MODE)s;
constexpr bool LABELS = %(LABELS)s, TEXTURED = %(TEXTURED)s;
constexpr int TILE = 16; // samples a side, for a block

// All the labels, or only one.
struct Labels {
  Field<T, true> all;
  f64 only; // or 0

  __device__ T voxel(int x, int y, int z) const {
    const T label = all.voxel(x, y, z);
    return only == 0 || label == only ? label : 0;
  }

  __device__ float at(float3 p) const {
    const float any = all.at(p);
    if (only == 0 || any == 0)
      return any;
    float3 w;
    const int x = all.locate(p.x, all.size.x, w.x), y = all.locate(p.y, all.size.y, w.y),
              z = all.locate(p.z, all.size.z, w.z);
    auto row = [&](int j, int k) { return mix(voxel(x, j, k) != 0, voxel(x + 1, j, k) != 0, w.x); };
    return mix(mix(row(y, z), row(y + 1, z), w.y), mix(row(y, z + 1), row(y + 1, z + 1), w.y), w.z);
  }
};

// Values folded back at the middle of a band, so that only those in it are above its lower end.
struct Band {
  FieldOf<T, false, TEXTURED> all;
  float sum_of_ends;

  __device__ float at(float3 p) const {
    const float value = all.at(p);
    return min(value, sum_of_ends - value);
  }
};

struct Layer {
  Size size;
  const float2 *ranges;
  const u8 *shown;
  float3 depth_gradient; // with the offset, how far ahead of the eye a point of the voxels is
  float depth_offset;
  float at_most; // of a surface's values
  f64 chosen;    // a label that is lit up, or 0
  bool only_chosen;
  float opacity; // of a surface, or the brightness of a maximum
  ColorScale scale;

  __device__ float depth_at(float3 p) const { return dot(depth_gradient, p) + depth_offset; }
};

using Source = SourceOf<T, TEXTURED>;
using Values =
    Choose<LABELS, Labels, Choose<MODE == Mode::surface, Band, FieldOf<T, false, TEXTURED>>>;
using Seen = Scene<Values, MODE, LABELS>;

template <class V> __device__ V values_of(Source source, const Layer &layer, float level) {
  if constexpr (LABELS)
    return {{source, layer.size}, layer.only_chosen ? layer.chosen : 0};
  else if constexpr (MODE == Mode::surface)
    return {{source, layer.size}, level + layer.at_most};
  else
    return {source, layer.size};
}

// The ray of a sample, as far as the surface that it has already.
__device__ Ray ray_for(const Sample &own, const Camera &camera, const Layer &layer, int x, int y) {
  Ray ray = cast_ray(camera, layer.size, x + 0.5f, y + 0.5f, Seen::STEP);
  if (own.surface > 0 && ray.steps) {
    const float steps =
        (own.surface - layer.depth_at(ray.start)) / dot(layer.depth_gradient, ray.step);
    ray.steps = clamp(ceilf(steps), 0.f, float(ray.steps));
  }
  return ray;
}

template <class S>
__device__ void add_surface(Sample &own, const S &scene, const Layer &layer, const Ray &ray) {
  Walk walked = {};
  const float hit = scene.find_hit(ray, walked), depth = layer.depth_at(ray.at(hit));
  if (hit < 0 || own.hides(depth))
    return;
  float3 light = scene.light_of_hit(ray, hit);
  if constexpr (LABELS)
    if (layer.chosen != 0 && !layer.only_chosen &&
        label_at(scene.field, ray.at(hit)) == layer.chosen)
      light = laid_over(light * 1.5f, {1, 1, 1}, 0.35f);
  own = {laid_over(own.light, light, layer.opacity), layer.opacity < 1 ? own.surface : depth};
}

template <class S>
__device__ void add(Sample &own, const S &scene, const Layer &layer, const Ray &ray) {
  Progress progress = {};
  if constexpr (MODE == Mode::surface)
    add_surface(own, scene, layer, ray);
  else if constexpr (MODE == Mode::volume) {
    scene.composite(ray, progress);
    own.light = progress.light;
  } else if (const float value = scene.brightest(ray, progress.walk, 0); !is_nan(value)) {
    const float3 color = layer.scale(value) * layer.opacity;
    own.light = own.light + float3{to_linear(color.x), to_linear(color.y), to_linear(color.z)};
  }
}

// The launch's blocks cover some rows from `top` on.
__global__ void __launch_bounds__(THREADS, 4)
    trace(Sample *samples, int top, const Layer layer, const Camera camera, const Look look,
          Source source, const Piece *pieces, int piece_count, float visible_from) {
  const int across = divide_up(camera.width, TILE);
  const Occlusion none = {};
  __builtin_assume(threadIdx.x < THREADS);
  block_stride(THREADS, [&](int n) {
    const int x = blockIdx.x % across * TILE + n / 32 % 2 * 8 + n % 8;
    const int y = top + blockIdx.x / across * TILE + n / 64 * 4 + n / 8 % 4;
    if (x >= camera.width || y >= camera.height)
      return;
    Sample &own = samples[i64(y) * camera.width + x];
    const Ray ray = ray_for(own, camera, layer, x, y);
    const Look behind = {own.light, look.per_length, look.level, look.has_many_labels};
    const Bricks bricks = {layer.size};
    const Seen scene = {values_of<Values>(source, layer, look.level),
                        {pieces, piece_count, visible_from},
                        layer.ranges,
                        layer.shown,
                        {bricks, 0, bricks.counts().z},
                        none,
                        camera,
                        behind};
    if (ray.steps)
      add(own, scene, layer, ray);
  });
}

// The sample that the eye takes to be what it sees along a ray, or -1: the surface, the brightest
// value, or where half of the light has been stopped.
template <class V>
__device__ float most_seen(const V &values, const Transfer &transfer, const Look &look,
                           const Ray &ray) {
  float best = -INFINITY, found = -1, depth = 0;
  for (int s = 0; s <= ray.steps && depth < 1; s++) {
    const float value = values.at(ray.at(s));
    if (MODE == Mode::surface && value > look.level)
      return s;
    if (MODE == Mode::maximum && value > best)
      best = value, found = s;
    if (MODE == Mode::volume)
      depth += optical_depth(transfer.opacity(value)) * ray.length * look.per_length;
    found = depth >= 1 ? s : found;
  }
  return found;
}

// The voxel nearest to `p`, or for labels the nearest that has the label seen there.
template <class V> __device__ float3 voxel_seen(const V &values, float3 p) {
  float3 voxel = {rintf(p.x), rintf(p.y), rintf(p.z)};
  if constexpr (LABELS) {
    float least = INFINITY;
    for (int n = 0; n < 8; n++) {
      const float3 q = {floorf(p.x) + n % 2, floorf(p.y) + n / 2 % 2, floorf(p.z) + n / 4};
      if (values.voxel(q.x, q.y, q.z) != 0 && dot(q - p, q - p) < least)
        voxel = q, least = dot(q - p, q - p);
    }
  }
  return voxel;
}

// One thread finds the voxel under a pixel, and its depth. It leaves `found` alone if there is
// none.
__global__ void pick(float4 *found, float2 pixel, const Layer layer, const Camera camera,
                     const Look look, Source source, const Piece *pieces, int piece_count,
                     float visible_from) {
  if (threadIdx.x > 0)
    return;
  const Ray ray = cast_ray(camera, layer.size, pixel.x, pixel.y, Seen::STEP);
  const Values values = values_of<Values>(source, layer, look.level);
  const float s =
      ray.steps ? most_seen(values, {pieces, piece_count, visible_from}, look, ray) : -1;
  if (s < 0)
    return;
  const float3 last = {layer.size.x - 1.f, layer.size.y - 1.f, layer.size.z - 1.f};
  const float3 voxel = lower(upper(voxel_seen(values, ray.at(s)), {}), last);
  *found = {voxel.x, voxel.y, voxel.z, layer.depth_at(ray.at(s))};
}
