// Counts to line integrals, -log((counts - dark) / (flat - dark)), in one pass that reads the
// counts in their own type.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile T=u16,u8,u32,f32
#include "loops.cuh"

using T = %(T)s;

// A thread sums one pixel through the frames, so that a warp's loads are neighbours.
__global__ void average(float *out, const T *frames, i64 pixels, int count) {
  for_each_index(pixels, [&](i64 pixel) {
    f64 sum = 0;
    for (int frame = 0; frame < count; frame++)
      sum += frames[frame * pixels + pixel];
    out[pixel] = sum / count;
  });
}

// A pixel that tells nothing, because the beam does not show in its flat or it holds no finite
// number, gives 0.
__global__ void normalize(float *out, const T *counts, int3 size, const float *flat,
                          const float *dark, float least) {
  for_each_voxel({size.x, size.y, size.z}, [&](int column, int row, int, i64 at) {
    i64 pixel = i64(row) * size.x + column;
    float beam = flat[pixel] - dark[pixel], passed = (float(counts[at]) - dark[pixel]) / beam;
    out[at] = beam > 0 && isfinite(passed) && isfinite(beam) ? 0 - logf(fmaxf(passed, least)) : 0;
  });
}
