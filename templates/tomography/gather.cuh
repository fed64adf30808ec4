// What projection and backprojection have in common. Each thread owns a line of DEPTH sums: voxels
// along z, or pixels down a detector column. At each step the line falls on an image (a view, or a
// slice), and every sum takes one bilinear sample.
//
// The block copies the window that its lines fall on into shared memory, which serves more samples
// than the texture units do, and with exact weights. A window that is too large to pay is sampled
// where it lies. Where lines run straight down the image (UPRIGHT), their columns and those
// columns' weights are found once for all their sums.
#pragma once

#include "slopes.cuh"
#if !VK_ONE_THREAD
#include "straight.cuh"
#endif

// `scan` has:
//   steps, and count: how many of a line's sums are wanted
//   image(step), and footprint(step): of all the block's lines, at their full depth
//   stage(step): what the block's lines have in common there
//   has_line(own), and line(own, stage)
template <int DEPTH, bool UPRIGHT, bool WEIGHTED, class Scan>
__device__ void gather(const Scan &scan, Sums<DEPTH, UPRIGHT, WEIGHTED> (&sums)[OWN_LINES]) {
  if constexpr (UPRIGHT && !VK_ONE_THREAD)
    gather_straight(scan, sums[0]);
  else
    gather_slopes(scan, sums);
}
