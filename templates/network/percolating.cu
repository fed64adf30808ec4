// Keeps the labels that lie on both of two faces. The tables have a byte for each label, and are
// small enough to stay in the cache, so the volume is read once, 16 bytes at a time.
//
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

__global__ void mark(u8 *is_on_face, const u32 *face, i64 count) {
  for_each_index(count, [&](i64 i) {
    if (face[i])
      is_on_face[face[i]] = 1;
  });
}

__global__ void keep(u8 *kept, const u32 *labels, i64 count, const u8 *__restrict__ low,
                     const u8 *__restrict__ high) {
  transform(
      count, kept, [&](u32 label) { return u8(label && low[label] & high[label]); }, labels);
}
