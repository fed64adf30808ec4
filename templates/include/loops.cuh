// Loops over a whole array or volume, in which each block takes a run of CHUNK elements at a time.
// They are right for any launch, and fastest for launch.elements(count). Under `%option one_thread`
// they become plain loops.
#pragma once

#include "threads.cuh"

constexpr int THREADS = 256;
constexpr int CHUNK = 4096; // the same number is in lua/voxkiln/kit/launch.lua

struct Size {
  int x, y, z;

  __device__ i64 count() const { return i64(x) * y * z; }
  __device__ i64 index(int i, int j, int k) const { return (i64(k) * y + j) * x + i; }
  __device__ bool contains(int i, int j, int k) const {
    return (u32(i) < u32(x)) & (u32(j) < u32(y)) & (u32(k) < u32(z));
  }
};

// f(i) for each i below `count`, shared out among the threads of a block.
template <class F> __device__ void block_stride(int count, F f) {
  for (int i = vk::thread(); i < count; i += vk::threads())
    f(i);
}

// f(i) for each index. A grid with fewer blocks than chunks goes round again.
template <class F> __device__ void for_each_index(i64 count, F f) {
  for (i64 first = vk::block() * CHUNK; first < count; first += vk::blocks() * CHUNK)
    block_stride(min(i64(CHUNK), count - first), [&](int i) { f(first + i); });
}

// f(x, y, z, index) for each voxel, in memory order whatever the volume's shape.
template <class F> __device__ void for_each_voxel(Size size, F f) {
  for (i64 first = vk::block() * CHUNK; first < size.count(); first += vk::blocks() * CHUNK) {
    int count = min(i64(CHUNK), size.count() - first);
    i64 row = first / size.x;
    u32 x = first - row * size.x + vk::thread(), y = row % size.y, z = row / size.y;
    for (int i = vk::thread(); i < count;) {
      if (x >= u32(size.x)) {
        y += x / size.x, x %= size.x;
        z += y / size.y, y %= size.y;
      }
      // A lone thread takes the rest of its row in a loop that vectorises.
      int run = VK_ONE_THREAD ? min(count - i, int(size.x - x)) : 1;
      for (int k = 0; k < run; k++)
        f(int(x) + k, int(y), int(z), first + i + k);
      i += run * vk::threads(), x += run * vk::threads();
    }
  }
}

// N neighbouring elements, moved 16 bytes at a time. A borrowed array is aligned to no more.
template <class T, int N> struct alignas(N * sizeof(T) < 16 ? N * sizeof(T) : 16) Pack { T at[N]; };

// How many elements fill 16 bytes in the widest of the types.
template <class... T> __device__ constexpr int pack_length() {
  size_t widest = 1;
  ((widest = sizeof(T) > widest ? sizeof(T) : widest), ...);
  return 16 / widest;
}

// A thread's pack number `step` of the chunk that starts at `first`, in a block of THREADS.
template <int N, class T> __device__ Pack<T, N> load_pack(const T *array, i64 first, int step) {
  return ((const Pack<T, N> *)(array + first))[step * THREADS + vk::thread()];
}

template <int N, class F, class... In> __device__ void for_each_in_pack(F f, Pack<In, N>... in) {
#pragma unroll
  for (int k = 0; k < N; k++)
    f(k, in.at[k]...);
}

// f(in[i]...) for each index, with wide loads.
template <class F, class... In> __device__ void for_each_value(i64 count, F f, const In *...in) {
  constexpr int N = pack_length<In...>();
  for (i64 first = vk::block() * CHUNK; first < count; first += vk::blocks() * CHUNK) {
    if (VK_ONE_THREAD || !vk::has_threads(THREADS) || count - first < CHUNK) {
      block_stride(min(i64(CHUNK), count - first), [&](int i) { f(in[first + i]...); });
      continue;
    }
#pragma unroll
    for (int step = 0; step < CHUNK / THREADS / N; step++)
      for_each_in_pack<N>([&](int, In... values) { f(values...); },
                          load_pack<N>(in, first, step)...);
  }
}

// out[i] = f(in[i]...) for each index, with wide loads that are all in flight before any store.
// `out` may be one of the inputs.
template <class Out, class F, class... In>
__device__ void transform(i64 count, Out *out, F f, const In *...in) {
  constexpr int N = pack_length<Out, In...>(), STEPS = CHUNK / THREADS / N;
  for (i64 first = vk::block() * CHUNK; first < count; first += vk::blocks() * CHUNK) {
    if (VK_ONE_THREAD || !vk::has_threads(THREADS) || count - first < CHUNK) {
      block_stride(min(i64(CHUNK), count - first),
                   [&](int i) { out[first + i] = f(in[first + i]...); });
      continue;
    }
    Pack<Out, N> results[STEPS];
#pragma unroll
    for (int step = 0; step < STEPS; step++)
      for_each_in_pack<N>([&](int k, In... values) { results[step].at[k] = f(values...); },
                          load_pack<N>(in, first, step)...);
#pragma unroll
    for (int step = 0; step < STEPS; step++)
      ((Pack<Out, N> *)(out + first))[step * THREADS + vk::thread()] = results[step];
  }
}
