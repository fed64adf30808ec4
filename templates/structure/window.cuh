// The 3 x 3 x 3 neighbourhoods of a packed mask. Neighbour (dx, dy, dz) is bit 13 + dx + 3 dy + 9
// dz.
#pragma once

#include "bits.cuh"
#include "vector.cuh"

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
    if (const u32 low = index, row = low / size.x; low == index) // far quicker, where it fits
      return {int(low - row * size.x), int(row % size.y), int(row / size.y)};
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

__device__ inline Vec<int> neighbour(Vec<int> at, int k) {
  return {at.x + k % 3 - 1, at.y + k / 3 % 3 - 1, at.z + k / 9 - 1};
}

// The neighbours of a voxel that are set. Nothing is set outside the volume.
__device__ inline u32 neighbours_of(const void *mask, Size size, Vec<int> at) {
  const int w = at.x / 32, bit = at.x % 32;
  const bool left = bit == 0 && w > 0, right = bit == 31 && w + 1 < size.x;
  const u32 *own = (const u32 *)mask + size.index(w, at.y, at.z);
  u32 found = 0;
#pragma unroll
  for (int k = 0; k < 9; k++) {
    const int dy = k % 3 - 1, dz = k / 3 - 1;
    const bool inside = size.contains(0, at.y + dy, at.z + dz);
    const u32 *word = own + size.index(0, dy, dz), middle = inside ? *word : 0;
    const u32 beyond = inside && (left || right) ? word[left ? -1 : 1] : 0;
    const u32 three = bit == 0 ? middle << 1 | beyond >> 31 : middle >> (bit - 1) | beyond << 2;
    found |= (three & 7) << 3 * k;
  }
  return found & ~(1u << CENTRE);
}
