// Sums over each labelled region. A table has a row for each label that is present, in their order.
//
// A warp climbs through a stack of tiles of 32 x 30 voxels. For each label in a tile, every lane
// makes a word with a bit for each voxel of its column along y that has it, and sums come from
// counting bits. The lanes keep their sums while the label stays the same, and only then combine
// them and add them to the table. So a region costs a few atomics for each tile that it meets,
// however it is shaped. All sums are integers, which makes them independent of that order.
#pragma once

#include "block.cuh"
#include "loops.cuh"
#include "pinned.cuh"

// A bit for each label that is present, and for each word the count of those in earlier words.
struct Rows {
  const u32 *present, *before;

  __device__ u32 of(u32 label) const {
    return before[label / 32] + __popc(present[label / 32] & ((1u << label % 32) - 1));
  }
};

// A warp's stack, as in lib/regions.lua.
constexpr int STACK_X = 32, STACK_Y = 30, STACK_Z = 8;
constexpr u32 OWN_ROWS = 0x7ffffffe; // of a column's bits; the other two are its neighbours' rows

// 32 voxels along y, from this one on. Any of them may lie outside the volume.
struct Column {
  Size size;
  int x, y, z;

  __device__ u32 inside() const {
    u32 rows = ~0u << max(-y, 0) & ~0u >> max(y + 32 - size.y, 0);
    return size.contains(x, 0, z) ? rows : 0;
  }

  // f(k, value) for each k, where the value is 0 unless bit k is wanted. No load waits for another.
  template <class T, class F> __device__ void read(const T *volume, u32 wanted, F f) const {
    const T *source = volume + size.index(x, y, z);
    T values[32];
#pragma unroll
    for (int k = 0; k < 32; k++, source += size.x) {
      source = pinned(source);
      values[k] = wanted >> k & 1 ? __ldg(source) : T(0);
    }
#pragma unroll
    for (int k = 0; k < 32; k++)
      f(k, values[k]);
  }

  // The bits of the voxels inside the volume whose label is `label`.
  __device__ u32 matches(const u32 *labels, u32 label) const {
    u32 bits = 0, wanted = inside();
    read(labels, wanted, [&](int k, u32 found) { bits |= found == label ? 1u << k : 0; });
    return bits & wanted;
  }

  // The matches of the column `dx` beside each lane's, given those of its own.
  __device__ u32 beside(const u32 *labels, u32 label, u32 own, int dx) const {
#if VK_ONE_THREAD
    return Column{size, x + dx, y, z}.matches(labels, label);
#else
    // The lanes read the column beyond the tile together, a row each.
    const int lane = threadIdx.x, edge = x - lane + (dx < 0 ? -1 : WARP), row = y + lane;
    u32 found = size.contains(edge, row, z) ? __ldg(&labels[size.index(edge, row, z)]) : 0;
    u32 beyond = warp_vote(found == label), within = warp_read(own, (lane + dx) & (WARP - 1));
    return u32(lane + dx) < WARP ? within : beyond;
#endif
  }
};

// A Tally has start(row), its `sums`, which have merge(other), and commit(sums). All lanes call
// add(label, column, matches), of which only OWN_ROWS count.
template <class Tally> struct RegionSums {
  Tally tally;
  Rows rows;
  u32 held;

  __device__ void hold(u32 label) {
    if (held) {
      auto sums = warp_reduce(tally.sums, [](auto a, auto b) { return a.merge(b), a; });
      if (threadIdx.x == 0)
        tally.commit(sums);
    }
    if ((held = label))
      tally.start(rows.of(label));
  }

  __device__ void add_tile(const u32 *labels, Column column) {
    u32 to_do = column.inside() & OWN_ROWS & ~column.matches(labels, 0);
    while (u32 lanes = warp_vote(to_do)) {
      u32 own =
          to_do ? labels[column.size.index(column.x, column.y + __ffs(to_do) - 1, column.z)] : 0;
      if (!held || !warp_vote(own == held))
        hold(warp_read(own, __ffs(lanes) - 1));
      u32 matches = column.matches(labels, held);
      tally.add(held, column, matches);
      to_do &= ~matches;
    }
  }
};

// `slab` has the z of the labels in their volume, and how many planes count: one more may follow,
// for their neighbours. Launch a block of one warp for each stack: stacks differ widely in their
// work.
template <class Tally>
__device__ void sum_regions(const u32 *labels, int3 extent, int2 slab, Rows rows, Tally tally) {
  const Size size = {extent.x, extent.y, extent.z};
  const u32 across = divide_up(size.x, STACK_X), down = divide_up(size.y, STACK_Y);
  const int x0 = blockIdx.x % across * STACK_X, y0 = blockIdx.x / across % down * STACK_Y;
  const int z0 = blockIdx.x / across / down * STACK_Z;
  RegionSums<Tally> sums = {tally, rows, 0};
  for (int z = z0; z < min(z0 + STACK_Z, slab.y); z++)
    for (int x = 0; x < STACK_X; x += WARP)
      sums.add_tile(labels, {size, x0 + x + int(threadIdx.x), y0 - 1, z});
  sums.hold(0);
}

// merge(row, other row) for `count` rows of another rank's table, which start at row `first`.
template <class Row, class Merge>
__device__ void merge_rows(Row *table, const Row *other, i64 first, i64 count, Merge merge) {
  for_each_index(count, [&](i64 i) { merge(table[first + i], other[i]); });
}
