// Packs a mask into bits, a word for each thread. Where rows are aligned it reads 16 bytes at a
// time, and one multiplication gathers the bits of four.
//
// %block 256
// %option one_thread
// %precompile
#include "words.cuh"

__device__ u32 nonzero_bytes(u32 bytes) {
  u32 tops = (((bytes & 0x7f7f7f7f) + 0x7f7f7f7f) | bytes) & 0x80808080;
  return tops * 0x00204081 >> 28;
}

// The bits are the voxels that are set or, with `inverted`, those that are not.
__global__ void pack(u64 *__restrict__ bits, const u8 *__restrict__ mask, int3 size,
                     bool inverted) {
  const BitGrid grid = {{size.x, size.y, size.z}};
  for_each_word(grid, [&](int w, int y, int z, i64 index) {
    const u8 *voxels = mask + grid.voxels.index(64 * w, y, z);
    int count = min(64, size.x - 64 * w);
    u64 word = 0;
    if (size.x % 16 == 0) {
#pragma unroll
      for (int bit = 0; bit < 64; bit += 16) {
        Pack<u32, 4> bytes = bit < count ? *(const Pack<u32, 4> *)&voxels[bit] : Pack<u32, 4>{};
#pragma unroll
        for (int k = 0; k < 4; k++)
          word |= u64(nonzero_bytes(bytes.at[k])) << (bit + 4 * k);
      }
    } else {
      for (int bit = 0; bit < count; bit++)
        word |= u64(voxels[bit] != 0) << bit;
    }
    bits[index] = inverted ? ~word & grid.inside(w) : word;
  });
}
