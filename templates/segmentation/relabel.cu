// Gives regions new numbers, through a table that has a row for each: see regions.cuh.
//
// %block 256
// %option one_thread
// %precompile
#include "regions.cuh"

__global__ void list_labels(u32 *labels, const u32 *present, const u32 *before, i64 words) {
  for_each_index(words, [&](i64 word) {
    u32 row = before[word];
    for (u32 bits = present[word]; bits; bits &= bits - 1)
      labels[row++] = 32 * u32(word) + __ffs(bits) - 1;
  });
}

// So that a stable sort puts the largest first.
__global__ void invert(u64 *sizes, i64 count) {
  for_each_index(count, [&](i64 i) { sizes[i] = ~sizes[i]; });
}

// `former` has the labels in their new order.
__global__ void number_rows(u32 *numbers, const u32 *former, i64 count, const u32 *present,
                            const u32 *before) {
  for_each_index(count, [&](i64 i) { numbers[Rows{present, before}.of(former[i])] = i + 1; });
}

__global__ void renumber(u32 *out, const u32 *labels, i64 count, const u32 *numbers,
                         const u32 *present, const u32 *before) {
  auto number_of = [&](u32 label) { return label ? numbers[Rows{present, before}.of(label)] : 0; };
  transform(count, out, number_of, labels);
}
