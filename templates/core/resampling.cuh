// Where the voxels of a resampled volume lie in its source. Positions are f64, so every device
// picks the same voxels. The volume reaches half a voxel beyond its outermost centres, as in ITK.
#pragma once

#include "sampling.cuh"

// The type in which voxels of T are blended.
template <class T>
using RealFor = Choose<(sizeof(T) < 4 || (is_float<T> && sizeof(T) == 4)), f32, f64>;

// From the result's voxel coordinates to the source's: a row for each of the source's axes.
struct Mapping {
  f64 rows[3][4];

  __device__ f64 along(int axis, int x, int y, int z) const {
    return fma(rows[axis][0], f64(x),
               fma(rows[axis][1], f64(y), fma(rows[axis][2], f64(z), rows[axis][3])));
  }
};

// Voxels of the result or of the source. A streamed volume is sampled a box at a time, in the
// coordinates of the whole, so that the values are the same.
struct Box {
  int3 from, size;

  __device__ Size extent() const { return {size.x, size.y, size.z}; }
};

struct Work {
  Mapping map;
  Box made, stored; // of the result: what is computed, and what `out` has
  Box held;         // of the source: what `in` has
  int3 whole;       // the source's size
};

__device__ inline bool within(f64 position, int length) {
  return (position >= -0.5 - SLACK) & (position <= length - 0.5 + SLACK);
}
