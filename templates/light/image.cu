// From render.cu's floats to a picture, and finding the pixels that need more rays.
//
// %block 256
// %option one_thread
// %precompile
#include "block.cuh"
#include "colour.cuh"
#include "loops.cuh"

constexpr float CONTRAST = 0.1f; // of the full scale, as the eye sees it

// Lists, in no fixed order, the pixels that differ much from one beside them. A block takes 16 x
// 16, and lists its own together, so that the rays of a warp stay close.
__global__ void find_edges(u32 *list, u32 *listed, const float *__restrict__ image, int width,
                           int height) {
  __shared__ u32 found[THREADS], count, first;
  if (threadIdx.x == 0)
    count = 0;
  __syncthreads();
  const int across = divide_up(width, 16);
  block_stride(THREADS, [&](int thread) {
    int x = blockIdx.x % across * 16 + thread % 16, y = blockIdx.x / across * 16 + thread / 16;
    auto seen = [&](int i, int j, int channel) {
      return sqrtf(image[3 * (clamp(j, 0, height - 1) * width + clamp(i, 0, width - 1)) + channel]);
    };
    bool is_edge = false;
    for (int c = 0; c < 3; c++) // a steady slope is no edge
      is_edge |= fabsf(seen(x - 1, y, c) + seen(x + 1, y, c) - 2 * seen(x, y, c)) > CONTRAST ||
                 fabsf(seen(x, y - 1, c) + seen(x, y + 1, c) - 2 * seen(x, y, c)) > CONTRAST;
    if (is_edge && x < width && y < height)
      found[shared_add(&count, 1u)] = y * width + x;
  });
  __syncthreads();
  if (threadIdx.x == 0)
    first = atomicAdd(listed, count);
  __syncthreads();
  block_stride(count, [&](int i) { list[first + i] = found[i]; });
}

__global__ void encode(u8 *rgb, const float *image, i64 count) {
  transform(
      count, rgb, [](float light) { return saturate<u8>(255 * to_srgb(light)); }, image);
}

// NaN, where a ray met nothing, is as `black`.
__global__ void to_grey(u8 *rgb, const float *image, i64 count, float black, float white) {
  transform(
      count, rgb,
      [=](float value) { return saturate<u8>(255 * ((value - black) / (white - black))); }, image);
}
