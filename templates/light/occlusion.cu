// Ambient occlusion: for each voxel, the mean over directions of the light that reaches it. Both
// methods add up weighted transmittances, and `finish` divides by the weights.
//
// `march` is the definition: a ray from each voxel in each direction.
//
// The sweep takes one direction and its opposite at a time. It lays parallel lines through the
// volume, one for each voxel of a slice, and `absorb` gives the optical depth along
// each from its start. Any ray is then the difference of two such sums, so `gather` costs the same
// at any distance. A line that leaves by a side comes back in at the other, which makes all lines
// equally long. Lines follow y or z, so that every pass reads along x; for x the caller permutes
// the volume.
//
// %param T      dtype
// %param LABELS integer 0..1 = 0
// %param COSINE integer 0..1 = 0
// %param TEXTURED integer 0..1 = 0
// %param NX     integer 1..1073741824 late
// %param NY     integer 1..1073741824 late
// %param NZ     integer 1..1073741824 late
// %block 256
// %block 64
// %option one_thread sliced
// %precompile T=u8,u16,i16,f32 TEXTURED=1 COSINE=0,1
// %precompile T=u8,u16,u32 LABELS=1
#include "medium.cuh"

using T = %(T)s;
using Volume = FieldOf<T, %(LABELS)s, %(TEXTURED)s>;
using Source = SourceOf<T, %(TEXTURED)s>;

constexpr int FIRST_STEP = 3; // so that a voxel does not shade itself
constexpr float DARK = 10;    // a march may stop at this depth, which lets 0.1% through
constexpr int LINES = 64; // to a block: there are few in all, and small blocks spread them evenly
constexpr int MARGIN = 2; // lines beyond each side; lib/occlusion.lua agrees

__device__ Size size() {
  return {%(NX)s, %(NY)s, %(NZ)s};
}

// A direction's weight at one voxel. Directions are in voxels per unit length, so their product
// with the gradient is the cosine in the world, times a factor that all directions share.
struct Weights {
  float3 outward = {0, 0, 0}; // stays 0 for uniform weights

  __device__ Weights(const Volume &volume, const Transfer &transfer, int x, int y, int z) {
    if (!%(COSINE)s)
      return;
    auto at = [&](int i, int j, int k) {
      return volume.at({float(x + i), float(y + j), float(z + k)});
    };
    float3 rise = {at(1, 0, 0) - at(-1, 0, 0), at(0, 1, 0) - at(0, -1, 0),
                   at(0, 0, 1) - at(0, 0, -1)};
    float steepest = max(max(fabsf(rise.x), fabsf(rise.y)), fabsf(rise.z));
    bool is_inverted = transfer.opacity(FLT_MAX) < transfer.opacity(-FLT_MAX); // dark is solid
    if (steepest > 1e-30f && isfinite(rise.x + rise.y + rise.z))
      outward = rise * ((is_inverted ? 1 : -1) / steepest);
  }

  __device__ float operator()(float3 direction) const {
    return dot(outward, outward) > 0 ? max(dot(outward, direction), 0.0f) : 1;
  }
};

// How far a ray that is inside goes before it leaves, in multiples of `direction`.
__device__ float way_out(float3 from, float3 direction) {
  auto one = [](float p, float d, int length) {
    return d == 0 ? INFINITY : ((d > 0 ? length - 0.5f : -0.5f) - p) / d;
  };
  return min(min(one(from.x, direction.x, size().x), one(from.y, direction.y, size().y)),
             one(from.z, direction.z, size().z));
}

// `steps` has a step of the march for each direction, and `exponent` is its length over `per`.
__global__ void march(float *light, const u8 *__restrict__ shown, const float3 *steps, int first,
                      int end, float exponent, float samples, Source source, const Piece *pieces,
                      int piece_count, float visible_from) {
  const Volume volume = {source, size()};
  const Transfer transfer = {pieces, piece_count, visible_from};
  const Bricks bricks = {size()};
  for_each_voxel(size(), [&](int x, int y, int z, i64 i) {
    const Weights weight(volume, transfer, x, y, z);
    const float3 centre = {float(x), float(y), float(z)};
    float sum = light[i];
    for (int ray = first; ray < end; ray++) {
      const float3 step = steps[ray], per_step = reciprocal(step);
      const int last = min(min(way_out(centre, step), FIRST_STEP - 1 + samples), 2e9f);
      float depth = weight(step) > 0 ? 0 : DARK;
      for (int s = FIRST_STEP; s <= last && depth < DARK;) {
        float3 p = along(centre, step, s);
        int3 brick = bricks.at(p);
        bool is_shown = shown[bricks.index(brick)];
        if (is_shown)
          depth = fmaf(optical_depth(transfer.opacity(volume.at(p))), exponent, depth);
        s += is_shown ? 1 : Bricks::steps_through(brick, p, per_step);
      }
      sum = fmaf(weight(step), exp2f(-depth), sum);
    }
    light[i] = sum;
  });
}

// One set of lines. They cross slices along k, which is y or z; u is x, and v the other axis.
struct Lines {
  float slope_u, slope_v; // voxels a slice
  float slices_a_step;    // the march's step
  int is_along_y;

  __device__ Size view() const { return is_along_y ? Size{size().x, size().z, size().y} : size(); }
  __device__ Size cells() const { return {view().x + 2 * MARGIN, view().y + 2 * MARGIN, view().z}; }

  // From u, v, k to x, y, z, and back.
  __device__ float3 turn(float3 p) const { return is_along_y ? float3{p.x, p.z, p.y} : p; }
};

// Where `line` is after moving by `shift`, on a ring of `count` lines. It is below count + 1.
__device__ int wrapped(int line, float shift, int count, float &fraction) {
  float whole = floorf(shift), turns = floorf(whole * (1.0f / count));
  fraction = shift - whole;
  int at = line + int(whole) - int(turns) * count; // within a turn or two, despite rounding
  at += at < 0 ? count : 0;
  at -= at >= count ? count : 0;
  return at >= count ? at - count : at;
}

// Slice k of `depths` gets each line's optical depth up to the position k - 1/2, from samples at
// least as close as the march's. A thread takes a line, and has a batch of slices' samples in
// flight.
__global__ void absorb(float *depths, Lines lines, float exponent, Source source,
                       const Piece *pieces, int piece_count, float visible_from) {
  constexpr int BATCH = 8;
  const Volume volume = {source, size()};
  const Transfer transfer = {pieces, piece_count, visible_from};
  const Size cells = lines.cells();
  const int samples = ceilf(0.999f / lines.slices_a_step);
  const float3 stride = lines.turn({lines.slope_u, lines.slope_v, 1}) * (1.0f / samples);
  const float scale = exponent / (lines.slices_a_step * samples);
  const i64 slice = cells.index(0, 0, 1), first = i64(blockIdx.x) * LINES;
  const int count = min(i64(LINES), slice - first);

  block_stride(count, [&](int line) { depths[first + line] = 0; });
  for (int k = 0; k < cells.z; k += BATCH)
    block_stride(count, [&](int line) {
      const int i = u32(first + line) % cells.x, j = u32(first + line) / cells.x;
      float *at = depths + k * slice + first + line, sum = *at, depth[BATCH] = {};
      float3 middle[BATCH];
#pragma unroll
      for (int n = 0; n < BATCH; n++) {
        float du, dv;
        int u = wrapped(i, lines.slope_u * (k + n), cells.x, du),
            v = wrapped(j, lines.slope_v * (k + n), cells.y, dv);
        middle[n] = lines.turn({u - MARGIN + du, v - MARGIN + dv, float(k + n)});
      }
      for (int s = 0; s < samples; s++) {
        float values[BATCH];
#pragma unroll
        for (int n = 0; n < BATCH; n++)
          values[n] = volume.at(along(middle[n], stride, s + 0.5f - 0.5f * samples));
#pragma unroll
        for (int n = 0; n < BATCH; n++)
          if (values[n] >= visible_from)
            depth[n] += optical_depth(min(transfer.opacity(values[n]), 1 - 1e-6f));
      }
      // Beyond 64 a slice is black anyway, and the sums would lose their digits.
#pragma unroll
      for (int n = 0; n < BATCH; n++)
        if (k + n < cells.z)
          at[(n + 1) * slice] = sum += min(depth[n] * scale, 64.0f);
    });
}

// The four lines about a voxel.
struct Bundle {
  const float *__restrict__ depths;
  Size cells;
  int rows[2], columns[2];
  float weight_u, weight_v;

  __device__ Bundle(const float *sums, const Lines &lines, float3 p)
      : depths(sums), cells(lines.cells()) {
    columns[0] = wrapped(int(p.x) + MARGIN, -lines.slope_u * p.z, cells.x, weight_u);
    rows[0] = wrapped(int(p.y) + MARGIN, -lines.slope_v * p.z, cells.y, weight_v);
    columns[1] = columns[0] + 1 == cells.x ? 0 : columns[0] + 1;
    rows[1] = rows[0] + 1 == cells.y ? 0 : rows[0] + 1;
  }

  __device__ void read(float position, float (&out)[4]) const {
    int k = max(min(int(position + 0.5f), cells.z), 0);
    float weight = position + 0.5f - k;
    bool is_between = weight > 0 && k < cells.z; // most rays end on the first or last slice
    const float *before = depths + cells.index(0, 0, k), *after = before + cells.index(0, 0, 1);
#pragma unroll
    for (int n = 0; n < 4; n++) {
      u32 line = rows[n / 2] * u32(cells.x) + columns[n % 2];
      out[n] = is_between ? mix(before[line], after[line], weight) : before[line];
    }
  }

  // The transmittance between two positions along k.
  __device__ float transmittance(float from, float to) const {
    float start[4], end[4], t[4];
    read(from, start), read(to, end);
#pragma unroll
    for (int n = 0; n < 4; n++)
      t[n] = exp2f(-fabsf(end[n] - start[n]));
    return mix(mix(t[0], t[1], weight_u), mix(t[2], t[3], weight_u), weight_v);
  }
};

// `uses` says how often the direction toward higher k, and its opposite, are among the rays.
__global__ void __launch_bounds__(THREADS, 3)
    gather(float *__restrict__ light, const float *depths, Lines lines, float2 uses, float samples,
           Source source, const Piece *pieces, int piece_count, float visible_from) {
  const Volume volume = {source, size()};
  const Transfer transfer = {pieces, piece_count, visible_from};
  const Size view = lines.view();
  // Each sample of the march stands for the step about it.
  const float near = (FIRST_STEP - 0.5f) * lines.slices_a_step;
  const float far = fmaf(samples, lines.slices_a_step, near);
  const float3 slopes = {lines.slope_u, lines.slope_v, 1},
               step = lines.turn(slopes) * lines.slices_a_step;
  const float3 per_slope = {min(1 / fabsf(slopes.x), 1e30f), min(1 / fabsf(slopes.y), 1e30f), 1};
  for_each_voxel(size(), [&](int x, int y, int z, i64 i) {
    const Weights weight(volume, transfer, x, y, z);
    const float3 p = lines.turn({float(x), float(y), float(z)});
    const Bundle bundle(depths, lines, p);
    auto lit = [&](float sign) {
      auto room = [](float c, int length, float toward) {
        return toward > 0 ? length - 0.5f - c : c + 0.5f;
      };
      float end = min(min(room(p.x, view.x, sign * slopes.x) * per_slope.x,
                          room(p.y, view.y, sign * slopes.y) * per_slope.y),
                      min(room(p.z, view.z, sign), far));
      return weight(step * sign) *
             bundle.transmittance(p.z + sign * min(near, end), p.z + sign * end);
    };
    light[i] += uses.x * lit(1) + uses.y * lit(-1);
  });
}

__global__ void finish(float *light, const float3 *steps, int count, Source source,
                       const Piece *pieces, int piece_count, float visible_from) {
  const Volume volume = {source, size()};
  const Transfer transfer = {pieces, piece_count, visible_from};
  for_each_voxel(size(), [&](int x, int y, int z, i64 i) {
    const Weights weight(volume, transfer, x, y, z);
    float total = %(COSINE)s ? 0 : count;
    for (int ray = 0; %(COSINE)s && ray < count; ray++)
      total += weight(steps[ray]);
    light[i] = total > 0 ? min(light[i] / total, 1.0f) : 0;
  });
}
