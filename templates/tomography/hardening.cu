// The sums from which lib/calibration/hardening.lua fits its polynomial. They are over a slab of a
// fixed, small size, so a thread has a whole row of it and adds in a fixed order.
//
// %block 256
// %option one_thread
// %precompile
#include "items.cuh"

constexpr int POWERS = 6, TERMS = POWERS + 1;
constexpr int APART = 4; // voxels between two whose noise is nearly unrelated
enum : u8 { UNSEEN, AIR, MATERIAL, DIM };

// The nearest value of a row that was measured, from `column` toward the middle.
__device__ float measured(const float *row, int width, int column) {
  for (int step = column < width / 2 ? 1 : -1; u32(column) < u32(width); column += step)
    if (isfinite(row[column]))
      return row[column];
  return 0;
}

// The means of each view's first and last column.
__global__ void ends(float *out, const float *projections, int3 size) {
  for_each_item(2 * size.z, [&](i64 i) {
    float sum = 0;
    for (int y = 0; y < size.y; y++)
      sum += measured(projections + (i / 2 * size.y + y) * size.x, size.x, i % 2 * (size.x - 1));
    out[i] = sum / size.y;
  });
}

__global__ void raise_to(float *out, const float *projections, int3 size, float scale, int power) {
  for_each_voxel({size.x, size.y, size.z}, [&](int x, int, int, i64 at) {
    float p = scale * measured(projections + at - x, size.x, x), product = p;
    for (int i = 1; i < power; i++)
      product *= p;
    out[at] = product;
  });
}

// The reconstructions of p, p^2 and so on.
struct Stack {
  const float *powers[POWERS];
  int3 size;
};

// Material is DIM where it is darker than some nearby by the share `dip`. So are small pores, which
// blur keeps above the level.
__global__ void classify(u8 *classes, Stack stack, const float *mixture, int terms, float level,
                         float dip, float radius) {
  const Size size = {stack.size.x, stack.size.y, stack.size.z};
  for_each_voxel(size, [&](int x, int y, int z, i64 at) {
    auto mixed = [&](int i, int j) {
      const i64 index = size.index(clamp(x + i, 0, size.x - 1), clamp(y + j, 0, size.y - 1), z);
      float sum = 0;
      for (int k = 0; k < terms; k++)
        sum += mixture[k] * stack.powers[k][index];
      return sum;
    };
    const float value = mixed(0, 0), dx = x - 0.5f * (size.x - 1), dy = y - 0.5f * (size.y - 1);
    bool is_dim = false;
    for (int k = 0; k < 9 && value > level; k++)
      is_dim |= value < (1 - dip) * mixed((k % 3 - 1) * 3, (k / 3 - 1) * 3);
    classes[at] = dx * dx + dy * dy > radius * radius ? UNSEEN
                  : is_dim                            ? DIM
                  : value > level                     ? MATERIAL
                                                      : AIR;
  });
}

// The class of a place in the slab, if all voxels within `margin` of it in every slice share it.
// DIM ones need only be half as far from material.
__global__ void erode(u8 *deep, const u8 *classes, int3 whole, int margin) {
  const Size size = {whole.x, whole.y, whole.z};
  for_each_voxel({size.x, size.y, 1}, [&](int x, int y, int, i64 at) {
    u8 own = classes[at];
    for (int z = 0; z < size.z; z++)
      for (int j = -margin; j <= margin && own != UNSEEN; j++)
        for (int i = -margin; i <= margin; i++) {
          const u8 other =
              size.contains(x + i, y + j, z) ? classes[size.index(x + i, y + j, z)] : 0;
          const int reach = other == DIM && own == MATERIAL ? margin / 2 : margin;
          own = i * i + j * j <= reach * (reach + 1) && other != own ? UNSEEN : own;
        }
    deep[at] = own;
  });
}

// Sums of the products of the powers' images, and of an image of 1.
struct Moments {
  f64 sums[TERMS][TERMS];

  template <class F> __device__ void add(F value) {
    float terms[TERMS];
    for (int i = 0; i < TERMS; i++)
      terms[i] = i < POWERS ? value(i) : 1;
    for (int i = 0; i < TERMS; i++)
      for (int j = 0; j < TERMS; j++)
        sums[i][j] += f64(terms[i]) * terms[j];
  }
};

// `rough` has second differences, which hold the noise and not the cupping.
struct Region {
  Moments values, rough;
};

// A thread has one row of the air, or of the material. It takes the mean of the slices.
__global__ void moments(Region *rows, Stack stack, const u8 *deep) {
  const Size size = {stack.size.x, stack.size.y, stack.size.z};
  for_each_item(2 * size.y, [&](int at) {
    const int which = at % 2, y = at / 2;
    auto is_in = [&](int x) { return u32(x) < u32(size.x) && deep[y * size.x + x] == AIR + which; };
    auto mean = [&](int power, int x) {
      float sum = 0;
      for (int z = 0; z < size.z; z++)
        sum += stack.powers[power][size.index(x, y, z)];
      return sum / size.z;
    };
    Region own = {};
    for (int x = 0; x < size.x; x++) {
      if (is_in(x))
        own.values.add([&](int i) { return mean(i, x); });
      if (is_in(x) && is_in(x - APART) && is_in(x + APART))
        own.rough.add(
            [&](int i) { return mean(i, x - APART) - 2 * mean(i, x) + mean(i, x + APART); });
    }
    rows[at] = own;
  });
}
