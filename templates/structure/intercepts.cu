// For each of a list of steps, counts the pairs of voxels that lie that step apart, and those of
// them that differ. That follows every line of the lattice in the step's direction at once. A row
// of blocks has one step, and a thread compares 64 pairs at a time.
//
// %block 256
// %option one_thread
// %precompile
#include "block.cuh"
#include "range.cuh"
#include "vector.cuh"

struct Counts {
  u64 pairs, crossings;
};

// Where the middles of the pairs lie. It is the same for every step, so that all see the same part
// of the volume, and it keeps both voxels inside.
struct Middles {
  int3 first, last;
};

// The 64 voxels of a row from `x` on, which may lie outside it.
__device__ u64 shifted(const u64 *row, int words, int x) {
  auto word = [&](int w) { return u32(w) < words ? row[w] : 0; };
  return word(x >> 6) >> (x & 63) | word((x >> 6) + 1) << 1 << (63 - (x & 63));
}

// Pairs start in the first `depth` planes. Both of their voxels must be in `region`, if there is
// one.
__global__ void count_crossings(Counts *counts, const u64 *mask, const u64 *region, int3 size,
                                int depth, Middles middles, const int3 *steps) {
  const Size words = BitGrid{{size.x, size.y, size.z}}.words();
  const int3 step = steps[blockIdx.y], half = {step.x / 2, step.y / 2, step.z / 2};
  const int3 first = middles.first - half, last = middles.last - half;
  Counts own = {};
  for_each_voxel({words.x, words.y, depth}, [&](int w, int y, int z, i64 index) {
    if (y < first.y || y > last.y || z < first.z || z > last.z)
      return;
    const i64 row = words.index(0, y + step.y, z + step.z);
    auto ahead = [&](const u64 *bits) { return shifted(bits + row, words.x, 64 * w + step.x); };
    u64 both = bits_between(first.x, last.x, w);
    if (region)
      both &= region[index] & ahead(region);
    own.pairs += __popcll(both), own.crossings += __popcll(both & (mask[index] ^ ahead(mask)));
  });
  own = block_reduce(own, [](Counts a, Counts b) {
    return Counts{a.pairs + b.pairs, a.crossings + b.crossings};
  });
  if (threadIdx.x == 0) {
    atomicAdd(&counts[blockIdx.y].pairs, own.pairs);
    atomicAdd(&counts[blockIdx.y].crossings, own.crossings);
  }
}
