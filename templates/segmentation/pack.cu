// Packs a mask into bits, a word for each thread. It reads 16 aligned bytes at a time, and one
// multiplication gathers the bits of four.
//
// %block 256
// %option one_thread
// %precompile
#include "words.cuh"

__device__ u32 nonzero_bytes(u32 bytes) {
  u32 tops = (((bytes & 0x7f7f7f7f) + 0x7f7f7f7f) | bytes) & 0x80808080;
  return tops * 0x00204081 >> 28;
}

// The bits are the voxels that are set or, with `inverted`, those that are not. see(bytes) gets the
// union of each word's voxels, four abreast.
template <class See>
__device__ void pack_words(u64 *__restrict__ bits, const u8 *__restrict__ mask, int3 size,
                           bool inverted, See see) {
  const BitGrid grid = {{size.x, size.y, size.z}};
  for_each_word(grid, [&](int w, int y, int z, i64 index) {
    const u8 *voxels = mask + grid.voxels.index(64 * w, y, z);
    int count = min(64, size.x - 64 * w);
    u64 word = 0;
    u32 seen = 0;
    if (size.x % 16 == 0) {
#pragma unroll
      for (int bit = 0; bit < 64; bit += 16) {
        Pack<u32, 4> bytes = bit < count ? *(const Pack<u32, 4> *)&voxels[bit] : Pack<u32, 4>{};
#pragma unroll
        for (int k = 0; k < 4; k++)
          word |= u64(nonzero_bytes(bytes.at[k])) << (bit + 4 * k), seen |= bytes.at[k];
      }
    } else if (const i64 first = voxels - mask; first + 80 <= grid.voxels.count()) {
      const int skip = first % 16;
#pragma unroll
      for (int bit = 0; bit < 80; bit += 16) {
        Pack<u32, 4> bytes = *(const Pack<u32, 4> *)&voxels[bit - skip];
        u64 piece = 0;
#pragma unroll
        for (int k = 0; k < 4; k++)
          piece |= nonzero_bytes(bytes.at[k]) << 4 * k, seen |= bytes.at[k];
        word |= bit == 0 ? piece >> skip : piece << (bit - 1 - skip) << 1;
      }
      word &= grid.inside(w);
    } else {
      for (int bit = 0; bit < count; bit++)
        word |= u64(voxels[bit] != 0) << bit, seen |= voxels[bit];
    }
    bits[index] = inverted ? ~word & grid.inside(w) : word;
    see(seen);
  });
}

__global__ void pack(u64 *__restrict__ bits, const u8 *__restrict__ mask, int3 size,
                     bool inverted) {
  pack_words(bits, mask, size, inverted, [](u32) {});
}

// It also sets `above_one` if a voxel is, which saves a pass to find that out.
__global__ void pack_and_watch(u64 *__restrict__ bits, const u8 *__restrict__ mask, int3 size,
                               bool inverted, u32 *above_one) {
  pack_words(bits, mask, size, inverted, [=](u32 bytes) {
    if (bytes & 0xfefefefe && !*(volatile u32 *)above_one)
      atomicOr(above_one, 1u);
  });
}
