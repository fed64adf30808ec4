// A skeleton as a list of its voxels, in memory order. A voxel with more than two neighbours
// belongs to a junction, and any other to a branch.
#pragma once

#include "items.cuh"
#include "vector.cuh"
#include "window.cuh"

constexpr u32 NONE = ~0u;

// The sizes of these are in lib/graph.lua.
struct Voxel {
  Vec<int> at;
  u32 around;   // its neighbours, as in window.cuh
  u32 links[2]; // on a branch: their places in the list, or NONE

  __device__ bool is_junction() const { return __popc(around) > 2; }
};

// Thicknesses at some voxels. All zero is none yet.
struct Thickness {
  u64 sum;                  // in 2^-32 of the greatest
  u32 inverted_least, most; // the bits of floats that are not negative
};

struct Branch {
  u64 steps, length; // before and after smoothing, in units of 1 / FIXED
  u32 voxels, any_voxel;
  // An end is 1 + 2 * its voxel + the link that leads away. A ring has none.
  u32 inverted_first, last;
  Thickness thickness;
};

struct Junction {
  u64 sums[3]; // of its voxels' indices
  u32 voxels, branches;
  Thickness thickness;

  __device__ Vec<f64> centre() const {
    return {f64(sums[0]) / voxels, f64(sums[1]) / voxels, f64(sums[2]) / voxels};
  }
};

constexpr f64 FIXED = 1 << 28;

struct Graph {
  Voxel *voxels;
  u32 *rows; // of each voxel's branch or junction
  Branch *branches;
  Junction *junctions;
  i64 count; // of the voxels

  // The junction's voxel that lies beyond an end of a branch, or NONE.
  __device__ u32 beyond(u32 end) const {
    return end && end != NONE ? voxels[(end - 1) / 2].links[(end - 1) % 2] : NONE;
  }

  // Where branches meet at a junction's voxel: at the junction's centre, unless it is so large that
  // it is a surface.
  __device__ Vec<f64> meeting(u32 voxel) const {
    const Vec<f64> own = voxels[voxel].at.as<f64>(), centre = junctions[rows[voxel]].centre();
    return dot(centre - own, centre - own) <= 4 ? centre : own;
  }
};
