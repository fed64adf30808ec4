// Masks packed 64 voxels to a word along x. Each row starts a new word, and its spare bits are 0.
#pragma once

#include "loops.cuh"

struct BitGrid {
  Size voxels;

  __device__ Size words() const { return {divide_up(voxels.x, 64), voxels.y, voxels.z}; }

  // The bits of a row's word number `w` that stand for voxels.
  __device__ u64 inside(int w) const {
    int count = voxels.x - 64 * w;
    return count >= 64 ? ~0ull : (1ull << count) - 1;
  }
};

// The runs of ones in `open` that hold a seed. Adding a seed carries to the end of its run.
__device__ inline u64 fill_runs(u64 seeds, u64 open) {
  auto upward = [](u64 from, u64 within) { return (((within + from) ^ within) & within) | from; };
  return __brevll(upward(__brevll(upward(seeds & open, open)), __brevll(open)));
}
