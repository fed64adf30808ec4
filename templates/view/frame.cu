// The steps of the viewer's 3D view that do not read voxels. A thread takes a brick or a sample.
//
// %block 256
// %precompile
#include "../light/medium.cuh"
#include "colour.cuh"
#include "sample.cuh"
#include "style.cuh"

// The bricks' ranges are kept, so a new transfer function costs only this.
__global__ void mark_shown(u8 *shown, const float2 *ranges, i64 count, const Piece *pieces,
                           int piece_count, float visible_from) {
  const Transfer transfer = {pieces, piece_count, visible_from};
  for_each_index(count, [&](i64 i) {
    shown[i] = ranges[i].x <= ranges[i].y && transfer.shows_any(ranges[i].x, ranges[i].y);
  });
}

// `nearest` and `colors` are what light/mesh.cu made of a mesh. Its depths count in `unit`s here.
__global__ void add_mesh(Sample *samples, i64 count, const u64 *nearest, const float3 *colors,
                         bool is_perspective, float unit, float3 tint, float opacity) {
  for_each_index(count, [&](i64 i) {
    if (!nearest[i])
      return;
    const float nearness = from_key<f32>(u32(nearest[i] >> 32));
    const float depth = (is_perspective ? 1 / nearness : -nearness) / unit;
    Sample &own = samples[i];
    if (own.hides(depth))
      return;
    const float3 c = colors[i] * tint, light = {to_linear(c.x), to_linear(c.y), to_linear(c.z)};
    own = {laid_over(own.light, light, opacity), opacity < 1 ? own.surface : depth};
  });
}

// Each pixel is the mean of per_side x per_side samples.
__global__ void develop(Vec<u8> *rgb, Size size, const Sample *samples, int per_side) {
  for_each_voxel(size, [&](int x, int y, int, i64 i) {
    float3 sum = {0, 0, 0};
    for (int row = per_side * y; row < per_side * (y + 1); row++)
      for (int k = 0; k < per_side; k++)
        sum = sum + samples[(i64(row) * size.x + x) * per_side + k].light;
    sum = sum * (1.f / (per_side * per_side));
    rgb[i] = packed({to_srgb(sum.x), to_srgb(sum.y), to_srgb(sum.z)});
  });
}
