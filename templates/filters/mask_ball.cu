// The dilation of a mask by a ball, with 64 voxels to a word. Erosion dilates the background.
//
// The mask is packed, and laid out with its border around it, so that a row of the ball is one
// offset for every word. The rows are then taken from the longest to the shortest: each launch
// widens the result so far along x, and adds the rows that are as long as what remains to be done.
//
// %block 256
// %option one_thread sliced
// %precompile
#include "block.cuh"
#include "border.cuh"
#include "loops.cuh"
#include "pinned.cuh"

constexpr int PLANES = 8; // of a thread, whose rows meet again in the cache; as in mask_ball.lua

using Bytes = Pack<u32, 4>;

// Notes the bits that any voxel has, and in the next byte those that a voxel which is set lacks. No
// bit is in both if all that are set have one value.
__device__ u32 pack_four(u32 bytes, u32 &any, u32 &lacking) {
  u32 ones = ((((bytes & 0x7f7f7f7f) + 0x7f7f7f7f) | bytes) & 0x80808080) >> 7;
  any |= bytes, lacking |= ones * 255 ^ bytes;
  return ones * 0x10204080 >> 28;
}

__device__ u32 union_of_bytes(u32 bytes) {
  return (bytes | bytes >> 8 | bytes >> 16 | bytes >> 24) & 255;
}

// A bit for each voxel that is not 0, in memory order, and zeros up to `pieces` of 16 bits.
__global__ void pack(void *__restrict__ bits, u32 *notes, const u8 *__restrict__ mask, i64 count,
                     i64 pieces) {
  u32 any = 0, lacking = 0;
  for_each_index(pieces, [&](i64 i) {
    Bytes bytes = {};
    if (16 * i + 16 <= count)
      bytes = ((const Bytes *)mask)[i];
    else
#pragma unroll
      for (int k = 0; k < 16; k++)
        bytes.at[k / 4] |= 16 * i + k < count ? u32(mask[16 * i + k]) << k % 4 * 8 : 0;
    u32 piece = 0;
#pragma unroll
    for (int k = 0; k < 4; k++)
      piece |= pack_four(bytes.at[k], any, lacking) << 4 * k;
    ((u16 *)bits)[i] = piece;
  });
  u32 seen = union_of_bytes(any) | union_of_bytes(lacking) << 8;
  seen = warp_reduce(seen, [](u32 a, u32 b) { return a | b; });
  if (vk::lane() == 0 && seen & ~__ldcg(notes))
    atomicOr(notes, seen);
}

// From 1 to 64 bits that begin anywhere.
__device__ u64 read_bits(const u64 *bits, i64 first, int count) {
  const int shift = first & 63;
  u64 word = bits[first >> 6] >> shift;
  if (shift + count > 64)
    word |= bits[(first >> 6) + 1] << (64 - shift);
  return word & ~0ull >> (64 - count);
}

// `padded` has rows of `pitch` words, and `margin` more voxels on every side.
__global__ void pad(u64 *__restrict__ padded, const u64 *__restrict__ bits, int3 extent,
                    int3 margin, int pitch, int border, bool outside, bool is_inverted) {
  const Size size = {extent.x, extent.y, extent.z};
  const Size words = {pitch, size.y + 2 * margin.y, size.z + 2 * margin.z};
  for_each_voxel(words, [&](int w, int j, int k, i64 i) {
    const int y = fold(j - margin.y, size.y, border), z = fold(k - margin.z, size.z, border);
    u64 word = -u64(outside);
    if ((y | z) >= 0) {
      const i64 row = size.index(0, y, z), x0 = 64ll * w - margin.x;
      const int low = clamp<i64>(-x0, 0, 64), high = clamp<i64>(size.x - x0, 0, 64);
      const int end = min(size.x - x0 + margin.x, i64(64));
      word = low < high ? read_bits(bits, row + x0 + low, high - low) << low : 0;
      for (int n = 0; n < low + end - high; n++) {
        int bit = n < low ? n : n - low + high, x = fold(x0 + bit, size.x, border);
        word |= (x < 0 ? u64(outside) : read_bits(bits, row + x, 1)) << bit;
      }
    }
    padded[i] = is_inverted ? ~word : word;
  });
}

// What crosses from the end of one row into the next never gets beyond the margin.
__device__ u64 widened(const u64 *words, i64 i, i64 count, int reach) {
  const u64 before = i > 0 ? words[i - 1] : 0, own = words[i];
  const u64 after = i + 1 < count ? words[i + 1] : 0;
  u64 word = own;
  for (int step = 1; step <= reach; step++)
    word |= own << step | before >> (64 - step) | own >> step | after << (64 - step);
  return word;
}

// `out` is `so_far`, if there is one, widened by up to 63 voxels, and the rows of `padded` at these
// offsets. Both have `depth` planes of `plane` words, with margins along x alone.
__global__ void __launch_bounds__(THREADS)
    add_rows(u64 *__restrict__ out, const u64 *__restrict__ so_far, int reach,
             const u64 *__restrict__ padded, const i64 *__restrict__ offsets, int count, i64 plane,
             i64 padded_plane, int depth) {
  const u32 across = divide_up<i64>(plane, THREADS);
  const int z0 = blockIdx.x / across * PLANES;
  block_stride(THREADS, [&](int thread) {
    const i64 i = i64(blockIdx.x % across) * THREADS + thread;
    if (i >= plane)
      return;
    u64 words[PLANES];
    const u64 *sources[PLANES];
#pragma unroll
    for (int k = 0; k < PLANES; k++) {
      int z = min(z0 + k, depth - 1);
      words[k] = so_far ? widened(so_far + z * plane, i, plane, reach) : 0;
      sources[k] = pinned(padded + z * padded_plane + i);
    }
#pragma unroll 2
    for (int row = 0; row < count; row++)
#pragma unroll
      for (int k = 0; k < PLANES; k++)
        words[k] |= __ldg(sources[k] + offsets[row]);
#pragma unroll
    for (int k = 0; k < PLANES; k++)
      if (z0 + k < depth)
        out[(z0 + k) * plane + i] = words[k];
  });
}

// A thread writes 16 voxels, which may lie in several rows.
__global__ void unpack(u8 *__restrict__ mask, const u64 *__restrict__ words, i64 count, int length,
                       int margin, int pitch, u8 value, bool is_inverted) {
  for_each_index(divide_up<i64>(count, 16), [&](i64 i) {
    const int wanted = min(count - 16 * i, i64(16));
    i64 row = 16 * i / length;
    u32 piece = 0;
    for (int got = 0, x = 16 * i - row * length; got < wanted; row++, x = 0) {
      int run = min(wanted - got, length - x);
      piece |= u32(read_bits(words, 64 * row * pitch + margin + x, run)) << got;
      got += run;
    }
    piece = is_inverted ? ~piece : piece;
    if (wanted == 16) {
      Bytes bytes;
#pragma unroll
      for (int k = 0; k < 4; k++)
        bytes.at[k] = ((piece >> 4 * k & 15) * 0x00204081 & 0x01010101) * value;
      ((Bytes *)mask)[i] = bytes;
    } else {
      for (int k = 0; k < wanted; k++)
        mask[16 * i + k] = (piece >> k & 1) * value;
    }
  });
}
