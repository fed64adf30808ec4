// The voxels of a volume as inside bits, taken a word at a time: 32 neighbours along x. One word
// gives all of its crossed edges and mixed cells by a few logical operations. A block works on a
// tile of consecutive words, of which usually only a few are active: the surface passes there.
#pragma once

#include "expand.cuh"
#include "geometry.cuh"
#include "loops.cuh"

constexpr int TILE = 1024;   // words; the same number is in lib/isosurface.lua
constexpr int WINDOW = 2048; // items that a block lists at a time

// Blocks on a multiprocessor, for __launch_bounds__, which then limits registers.
#if __CUDA_ARCH__ == 750
constexpr int RESIDENT = 4;
#else
constexpr int RESIDENT = 6;
#endif

// The crossed edges that start at a word's voxels, and the number of the first one's vertex.
// Vertices are numbered by voxel, and then by axis.
struct alignas(16) Edges {
  u32 x, y, z, first;

  __device__ int count() const { return __popc(x) + __popc(y) + __popc(z); }
  __device__ u32 number(int bit, int axis) const {
    u32 before = (1u << bit) - 1, through = 2 * before + 1;
    return first + __popc(x & (axis > 0 ? through : before)) +
           __popc(y & (axis > 1 ? through : before)) + __popc(z & before);
  }
};

struct Word {
  Vec<int> start; // its first voxel
  u64 rows[4];    // 33 bits at y, z and one further along y, z and both
  Edges edges;
  u32 cells; // those that the surface passes through
};

__device__ inline int case_of(const u64 (&rows)[4], int bit) {
  return (u32(rows[0] >> bit) & 3) | (u32(rows[1] >> bit) & 3) << 2 |
         (u32(rows[2] >> bit) & 3) << 4 | (u32(rows[3] >> bit) & 3) << 6;
}

// Divides numbers below 2^31 by one multiplication.
struct Divisor {
  u32 value, factor, shift;

  __device__ u32 quotient(u32 number) const { return u64(number) * factor >> shift; }
};

// With a `pad` of 1, a layer of outside voxels surrounds the volume. The words are those of whole
// planes, from `first_z` on.
struct Lattice {
  Size size;
  int pad, first_z;
  Divisor row_words, rows; // these and `words` include the padding
  u32 words;

  // `bits` has the volume's voxels in memory order, after one spare word.
  __device__ Word word(const u32 *bits, u32 number) const {
    u32 row = row_words.quotient(number), slice = rows.quotient(row);
    int x = 32 * (number - row * row_words.value) - pad, y = row - slice * rows.value - pad,
        z = slice + first_z;
    Word word = {{x, y, z}};
    u64 present = ((u64(1) << min(size.x - x, 33)) - 1) & ~u64(x < 0), any = 0, all = ~u64(0);
    i64 first = size.index(x, y, z) + 32;
#pragma unroll
    for (int k = 0; k < 4; k++) {
      i64 at = first + size.index(0, k % 2, k / 2);
      if (size.contains(0, y + k % 2, z + k / 2))
        word.rows[k] = (u64(bits[(at >> 5) + 1]) << 32 | bits[at >> 5]) >> (at & 31) & present;
      any |= word.rows[k], all &= word.rows[k];
    }
    u32 has_x = (u64(1) << min(size.x + pad - 1 - x, 32)) - 1;
    u32 has_y = -u32(y + 1 < size.y + pad), has_z = -u32(z + 1 < size.z + pad);
    u32 own = word.rows[0];
    word.edges = {(own ^ u32(word.rows[0] >> 1)) & has_x, (own ^ u32(word.rows[1])) & has_y,
                  (own ^ u32(word.rows[2])) & has_z};
    word.cells = u32((any | any >> 1) & ~(all & all >> 1)) & has_x & has_y & has_z;
    return word;
  }

  // f(place in the tile, word) for each word of the block's tile whose bit in `active` is set. All
  // threads go round together, those left over with an empty word.
  template <class F>
  __device__ void for_each_active(const u32 *bits, const u32 *active, F f) const {
    __shared__ u16 places[TILE];
    auto visit = [&](int count) {
      for (int i = threadIdx.x; i - int(threadIdx.x) < count; i += blockDim.x) {
        int place = i < count ? places[i] : 0;
        f(place, i < count ? word(bits, blockIdx.x * TILE + place) : Word{});
        __syncthreads();
      }
    };
    constexpr int SHARE = VK_ONE_THREAD ? 32 : TILE / THREADS; // bits for each thread
    for (int first = threadIdx.x * SHARE; first < TILE; first += blockDim.x * SHARE) {
      u32 own = active[blockIdx.x * (TILE / 32) + first / 32] >> first % 32 & ~0u >> (32 - SHARE);
      block_expand(
          places, __popc(own), [&] { return first + take_lowest_bit(own); }, visit);
    }
  }
};
