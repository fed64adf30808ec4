// Numbers a mask's set voxels for nodes.cuh, a thread for each word of 32, and spreads the nodes'
// values over a volume.
//
// %block 256
// %option one_thread
// %precompile
#include "nodes.cuh"

__global__ void pack(uint2 *words, u32 *counts, const u8 *mask, i64 voxels) {
  for_each_item(divide_up<i64>(voxels, 32), [&](u32 word) {
    const i64 first = i64(word) * 32;
    u32 bits = 0;
    if (voxels - first >= 32) {
      const Pack<u8, 32> run = *(const Pack<u8, 32> *)(mask + first);
#pragma unroll
      for (int k = 0; k < 32; k++)
        bits |= u32(run.at[k] != 0) << k;
    } else {
      for (int k = 0; k < voxels - first; k++)
        bits |= u32(mask[first + k] != 0) << k;
    }
    words[word].x = bits, counts[word] = __popc(bits);
  });
}

__global__ void list(u32 *indices, uint2 *words, const u32 *before, u32 count) {
  for_each_item(count, [&](u32 word) {
    u32 node = words[word].y = before[word];
    for (u32 bits = words[word].x; bits; bits &= bits - 1)
      indices[node++] = 32 * word + __ffs(bits) - 1;
  });
}

__global__ void spread(float *out, i64 voxels, Nodes nodes, const double *values, float elsewhere) {
  for_each_index(voxels, [&](i64 i) {
    const u32 node = nodes.node_at(i);
    out[i] = node == NO_NODE ? elsewhere : values[node];
  });
}
