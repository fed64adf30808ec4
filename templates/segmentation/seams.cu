// Joins the components of slabs into those of their volume: see streamed/seams.lua.
// Pieces and sections count from 0, so each is its label less one. A thread takes one of them.
//
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"
#include "union_find.cuh"

// The piece of each section of the plane that starts at voxel `first` of the slab.
__global__ void list_sections(u32 *pieces, const u32 *sections, const u32 *labels, i64 first,
                              i64 area) {
  for_each_index(area, [&](i64 i) {
    if (sections[i])
      pieces[sections[i] - 1] = labels[first + i] - 1;
  });
}

__global__ void separate(u32 *parents, i64 count) {
  for_each_index(count, [&](i64 piece) { parents[piece] = piece; });
}

// The next slab's pieces follow this one's own, so none of them becomes the root of one of these.
__global__ void unite_sections(u32 *parents, const u32 *own, const u32 *next, u32 own_count,
                               i64 sections) {
  for_each_index(sections, [&](i64 i) { unite(parents, own[i], own_count + next[i]); });
}

// The root of each of `pieces`, or without them of every piece.
__global__ void list_roots(u32 *roots, u32 *parents, const u32 *pieces, i64 count) {
  for_each_index(count, [&](i64 i) { roots[i] = find_root(parents, pieces ? pieces[i] : i); });
}

__global__ void move_to_roots(u64 *weights, u32 *parents, i64 count) {
  for_each_index(count, [&](i64 piece) {
    u32 root = find_root(parents, piece);
    if (root != piece && weights[piece])
      atomicAdd(&weights[root], weights[piece]), weights[piece] = 0;
  });
}

__global__ void mark_roots(u64 *is_root, const u32 *roots, i64 count) {
  for_each_index(count, [&](i64 piece) { is_root[piece] = roots[piece] == piece; });
}

__global__ void add(u64 *values, u64 amount, i64 count) {
  for_each_index(count, [&](i64 i) { values[i] += amount; });
}

// Without `values` it writes 0. Values that go to one place must be equal.
__global__ void scatter(u64 *table, const u32 *places, const u64 *values, i64 count) {
  for_each_index(count, [&](i64 i) { table[places[i]] = values ? values[i] : 0; });
}

__global__ void gather(u64 *values, const u32 *places, const u64 *table, i64 count) {
  for_each_index(count, [&](i64 i) { values[i] = table[places[i]]; });
}

__global__ void renumber(u32 *labels, const u64 *numbers, i64 count) {
  transform(
      count, labels, [&](u32 label) { return label ? u32(numbers[label - 1]) : 0; }, labels);
}
