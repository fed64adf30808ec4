// The set voxels of a mask, numbered in memory order, so that arrays need an item for those alone.
// A voxel's number is a count of bits, which takes a quarter of a byte a voxel and stays in cache.
#pragma once

#include "items.cuh"

constexpr u32 NO_NODE = 0xffffffff, OUTSIDE = 0xffffffff;

// A voxel, by its index and within its layer.
struct Place {
  u32 index;
  int at[3];
};

struct Nodes {
  const uint2 *words; // 32 voxels' bits, and the number of nodes before them
  const u32 *indices; // of each node's voxel
  u32 count;
  int3 size; // of one layer
  int wraps; // a bit for each periodic axis

  __device__ int length(int axis) const { return axis == 0 ? size.x : axis == 1 ? size.y : size.z; }
  __device__ u32 stride(int axis) const {
    return axis == 0 ? 1 : axis == 1 ? size.x : u32(size.x) * size.y;
  }

  __device__ Place place_of(u32 index) const {
    const u32 row = index / size.x, plane = row / size.y;
    return {index, {int(index - row * size.x), int(row - plane * size.y), int(plane % size.z)}};
  }
  __device__ Place place(u32 node) const { return place_of(indices[node]); }

  // The index of the next voxel, where `side` is -1 or 1, or else OUTSIDE.
  __device__ u32 beside(Place from, int axis, int side) const {
    if (u32(from.at[axis] + side) < u32(length(axis)))
      return from.index + side * stride(axis);
    return wraps >> axis & 1 ? from.index - side * (length(axis) - 1) * stride(axis) : OUTSIDE;
  }

  __device__ u32 node_at(u32 index) const {
    const uint2 word = index == OUTSIDE ? uint2{0, 0} : words[index / 32];
    const u32 bit = 1u << index % 32;
    return word.x & bit ? word.y + __popc(word.x & (bit - 1)) : NO_NODE;
  }
};

// f(axis, side) for the six faces of a voxel, unrolled.
template <class F> __device__ void for_each_face(F f) {
  f(0, -1), f(0, 1), f(1, -1), f(1, 1), f(2, -1), f(2, 1);
}
