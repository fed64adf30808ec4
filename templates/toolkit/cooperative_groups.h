// On the CPU: a block, its tiles of up to a warp, and a grid that cannot be synchronised.
#pragma once

#ifdef __CUDACC_RTC__
#include_next <cooperative_groups.h>
#elif VK_ONE_THREAD
#error cooperative groups need the threads of a block; remove %option one_thread
#else

namespace cooperative_groups {

// A whole block if `lanes_` is 0, else that many neighbouring lanes of a warp.
class thread_group {
public:
  explicit thread_group(unsigned lanes) : lanes_(lanes) {}
  unsigned size() const { return lanes_ ? lanes_ : blockDim.x * blockDim.y * blockDim.z; }
  unsigned num_threads() const { return size(); }
  unsigned thread_rank() const { return vk_thread_number() % size(); }
  void sync(int line = __builtin_LINE()) const {
    lanes_ ? __syncwarp(mask_()) : __syncthreads(line);
  }

protected:
  unsigned first_lane_() const { return vk_lane() & -lanes_; }
  unsigned mask_() const { return ~0u >> (32 - lanes_) << first_lane_(); }

private:
  unsigned lanes_;
};

struct thread_block : thread_group {
  thread_block() : thread_group(0) {}
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
  static dim3 group_dim() { return blockDim; }
};

template <unsigned Size_, class Parent_ = void> struct thread_block_tile : thread_group {
  static_assert(Size_ <= 32, "a tile of more than 32 threads runs on the device cuda only");

  explicit thread_block_tile(unsigned parent_size)
      : thread_group(Size_), parent_size_(parent_size) {}
  template <class Other_>
  thread_block_tile(const thread_block_tile<Size_, Other_> &tile)
      : thread_block_tile(tile.parent_size_) {}

  static constexpr unsigned size() { return Size_; }
  static constexpr unsigned num_threads() { return Size_; }
  unsigned meta_group_rank() const { return vk_thread_number() % parent_size_ / Size_; }
  unsigned meta_group_size() const { return (parent_size_ + Size_ - 1) / Size_; }

#define VK_TILE_SHUFFLE(name)                                                                      \
  template <class T_> T_ name(T_ value, int lane) const {                                          \
    unsigned words[(sizeof(T_) + 3) / 4] = {};                                                     \
    __builtin_memcpy(words, &value, sizeof value);                                                 \
    for (unsigned &word : words)                                                                   \
      word = __##name##_sync(mask_(), word, lane, Size_);                                          \
    __builtin_memcpy(&value, words, sizeof value);                                                 \
    return value;                                                                                  \
  }
  VK_TILE_SHUFFLE(shfl)
  VK_TILE_SHUFFLE(shfl_up)
  VK_TILE_SHUFFLE(shfl_down)
  VK_TILE_SHUFFLE(shfl_xor)

  int any(int vote) const {
    return __any_sync(mask_(), vote);
  }
  int all(int vote) const {
    return __all_sync(mask_(), vote);
  }
  unsigned ballot(int vote) const {
    return __ballot_sync(mask_(), vote) >> first_lane_();
  }
  template <class T_> unsigned match_any(T_ value) const {
    return __match_any_sync(mask_(), value) >> first_lane_();
  }

  unsigned parent_size_;
};

struct grid_group {
  static uint64_t num_blocks() { return uint64_t(gridDim.x) * gridDim.y * gridDim.z; }
  static uint64_t block_rank() {
    return (uint64_t(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static uint64_t size() { return num_blocks() * thread_block().size(); }
  static uint64_t num_threads() { return size(); }
  static uint64_t thread_rank() {
    return block_rank() * thread_block().size() + vk_thread_number();
  }
};

inline thread_block this_thread_block() {
  return {};
}
inline grid_group this_grid() {
  return {};
}
inline thread_block_tile<1> this_thread() {
  return thread_block_tile<1>(1);
}
inline thread_group tiled_partition(const thread_group &, unsigned size) {
  return thread_group(size);
}
template <unsigned Size_, class Parent_>
inline thread_block_tile<Size_, Parent_> tiled_partition(const Parent_ &parent) {
  return thread_block_tile<Size_, Parent_>(parent.size());
}
inline void sync(const thread_group &group, int line = __builtin_LINE()) {
  group.sync(line);
}

#define VK_GROUP_OPERATION(name, result)                                                           \
  template <class T_> struct name {                                                                \
    T_ operator()(T_ a, T_ b) const { return result; }                                             \
  };
VK_GROUP_OPERATION(plus, a + b)
VK_GROUP_OPERATION(less, b < a ? b : a)
VK_GROUP_OPERATION(greater, a < b ? b : a)
VK_GROUP_OPERATION(bit_and, (a & b))
VK_GROUP_OPERATION(bit_or, a | b)
VK_GROUP_OPERATION(bit_xor, a ^ b)

template <class Tile_, class T_, class Combine_>
inline T_ reduce(const Tile_ &tile, T_ value, Combine_ combine) {
  for (int step = tile.size() / 2; step > 0; step /= 2)
    value = combine(value, tile.shfl_xor(value, step));
  return value;
}

template <class Tile_, class T_, class Combine_ = plus<T_>>
inline T_ inclusive_scan(const Tile_ &tile, T_ value, Combine_ combine = {}) {
  for (unsigned step = 1; step < tile.size(); step *= 2) {
    T_ earlier = tile.shfl_up(value, step);
    value = tile.thread_rank() >= step ? combine(value, earlier) : value;
  }
  return value;
}

template <class Tile_, class T_, class Combine_ = plus<T_>>
inline T_ exclusive_scan(const Tile_ &tile, T_ value, Combine_ combine = {}) {
  T_ earlier = tile.shfl_up(inclusive_scan(tile, value, combine), 1);
  return tile.thread_rank() > 0 ? earlier : T_{};
}

} // namespace cooperative_groups

#endif
