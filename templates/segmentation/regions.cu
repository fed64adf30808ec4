// Finds which labels are present, and keeps or drops whole regions. See regions.cuh.
//
// %block 256
// %block 32
// %option one_thread
// %precompile
#include "regions.cuh"

// Labels beyond the bits that `present` has only raise `highest`.
__global__ void mark_present(u32 *present, i64 words, u32 *highest, const u32 *labels, i64 count) {
  u32 last = 0;
  for_each_value(
      count,
      [&](u32 label) {
        if (label == 0 || label == last)
          return;
        last = label;
        if (label / 32 >= words) {
          if (label > __ldcg(highest))
            atomicMax(highest, label);
        } else if (!(present[label / 32] >> label % 32 & 1)) {
          atomicOr(&present[label / 32], 1u << label % 32);
        }
      },
      labels);
}

__global__ void merge_present(u32 *present, const u32 *other, i64 first, i64 words) {
  merge_rows(present, other, first, words, [](u32 &a, u32 b) { a |= b; });
}

__global__ void clear_absent(u32 *labels, i64 count, const u32 *present) {
  transform(
      count, labels, [&](u32 label) { return present[label / 32] >> label % 32 & 1 ? label : 0; },
      labels);
}

__global__ void count_present(u32 *counts, const u32 *present, i64 words) {
  transform(
      words, counts, [](u32 bits) { return u32(__popc(bits)); }, present);
}

struct Count {
  u64 voxels;

  __device__ void merge(Count other) { voxels += other.voxels; }
};

struct CountTally {
  u64 *table, *row;
  Count sums;

  __device__ void start(u32 number) { row = table + number, sums = {}; }
  __device__ void add(u32, Column, u32 matches) { sums.voxels += __popc(matches & OWN_ROWS); }
  __device__ void commit(Count count) const { atomicAdd(row, count.voxels); }
};

__global__ void __launch_bounds__(STACK_X)
    sum_counts(u64 *counts, const u32 *__restrict__ labels, int3 size, int2 slab,
               const u32 *present, const u32 *before) {
  sum_regions(labels, size, slab, {present, before}, CountTally{counts});
}

__global__ void merge_counts(u64 *counts, const u64 *other, i64 first, i64 count) {
  merge_rows(counts, other, first, count, [](u64 &a, u64 b) { a += b; });
}

// Sets the row of each region in the two planes `at` across `axis` to 1.
__global__ void mark_faces(u64 *touches, const u32 *labels, int3 extent, const u32 *present,
                           const u32 *before, int axis, int2 at) {
  const Size size = {extent.x, extent.y, extent.z};
  const Size faces = {axis == 0 ? 2 : size.x, axis == 1 ? 2 : size.y, axis == 2 ? 2 : size.z};
  auto along = [&](int own_axis, int i) { return own_axis != axis ? i : i ? at.y : at.x; };
  for_each_voxel(faces, [&](int x, int y, int z, i64) {
    if (u32 label = labels[size.index(along(0, x), along(1, y), along(2, z))])
      touches[Rows{present, before}.of(label)] = 1;
  });
}

// Sets the row of each region that has a voxel outside `mask` to 1.
__global__ void mark_outside(u64 *touches, const u32 *labels, i64 count, const u32 *present,
                             const u32 *before, const u8 *mask) {
  auto mark = [&](u32 label, u8 is_inside) {
    if (label && !is_inside)
      touches[Rows{present, before}.of(label)] = 1;
  };
  for_each_value(count, mark, labels, mask);
}

// Keeps the regions whose row of `table` is from `least` to `most`, as labels or else as a mask, in
// which the background becomes `background`.
__global__ void keep(u32 *kept, u8 *mask, const u32 *labels, i64 count, const u32 *present,
                     const u32 *before, const u64 *table, u64 least, u64 most, u8 background) {
  auto is_kept = [&](u32 label) {
    u64 value = table[Rows{present, before}.of(label)];
    return value >= least && value <= most;
  };
  if (kept)
    transform(
        count, kept, [&](u32 label) { return label && is_kept(label) ? label : 0; }, labels);
  else
    transform(
        count, mask, [&](u32 label) { return label ? u8(is_kept(label)) : background; }, labels);
}
