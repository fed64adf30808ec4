// A slice as a picture. `take_slice` copies one plane of a volume or of its overlay as doubles, so
// that the types of the two need no variant for each pair. `paint` gives each pixel the nearest
// voxel of those planes. A thread takes an element, and a plane is too small to need more.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile
#include "colour.cuh"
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

// The voxel, of `voxels`, that holds the centre of a pixel, of `pixels`.
__device__ i64 voxel_under(int pixel, int pixels, int voxels) {
  return (2 * i64(pixel) + 1) * voxels / (2 * i64(pixels));
}

// `map` has the colours from low to high, evenly spaced. `overlay` may be null. A `colour` below 0
// gives each label its own.
__global__ void paint(u8 *rgb, int width, int height, const f64 *plane, const f64 *overlay,
                      int columns, int rows, f64 low, f64 high, const float *map, int map_length,
                      float3 colour, float opacity) {
  for_each_voxel(Size{width, height, 1}, [=](int x, int y, int, i64 i) {
    i64 at = voxel_under(y, height, rows) * columns + voxel_under(x, width, columns);
    f64 level = (plane[at] - low) / (high - low), label = overlay ? overlay[at] : 0;
    float place = is_nan(level) ? 0 : clamp(level, 0.0, 1.0) * (map_length - 1);
    int below = min(int(place), map_length - 2);
    float cover = label != 0 ? opacity : 0;
    const float given[] = {colour.x, colour.y, colour.z};
    for (int channel = 0; channel < 3; channel++) {
      float tint = colour.x < 0 ? label_colour(label, channel) : given[channel];
      const float *ends = &map[3 * below + channel];
      float own = is_nan(level) ? 0 : ends[0] + (place - below) * (ends[3] - ends[0]);
      rgb[3 * i + channel] = saturate<u8>(255 * (own + cover * (tint - own)));
    }
  });
}
