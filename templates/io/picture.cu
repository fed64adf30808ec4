// A slice as a picture. `take_slice` copies one plane of a volume or of its overlay as doubles, so
// that the types of the two need no variant for each pair. `paint` gives each pixel the nearest
// voxel of those planes. A thread takes an element, and a plane is too small to need more.
//
// %param T dtype
// %option one_thread
// %precompile
#include "loops.cuh"

using T = %(T)s;

// With `finite_only`, infinities become NaN, which has no part in a range.
__global__ void take_slice(f64 *plane, int columns, int rows, const T *volume, i64 first,
                           i64 column_step, i64 row_step, bool finite_only) {
  for_each_voxel(Size{columns, rows, 1}, [=](int column, int row, int, i64 i) {
    f64 value = volume[first + column * column_step + row * row_step];
    plane[i] = finite_only && isinf(value) ? f64(NAN) : value;
  });
}

// Hues step by the golden ratio, so that labels close in number are far apart in colour. Paleness
// steps by another irrational, to part those whose hues come round to the same place.
__device__ float label_colour(f64 label, int channel) {
  u32 number = u32(saturate<i64>(label));
  float hue = (number * 0x9e3779b9u >> 8) * 0x1p-24f;
  float paleness = (number * 0x6a09e667u >> 8) * 0x1p-24f * 0.4f;
  float turn = hue + (3 - channel) / 3.0f;
  float pure = clamp(fabsf((turn - floorf(turn)) * 6 - 3) - 1, 0.0f, 1.0f);
  return paleness + (1 - paleness) * pure;
}

// The voxel, of `voxels`, that holds the centre of a pixel, of `pixels`.
__device__ i64 voxel_under(int pixel, int pixels, int voxels) {
  return (2 * i64(pixel) + 1) * voxels / (2 * i64(pixels));
}

// `overlay` may be null. A `colour` below 0 gives each label its own.
__global__ void paint(u8 *rgb, int width, int height, const f64 *plane, const f64 *overlay,
                      int columns, int rows, f64 low, f64 high, float3 colour, float opacity) {
  for_each_voxel(Size{width, height, 1}, [=](int x, int y, int, i64 i) {
    i64 at = voxel_under(y, height, rows) * columns + voxel_under(x, width, columns);
    f64 level = (plane[at] - low) / (high - low), label = overlay ? overlay[at] : 0;
    float grey = is_nan(level) ? 0 : clamp(level, 0.0, 1.0), cover = label != 0 ? opacity : 0;
    const float given[] = {colour.x, colour.y, colour.z};
    for (int channel = 0; channel < 3; channel++) {
      float tint = colour.x < 0 ? label_colour(label, channel) : given[channel];
      rgb[3 * i + channel] = saturate<u8>(255 * (grey + cover * (tint - grey)));
    }
  });
}
