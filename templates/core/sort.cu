// One pass of a stable radix sort, by eight bits. A warp takes a stretch, 32 neighbours at a time,
// and has a counter for each digit. Votes tell each key which of the 32 share its digit, and so its
// place among them. The first launch has no `sorted` and only counts; a scan comes between.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile
#include "block.cuh"
#include "loops.cuh"

using T = %(T)s;
constexpr int STRETCH = 1024, DIGIT_BITS = 8; // the same numbers are in lua/voxkiln/kit/scan.lua
constexpr int DIGITS = 1 << DIGIT_BITS, WARPS = THREADS / 32;

__device__ u32 digit_of(T value, int shift, u32 mask) {
  return (is_nan(value) ? Key<T>(-1) : to_key(value)) >> shift & mask;
}

// The lanes that have a key, with this digit.
__device__ u32 peers_of(bool has_key, u32 digit) {
  u32 peers = warp_vote(has_key);
#pragma unroll
  for (int bit = 0; bit < DIGIT_BITS * !VK_ONE_THREAD; bit++) {
    const u32 votes = warp_vote(digit >> bit & 1);
    peers &= digit >> bit & 1 ? votes : ~votes;
  }
  return peers;
}

__device__ void meet_warp() {
#if !VK_ONE_THREAD
  __syncwarp();
#endif
}

// `places` has a row for each digit, with a column for each stretch. `new_order` gets where each
// key was at first, which without `order` is where it is now.
__global__ void pass(T *sorted, u64 *new_order, const T *keys, const u64 *order, u64 *places,
                     i64 count, int shift, u32 mask) {
  __shared__ u64 counters[WARPS][DIGITS];
  const i64 stretches = divide_up<i64>(count, STRETCH);
  for (int warp = threadIdx.x / WARP; warp < WARPS; warp += blockDim.x / WARP) {
    const i64 stretch = i64(blockIdx.x) * WARPS + warp, first = stretch * STRETCH;
    if (first >= count)
      return;
    u64 *next = counters[warp];
    for (int digit = vk::lane(); digit < DIGITS; digit += WARP)
      next[digit] = sorted ? places[digit * stretches + stretch] : 0;
    meet_warp();
    for (i64 at = first; at < min(first + STRETCH, count); at += WARP) {
      const i64 i = at + vk::lane();
      const T key = i < count ? keys[i] : T();
      const u32 digit = digit_of(key, shift, mask), peers = peers_of(i < count, digit);
      const u64 place = next[digit] + __popc(peers & ((1u << vk::lane()) - 1));
      meet_warp();
      if (peers >> vk::lane() == 1) // the last of them
        next[digit] = place + 1;
      meet_warp();
      if (sorted && i < count)
        sorted[place] = key;
      if (new_order && i < count)
        new_order[place] = order ? order[i] : i;
    }
    for (int digit = vk::lane(); !sorted && digit < DIGITS; digit += WARP)
      places[digit * stretches + stretch] = next[digit];
  }
}
