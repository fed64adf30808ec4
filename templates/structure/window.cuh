// The 3 x 3 x 3 neighbourhoods of a packed mask. Neighbour (dx, dy, dz) is bit 13 + dx + 3 dy + 9
// dz.
#pragma once

#include "bits.cuh"

constexpr int CENTRE = 13;

// The mask of bits.cuh in words of 32 voxels, which gives the threads shorter loops.
struct Words {
  Size size; // in words
  int width; // in voxels

  __device__ Words(int3 voxels)
      : size{2 * divide_up(voxels.x, 64), voxels.y, voxels.z}, width(voxels.x) {}

  __device__ i64 first_voxel(i64 index) const {
    return index / size.x * width + index % size.x * 32;
  }

  __device__ int3 place(i64 index) const {
    const i64 row = index / size.x;
    return {int(index - row * size.x), int(row % size.y), int(row / size.y)};
  }

  // f(index) for each word. Launch a thread for each.
  template <class F> __device__ void for_each(F f) const {
    block_stride(THREADS, [&](int thread) {
      if (const i64 index = i64(blockIdx.x) * THREADS + thread; index < size.count())
        f(index);
    });
  }
};

// f(bit) for each bit that is set, from the lowest.
template <class F> __device__ void for_each_bit(u32 bits, F f) {
  for (; bits; bits &= bits - 1)
    f(__ffs(bits) - 1);
}

// The nine rows around a word, each with a voxel more at both ends. Nothing is set outside.
struct Window {
  u64 rows[9];

  // It serves only the voxels in `wanted`.
  __device__ Window(const u32 *mask, Size size, int3 at, u32 wanted) {
    const bool left = wanted & 1 && at.x > 0, right = wanted >> 31 && at.x + 1 < size.x;
    const u32 *own = mask + size.index(at.x, at.y, at.z);
#pragma unroll
    for (int k = 0; k < 9; k++) {
      const int dy = k % 3 - 1, dz = k / 3 - 1;
      const bool inside = size.contains(0, at.y + dy, at.z + dz);
      const u32 *word = own + size.index(0, dy, dz);
      const u32 before = inside && left ? word[-1] : 0, after = inside && right ? word[1] : 0;
      rows[k] = before >> 31 | u64(inside ? *word : 0) << 1 | u64(after) << 33;
    }
  }

  // The neighbours of a voxel, without itself.
  __device__ u32 around(int bit) const {
    u32 found = 0;
#pragma unroll
    for (int k = 0; k < 9; k++)
      found |= (u32(rows[k] >> bit) & 7) << 3 * k;
    return found & ~(1u << CENTRE);
  }
};
