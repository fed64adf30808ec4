// A thread's number in its block, and a block's in its grid, whatever their shapes. A template that
// declares its %block pays nothing for the shapes that it cannot have.
#pragma once

#include "types.cuh"

// In a namespace, as users' templates have these words for things of their own.
namespace vk {

// In the order in which threads make up warps.
__device__ inline u32 thread() {
  return VK_FLAT_BLOCK ? threadIdx.x
                       : (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

__device__ inline u32 threads() {
  return VK_FLAT_BLOCK ? blockDim.x : blockDim.x * blockDim.y * blockDim.z;
}

__device__ inline bool has_threads(u32 count) {
  return (VK_BLOCK_THREADS && !VK_ONE_THREAD ? VK_BLOCK_THREADS : threads()) == count;
}

// A template that reads blockIdx.y or blockIdx.z has its own use for those axes, such as a row of
// blocks for each channel. Then only the blocks along x count.
__device__ inline i64 block() {
  return VK_OWN_GRID ? blockIdx.x
                     : i64(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

__device__ inline i64 blocks() {
  return VK_OWN_GRID ? gridDim.x : i64(gridDim.z * gridDim.y) * gridDim.x;
}

__device__ inline int lane() {
  return thread() % 32;
}

// The lanes of this thread's warp, of which a block's last may have fewer than 32.
__device__ inline int lanes() {
  return VK_WHOLE_WARPS && !VK_ONE_THREAD ? 32 : min(threads() - thread() / 32 * 32, 32u);
}

__device__ inline u32 lane_mask() {
  return 0xffffffff >> (32 - lanes());
}

} // namespace vk
