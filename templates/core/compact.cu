// Lists the places of the flags that are set. A warp takes a stretch, 32 neighbours at a time, and
// a vote gives each its place. The first launch has no list and only counts; a scan comes between.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile
#include "block.cuh"
#include "loops.cuh"

using T = %(T)s;
constexpr int STRETCH = 1024; // the same number is in lua/voxkiln/kit/scan.lua

__global__ void compact(u64 *list, u64 *starts, const T *flags, i64 count) {
  for (int warp = threadIdx.x / WARP; warp < THREADS / 32; warp += blockDim.x / WARP) {
    const i64 stretch = i64(blockIdx.x) * (THREADS / 32) + warp, first = stretch * STRETCH;
    if (first >= count)
      return;
    u64 place = list ? starts[stretch] : 0;
    for (i64 at = first; at < min(first + STRETCH, count); at += WARP) {
      const i64 i = at + vk::lane();
      const bool is_set = i < count && flags[i] != 0 && !is_nan(flags[i]);
      const u32 votes = warp_vote(is_set);
      if (list && is_set)
        list[place + __popc(votes & ((1u << vk::lane()) - 1))] = i;
      place += __popc(votes);
    }
    if (!list && vk::lane() == 0)
      starts[stretch] = place;
  }
}
