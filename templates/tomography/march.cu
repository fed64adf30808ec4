// Joseph's projection through the texture units, for scans whose views lie too far apart to share a
// copy of a slice as they do in project.cu. A thread marches one pixel's rays, through only the
// slices in which they are inside the volume. The weights have the hardware's 8 bits.
//
// %param AXIS integer 0..2
// %param CUBIC integer 0..1
// %param RAYS integer 1..16 = 1 -- along each side of a pixel
// %block 256
// %option sliced
// %precompile AXIS=0,1,2 CUBIC=1,0 RAYS=1,2
#include "loops.cuh"
#include "rays.cuh"

constexpr int AXIS = %(AXIS)s, RAYS = %(RAYS)s;
constexpr int SIDE = 16; // pixels of a block

// Narrows the slices to those in which start + slope * slice is within a voxel of `count` voxels.
__device__ void clip(float2 &slices, float start, float slope, int count) {
  float a = (-1 - start) / slope, b = (count - start) / slope;
  slices = {fmaxf(slices.x, fminf(a, b)), fminf(slices.y, fmaxf(a, b))};
}

// `shape` is the volume's, in the order slice, u, v.
__device__ float march(cudaTextureObject_t voxels, int3 shape, Ray ray) {
  float du = ray.u / ray.w, dv = ray.v / ray.w, half = middle(shape.x);
  float u = fmaf(-half, du, ray.start_u / ray.w), v = fmaf(-half, dv, ray.start_v / ray.w);
  float2 slices = {0, shape.x - 1.f};
  clip(slices, u, du, shape.y);
  clip(slices, v, dv, shape.z);
  int first = ceilf(fminf(slices.x, shape.x)), last = floorf(fmaxf(slices.y, -1));
  float sum = 0;
#pragma unroll 4
  for (int slice = first; slice <= last; slice++) {
    float a = slice + 0.5f, b = fmaf(slice, du, u + 0.5f), c = fmaf(slice, dv, v + 0.5f);
    sum += AXIS == 0   ? tex3D<float>(voxels, a, b, c)
           : AXIS == 1 ? tex3D<float>(voxels, b, a, c)
                       : tex3D<float>(voxels, b, c, a);
  }
  return sum;
}

// Adds to `out`, whose size is `size`.
__global__ void march_rays(float *out, int3 size, cudaTextureObject_t voxels, int3 shape,
                           const Fan *fans, int count, Metric metric) {
  // The texture units serve four threads at once, so those take 2 x 2 pixels, and a warp 8 x 4.
  int3 block = split_block(divide_up(size.x, SIDE), count);
  int quad = threadIdx.x / 4;
  int column = block.x * SIDE + quad / 32 * 8 + quad % 4 * 2 + threadIdx.x % 2;
  int row = block.z * SIDE + quad / 4 % 8 * 2 + threadIdx.x / 2 % 2;
  const Fan &fan = fans[block.y];
  if (column >= size.x || row >= size.y || fan.view < 0)
    return;
  float sum = 0;
#pragma unroll 1
  for (int i = 0; i < RAYS * RAYS; i++) {
    Ray ray = fan.ray(column - middle(size.x) + ray_offset(i % RAYS, RAYS),
                      row - middle(size.y) + ray_offset(i / RAYS, RAYS));
    if (fan.claims(ray))
      sum += march(voxels, shape, ray) * step_length<%(CUBIC)s>(ray, metric);
  }
  out[Size{size.x, size.y, size.z}.index(column, row, fan.view)] += sum / (RAYS * RAYS);
}
