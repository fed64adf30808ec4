// Sums over each labelled region. A table has a row for each label that is present, in their order.
//
// A warp takes tiles of 32 x 32 voxels, and goes through each tile once for every label in it. Its
// lanes keep their sums while the label stays the same, and only then combine them and add them to
// the table. So a region costs a few atomics for each tile that it meets, however it is shaped. All
// sums are integers, which makes them independent of that order.
#pragma once

#include "block.cuh"
#include "loops.cuh"

// A bit for each label that is present, and for each word the count of those in earlier words.
struct Rows {
  const u32 *present, *before;

  __device__ u32 of(u32 label) const {
    return before[label / 32] + __popc(present[label / 32] & ((1u << label % 32) - 1));
  }
};

constexpr int REGION_TILE = 32, REGION_DEPTH = 4; // as in lua/voxkiln/segmentation/regions.lua

// A Tally has start(row), add(label, x, y, z, index), its `sums`, and commit(sums). Sums have
// merge(other).
template <class Tally> struct RegionSums {
  Tally tally;
  Rows rows;
  u32 held;

  __device__ void hold(u32 label) {
    if (label == held)
      return;
    if (held) {
      auto sums = warp_reduce(tally.sums, [](auto a, auto b) { return a.merge(b), a; });
      if (threadIdx.x % WARP == 0)
        tally.commit(sums);
    }
    if ((held = label))
      tally.start(rows.of(label));
  }

  // Each lane has a column of the tile, and a bit for each of its voxels that is still to do.
  __device__ void add_tile(const u32 *labels, Size size, int x, int y0, int z) {
    const i64 first = size.index(x, y0, z);
    u32 to_do = 0;
#pragma unroll
    for (int k = 0; k < REGION_TILE; k++)
      to_do |= u32(x < size.x && y0 + k < size.y && labels[first + i64(k) * size.x]) << k;
    while (u32 lanes = warp_vote(to_do)) {
      u32 own = to_do ? labels[first + i64(__ffs(to_do) - 1) * size.x] : 0;
      if (!held || !warp_vote(own == held))
        hold(warp_read(own, __ffs(lanes) - 1));
      // The lanes go through the rows together, so that their loads are coalesced.
      u32 rows_left = warp_read(warp_reduce(to_do, [](u32 a, u32 b) { return a | b; }), 0);
      for (; rows_left; rows_left &= rows_left - 1) {
        int k = __ffs(rows_left) - 1;
        i64 i = first + i64(k) * size.x;
        if (to_do >> k & 1 && labels[i] == held)
          tally.add(held, x, y0 + k, z, i), to_do ^= 1u << k;
      }
    }
  }
};

// Launch a warp for each stack of REGION_DEPTH tiles.
template <class Tally>
__device__ void sum_regions(const u32 *labels, Size size, Rows rows, Tally tally) {
  const i64 across = divide_up(size.x, REGION_TILE), down = divide_up(size.y, REGION_TILE);
  RegionSums<Tally> sums = {tally, rows, 0};
  for (int warp = threadIdx.x / WARP; warp < THREADS / 32; warp += blockDim.x / WARP) {
    i64 stack = i64(blockIdx.x) * (THREADS / 32) + warp;
    int x0 = stack % across * REGION_TILE, y0 = stack / across % down * REGION_TILE;
    int z0 = stack / across / down * REGION_DEPTH;
    for (int z = z0; z < min(z0 + REGION_DEPTH, size.z); z++) {
#if VK_ONE_THREAD
      for (int y = y0; y < min(y0 + REGION_TILE, size.y); y++)
        for (int x = x0; x < min(x0 + REGION_TILE, size.x); x++)
          if (u32 label = labels[size.index(x, y, z)])
            sums.hold(label), sums.tally.add(label, x, y, z, size.index(x, y, z));
#else
      sums.add_tile(labels, size, x0 + threadIdx.x % WARP, y0, z);
#endif
    }
  }
  sums.hold(0);
}
