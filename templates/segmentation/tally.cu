// Counts the voxels that have each diameter, for the curve of drainage.
//
// Millions of voxels share a few dozen diameters, which would queue at their counters. So a block
// counts in a small table of its own, and adds that to the whole's hash table once.
//
// %block 256
// %option one_thread
// %precompile
#include "block.cuh"
#include "loops.cuh"

constexpr int OWN_BITS = 10, OWN_SLOTS = 1 << OWN_BITS;
constexpr int MOST_PROBES = 64; // beyond which a table counts as full

__device__ u32 hash_of(u32 key) {
  key *= 0x9e3779b1;
  return (key ^ key >> 15) * 0x85ebca6b;
}

// A hash table that starts as zeros. Its keys are the bits of floats other than 0.
struct Tally {
  u32 *keys;
  u64 *counts;
  u32 slots;
  u32 *is_full;

  __device__ void add(u32 key, u64 count) const {
    u32 slot = __umulhi(hash_of(key), slots);
    for (int probes = 0; probes < MOST_PROBES; probes++, slot = slot + 1 < slots ? slot + 1 : 0)
      if (u32 held = atomicCAS(&keys[slot], 0u, key); !held || held == key) {
        atomicAdd(&counts[slot], count);
        return;
      }
    atomicOr(is_full, 1u);
  }
};

// Launch kit.launch.reduction, whose blocks take far fewer than 2^32 values each.
__global__ void count_values(Tally tally, const f32 *values, i64 count) {
  __shared__ u32 keys[OWN_SLOTS], counts[OWN_SLOTS];
  block_stride(OWN_SLOTS, [&](int slot) { keys[slot] = counts[slot] = 0; });
  __syncthreads();
  u32 held = 0, run = 0;
  auto hold = [&](u32 next) {
    if (held) {
      const u32 slot = hash_of(held) >> (32 - OWN_BITS), owner = atomicCAS(&keys[slot], 0u, held);
      if (!owner || owner == held)
        shared_add(&counts[slot], run);
      else
        tally.add(held, run);
    }
    held = next, run = 0;
  };
  auto see = [&](f32 value) {
    if (value != 0 && __float_as_uint(value) != held)
      hold(__float_as_uint(value));
    run += value != 0;
  };
  for_each_value(count, see, values);
  hold(0);
  __syncthreads();
  block_stride(OWN_SLOTS, [&](int slot) {
    if (keys[slot])
      tally.add(keys[slot], counts[slot]);
  });
}
