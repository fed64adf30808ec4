// A histogram of the standard deviations of small boxes, each about its own best plane. A thread
// takes a box. A bin is the top half of a float's bits, so bins are under 1% wide at any scale.
//
// %param T dtype
// %block 256
// %precompile T=f32,u8,u16
#include "loops.cuh"

using T = %(T)s;
constexpr float CONSTANT = 0.6; // the share of repeats in rounded noise of 0.4 grey values

// Sums about the box's first voxel and its middle, so that few digits cancel.
struct Moments {
  f64 sum = 0, squares = 0, tilt[3] = {};
  int repeats = 0; // voxels that equal the one before
  bool is_inside = true;
};

__device__ Moments moments_of(const T *in, const u8 *mask, Size size, i64 first, Size box) {
  Moments m;
  f64 last = NAN;
  for (int z = 0; z < box.z; z++)
    for (int y = 0; y < box.y; y++)
      for (int x = 0; x < box.x; x++) {
        const i64 at = first + size.index(x, y, z);
        const f64 value = f64(in[at]) - f64(in[first]);
        m.sum += value, m.squares += value * value;
        m.tilt[0] += value * (2 * x + 1 - box.x);
        m.tilt[1] += value * (2 * y + 1 - box.y);
        m.tilt[2] += value * (2 * z + 1 - box.z);
        m.repeats += value == last, last = value;
        m.is_inside &= !mask || mask[at];
      }
  return m;
}

__device__ f64 variance_of(const Moments &m, Size box) {
  const int sides[] = {box.x, box.y, box.z};
  f64 count = box.count(), left = m.squares - m.sum * m.sum / count, freedom = count - 1;
  for (int axis = 0; axis < 3; axis++)
    if (sides[axis] > 1) {
      left -= 3 * m.tilt[axis] * m.tilt[axis] / (count * (sides[axis] * sides[axis] - 1));
      freedom--;
    }
  return left / freedom;
}

// A box that is mostly constant is padding, saturated or free of noise, and goes to bin 0.
__global__ void count_boxes(u32 *bins, const T *in, const u8 *mask, Size size, Size box) {
  const Size boxes = {size.x / box.x, size.y / box.y, size.z / box.z};
  const i64 i = vk::block() * THREADS + vk::thread(), row = i / boxes.x;
  if (i >= boxes.count())
    return;
  const i64 first = size.index(i % boxes.x * box.x, row % boxes.y * box.y, row / boxes.y * box.z);
  const Moments m = moments_of(in, mask, size, first, box);
  const f64 variance = variance_of(m, box);
  const float deviation = m.repeats > CONSTANT * box.count() || variance <= 0 ? 0 : sqrt(variance);
  if (m.is_inside && isfinite(variance) && isfinite(deviation))
    atomicAdd(&bins[bit_cast<u32>(deviation) >> 16], 1u);
}
