// Eight times the Euler number of a packed mask, as a sum over the corners of its voxels. The eight
// voxels around a corner say which of the cells that meet there are present. A thread takes 64
// corners at once, and counts bits.
//
// %block 256
// %option one_thread
// %precompile
#include "block.cuh"
#include "range.cuh"

// The corners that count, on each axis. Corner i lies between the voxels i - 1 and i.
struct Corners {
  int3 first, last;
};

// Voxel dx + 2 dy + 4 dz of each corner.
using Cubes = u64[8];

// The blocks of 1, 2, 4 and 8 voxels that `join` finds present, with alternating signs. Each is
// weighted by the share of it that belongs to one corner, in eighths.
template <class Join> __device__ int alternating_sum(const Cubes &voxels, u64 counted, Join join) {
  int sum = 0;
#pragma unroll
  for (int axes = 0; axes < 8; axes++)
#pragma unroll
    for (int base = 0; base < 8; base++) {
      if (base & axes)
        continue;
      u64 present = voxels[base];
#pragma unroll
      for (int k = 1; k < 8; k++)
        present = join(present, voxels[base | (k & axes)]);
      sum += (axes & 1 ? -2 : 1) * (axes & 2 ? -2 : 1) * (axes & 4 ? -2 : 1) *
             __popcll(present & counted);
    }
  return sum;
}

// The corners at which two opposite voxels, and no others, are set.
__device__ u64 lone_diagonals(const Cubes &voxels) {
  u64 once = 0, twice = 0, whole = 0;
#pragma unroll
  for (int k = 0; k < 4; k++) {
    const u64 either = voxels[k] | voxels[7 - k];
    twice |= once & either, once |= either, whole |= voxels[k] & voxels[7 - k];
  }
  return whole & ~twice;
}

__device__ int eighths(const Cubes &voxels, u64 counted, int connectivity) {
  if (connectivity == 1)
    return alternating_sum(voxels, counted, [](u64 a, u64 b) { return a & b; });
  const int parted = connectivity == 2 ? __popcll(lone_diagonals(voxels) & counted) : 0;
  return 8 * parted - alternating_sum(voxels, counted, [](u64 a, u64 b) { return a | b; });
}

__global__ void sum_corners(u64 *sum, const u64 *mask, int3 size, Corners corners,
                            int connectivity) {
  const Size words = BitGrid{{size.x, size.y, size.z}}.words();
  const int3 first = corners.first, last = corners.last;
  i64 own = 0;
  for_each_voxel({last.x / 64 + 1, last.y - first.y + 1, last.z - first.z + 1}, [&](int w, int j,
                                                                                    int k, i64) {
    Cubes voxels;
#pragma unroll
    for (int row = 0; row < 4; row++) {
      const int y = first.y + j - 1 + row % 2, z = first.z + k - 1 + row / 2;
      auto word = [&](int x) { return words.contains(x, y, z) ? mask[words.index(x, y, z)] : 0; };
      voxels[2 * row + 1] = word(w);
      voxels[2 * row] = voxels[2 * row + 1] << 1 | word(w - 1) >> 63;
    }
    own += eighths(voxels, bits_between(first.x, last.x, w), connectivity);
  });
  own = block_reduce(own, [](i64 a, i64 b) { return a + b; });
  if (threadIdx.x == 0)
    atomicAdd(sum, u64(own));
}
