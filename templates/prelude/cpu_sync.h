// Barriers and warp functions. The engine switches to other threads while one waits.
#pragma once

#if VK_ONE_THREAD

// There is no warp here. The helpers in include/block.cuh have a form for this case.
inline void __syncthreads() {}
inline void __syncwarp(unsigned = 0) {}
inline int __syncthreads_count(int vote) {
  return vote != 0;
}
inline int __syncthreads_or(int vote) {
  return vote != 0;
}
inline int __syncthreads_and(int vote) {
  return vote != 0;
}

#else

inline int vk_thread_number() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

// The threads that ran meanwhile have overwritten threadIdx.
template <class F> inline auto vk_wait(F wait) {
  uint3 own = threadIdx;
  auto result = wait(vk_thread_number());
  threadIdx = own;
  vk_has_waited = true;
  return result;
}

// Only `emulate` insists that all threads wait at the same barrier.
inline int __syncthreads_count(int vote, int line = __builtin_LINE()) {
  return vk_wait([=](int thread) {
    return vk_block->barrier(vk_block, thread, vote != 0, VK_EMULATE * line);
  });
}
inline void __syncthreads(int line = __builtin_LINE()) {
  __syncthreads_count(0, line);
}
inline int __syncthreads_or(int vote, int line = __builtin_LINE()) {
  return __syncthreads_count(vote, line) != 0;
}
inline int __syncthreads_and(int vote, int line = __builtin_LINE()) {
  return __syncthreads_count(!vote, line) == 0;
}

template <class T>
inline unsigned long long vk_collective(vk_cpu_collective operation, unsigned mask, T value,
                                        unsigned source = 0) {
  static_assert(sizeof(T) <= 8, "warp functions take at most 64 bits");
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return vk_wait([=](int thread) {
    return vk_block->collective(vk_block, thread, operation, mask, bits, source);
  });
}

inline int vk_lane() {
  return vk_thread_number() % 32;
}

inline unsigned __ballot_sync(unsigned mask, int vote) {
  return vk_collective(VK_BALLOT, mask, vote != 0);
}
inline int __any_sync(unsigned mask, int vote) {
  return __ballot_sync(mask, vote) != 0;
}
inline int __all_sync(unsigned mask, int vote) {
  return __ballot_sync(mask, !vote) == 0;
}
inline void __syncwarp(unsigned mask = ~0u) {
  __ballot_sync(mask, 0);
}
template <class T> inline unsigned __match_any_sync(unsigned mask, T value) {
  return vk_collective(VK_MATCH, mask, value);
}
template <class T> inline unsigned __match_all_sync(unsigned mask, T value, int *all_agree) {
  unsigned alike = __match_any_sync(mask, value);
  *all_agree = alike == __ballot_sync(mask, 1);
  return *all_agree ? mask : 0;
}

// CUDA does not promise that any other lane is converged with this one, and here none is.
inline unsigned __activemask() {
  return 1u << vk_lane();
}

template <class T> inline T vk_read_lane(unsigned mask, T value, int lane) {
  unsigned long long bits = vk_collective(VK_SHUFFLE, mask, value, lane);
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}
template <class T> inline T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  return vk_read_lane(mask, value, (vk_lane() & -width) | (source & (width - 1)));
}
template <class T> inline T __shfl_up_sync(unsigned mask, T value, int delta, int width = 32) {
  int lane = vk_lane();
  return vk_read_lane(mask, value, lane % width >= delta ? lane - delta : lane);
}
template <class T> inline T __shfl_down_sync(unsigned mask, T value, int delta, int width = 32) {
  int lane = vk_lane();
  return vk_read_lane(mask, value, lane % width + delta < width ? lane + delta : lane);
}
template <class T> inline T __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32) {
  int lane = vk_lane();
  return vk_read_lane(mask, value, (lane ^ flip) / width <= lane / width ? lane ^ flip : lane);
}

#endif
