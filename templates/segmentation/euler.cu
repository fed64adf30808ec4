// The Euler number of each region, in one pass over the labels (see regions.cuh). Each voxel adds
// what depends only on itself and on its neighbours in its own plane and the next, so slabs add up.
//
// %block 256
// %block 32
// %option one_thread
// %precompile
#include "regions.cuh"

// A column's matches and its neighbours', shifted to line up.
struct Near {
  u32 columns[2][3];

  __device__ u32 operator()(int dx, int dy, int dz) const {
    const u32 column = columns[dz][dx + 1];
    return dy < 0 ? column << 1 : column >> dy;
  }

  // Joins f(dx, dy, dz) over the block between a voxel and its neighbour (x, y, z).
  template <class F> __device__ static u32 any_in_block(int x, int y, int z, F f) {
    u32 found = 0;
#pragma unroll
    for (int k = 0; k < 8; k++)
      found |= f(k & 1 ? x : 0, k & 2 ? y : 0, k & 4 ? z : 0);
    return found;
  }

  // At connectivity 1: the voxels, pairs, squares and cubes that start here, by alternating signs.
  __device__ int by_faces(u32 own) const {
    int sum = 0;
#pragma unroll
    for (int k = 0; k < 8; k++) {
      const int x = k % 2, y = k / 2 % 2, z = k / 4;
      u32 gap = any_in_block(x, y, z, [&](int dx, int dy, int dz) { return ~(*this)(dx, dy, dz); });
      sum += ((x + y + z) % 2 ? -1 : 1) * __popc(own & ~gap);
    }
    return sum;
  }

  // At connectivity 3: the corners, edges, faces and inside of a cube that no later voxel has too.
  __device__ int by_corners(u32 own) const {
    int sum = 0;
#pragma unroll
    for (int k = 0; k < 27; k++) {
      const int x = k % 3 - 1, y = k / 3 % 3 - 1, z = k / 9 - 1;
      u32 shared = any_in_block(x, y, z, [&](int dx, int dy, int dz) {
        return dx + 3 * dy + 9 * dz > 0 ? (*this)(dx, dy, dz) : 0;
      });
      sum += ((x + y + z) % 2 ? 1 : -1) * __popc(own & ~shared);
    }
    return sum;
  }

  // The voxels of the next plane that are joined by a corner alone, which connectivity 2 parts.
  __device__ int lone_diagonals(u32 own) const {
    int sum = 0;
#pragma unroll
    for (int k = 0; k < 4; k++) {
      const int x = k % 2 ? 1 : -1, y = k / 2 ? 1 : -1;
      u32 between = any_in_block(x, y, 1, [&](int dx, int dy, int dz) {
        return (dx * dx + dy * dy + dz) % 3 ? (*this)(dx, dy, dz) : 0;
      });
      sum += __popc(own & (*this)(x, y, 1) & ~between);
    }
    return sum;
  }
};

struct Euler {
  u64 number; // modulo 2^64

  __device__ void merge(const Euler &other) { number += other.number; }
};

struct EulerTally {
  Euler *table;
  const u32 *labels;
  int connectivity;
  u32 row;
  Euler sums;

  __device__ void start(u32 number) { row = number, sums = {}; }

  __device__ void add(u32 label, Column column, u32 matches) {
    Near near;
#pragma unroll
    for (int dz = 0; dz <= 1; dz++, column.z++) {
      const u32 middle = near.columns[dz][1] = dz ? column.matches(labels, label) : matches;
      near.columns[dz][0] = column.beside(labels, label, middle, -1);
      near.columns[dz][2] = column.beside(labels, label, middle, 1);
    }
    const u32 own = matches & OWN_ROWS;
    sums.number += connectivity == 1 ? near.by_faces(own) : near.by_corners(own);
    sums.number += connectivity == 2 ? near.lone_diagonals(own) : 0;
  }

  __device__ void commit(const Euler &sum) const {
    atomicAdd(&table[row].number, sum.number);
  }
};

__global__ void sum_euler(Euler *table, const u32 *__restrict__ labels, int3 size, int2 slab,
                          const u32 *present, const u32 *before, int connectivity) {
  sum_regions(labels, size, slab, {present, before}, EulerTally{table, labels, connectivity});
}

__global__ void merge_euler(Euler *table, const Euler *other, i64 first, i64 count) {
  merge_rows(table, other, first, count, [](Euler &a, const Euler &b) { a.merge(b); });
}
