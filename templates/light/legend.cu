// What is written on a picture or beside it: letters, bars and a colour bar. A thread takes a
// pixel.
//
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

// Blends a grey into a box of the picture, where a stencil that is stretched over it is not 0.
__global__ void stamp(u8 *rgb, int width, int2 corner, int2 size, const u8 *stencil,
                      int2 stencil_size, float grey, float opacity) {
  for_each_voxel(Size{size.x, size.y, 1}, [=](int x, int y, int, i64) {
    const i64 row = (2 * i64(y) + 1) * stencil_size.y / (2 * i64(size.y));
    if (!stencil[row * stencil_size.x + (2 * i64(x) + 1) * stencil_size.x / (2 * i64(size.x))])
      return;
    u8 *pixel = &rgb[3 * (i64(corner.y + y) * width + corner.x + x)];
    for (int channel = 0; channel < 3; channel++)
      pixel[channel] = saturate<u8>(pixel[channel] + opacity * (255 * grey - pixel[channel]));
  });
}

// `out` is `in` in the corner of a larger sheet of paper.
__global__ void mount(u8 *out, int2 size, const u8 *in, int2 in_size, float3 paper) {
  for_each_voxel(Size{size.x, size.y, 1}, [=](int x, int y, int, i64 i) {
    const float blank[] = {paper.x, paper.y, paper.z};
    for (int channel = 0; channel < 3; channel++)
      out[3 * i + channel] = x < in_size.x && y < in_size.y
                                 ? in[3 * (i64(y) * in_size.x + x) + channel]
                                 : saturate<u8>(255 * blank[channel]);
  });
}

// Fills a box with evenly spaced colours, the first at its bottom.
__global__ void fill_bar(u8 *rgb, int width, int2 corner, int2 size, const float *map, int count) {
  for_each_voxel(Size{size.x, size.y, 1}, [=](int x, int y, int, i64) {
    const float place = (1 - y / (size.y - 1.f)) * (count - 1);
    const int below = min(int(place), count - 2);
    for (int channel = 0; channel < 3; channel++) {
      const float *ends = &map[3 * below + channel];
      rgb[3 * (i64(corner.y + y) * width + corner.x + x) + channel] =
          saturate<u8>(255 * (ends[0] + (place - below) * (ends[3] - ends[0])));
    }
  });
}
