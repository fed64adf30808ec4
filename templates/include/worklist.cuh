// Iterates tiles to a fixed point without the host. Each launch is one round: the first visits
// every tile, and later ones only the tiles that a neighbour woke. kit.converge launches rounds in
// batches, and looks only now and then whether anything is left.
//
// Tiles run side by side and read each other's borders as they change, so the values must move one
// way only, and be read with __ldcg: a multiprocessor's own cache may be stale.
#pragma once

#include "loops.cuh"

// A zeroed Rounds has every tile waiting for round 0.
struct Rounds {
  u32 listed[3], taken[3]; // by round, modulo 3: this one's, the next's, and one being cleared
  u32 words[1];            // for each tile, whether it is idle; then two lists of tiles
};

// The bit of a neighbouring tile, for Worklist::wake.
__device__ constexpr u32 neighbour_bit(int dx, int dy, int dz) {
  return 1u << (dz + 1) * 9 + (dy + 1) * 3 + dx + 1;
}

struct Worklist {
  Rounds *rounds;
  int round;
  Size tiles;

  __device__ u32 *idle() const { return rounds->words; }
  __device__ u32 *list(int of_round) const { return idle() + (1 + of_round % 2) * tiles.count(); }

  // The whole block calls visit(tile) for each tile that it takes.
  template <class F> __device__ void for_each_tile(F visit) const {
    __shared__ u32 taken;
    // The blocks along x take every tile.
    const u32 listed = round == 0 ? tiles.count() : rounds->listed[round % 3];
    const u32 none = ~0u, count = vk::block() < gridDim.x ? listed : 0;
    if (blockIdx.x == 0 && vk::thread() == 0)
      rounds->listed[(round + 2) % 3] = rounds->taken[(round + 2) % 3] = 0;
    for (bool is_first = true;; is_first = false) {
      if (vk::thread() == 0) {
        u32 slot = is_first             ? blockIdx.x
                   : count <= gridDim.x ? count
                                        : gridDim.x + atomicAdd(&rounds->taken[round % 3], 1u);
        taken = slot >= count ? none : round == 0 ? slot : list(round)[slot];
        // Whatever a neighbour writes from here on may be missed, so it must wake this tile again.
        if (slot < count)
          atomicExch(&idle()[taken], 1u), __threadfence();
      }
      __syncthreads();
      u32 tile = taken;
      if (tile == none)
        return;
      visit(make_int3(tile % tiles.x, tile / tiles.x % tiles.y, tile / tiles.x / tiles.y));
      __syncthreads();
    }
  }

  // The whole block calls this after writing a tile, each thread with the neighbours that it found
  // in need of another visit. One that is still waiting for its visit is not listed twice.
  __device__ void wake(int3 tile, u32 neighbours) const {
    __shared__ u32 wanted;
    if (vk::thread() == 0)
      wanted = 0;
    __syncthreads();
    if (neighbours)
      atomicOr(&wanted, neighbours);
    __syncthreads();
    block_stride(27, [&](int bit) {
      int x = tile.x + bit % 3 - 1, y = tile.y + bit / 3 % 3 - 1, z = tile.z + bit / 9 - 1;
      if (!(wanted >> bit & 1) || !tiles.contains(x, y, z))
        return;
      __threadfence(); // through the barriers above, this publishes the whole block's writes
      u32 other = tiles.index(x, y, z);
      if (atomicExch(&idle()[other], 0u))
        list(round + 1)[atomicAdd(&rounds->listed[(round + 1) % 3], 1u)] = other;
    });
  }
};
