// The median along y, with reflected ends, for values that are all finite.
//
// A thread walks along a run of y and keeps its window sorted in registers. A step drops one value
// and takes in another with no branch, in four instructions for each place of the window, where a
// sorting network would take several times as many. Neighbouring threads are neighbours in x.
//
// %param RADIUS integer 1..50
// %block 256
// %option one_thread
// %precompile RADIUS=10,30
#include "border.cuh"
#include "loops.cuh"

constexpr int RADIUS = %(RADIUS)s, WIDTH = 2 * RADIUS + 1;

// The CPU's fminf and fmaxf mind NaN, which keeps them from being one instruction.
__device__ __forceinline__ float lesser(float a, float b) {
  return VK_ONE_THREAD ? (a < b ? a : b) : fminf(a, b);
}
__device__ __forceinline__ float greater(float a, float b) {
  return VK_ONE_THREAD ? (a > b ? a : b) : fmaxf(a, b);
}

struct Window {
  float at[WIDTH + 1]; // in order; the last stays infinite

  __device__ Window() {
#pragma unroll
    for (float &value : at)
      value = INFINITY;
  }

  __device__ __forceinline__ void exchange(float leaving, float entering) {
    float kept[WIDTH + 1];
    kept[0] = -INFINITY;
#pragma unroll
    for (int i = 0; i < WIDTH; i++) {
      const float here = at[i], next = at[i + 1];
      kept[i + 1] = here < leaving ? here : next;
    }
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
      at[i] = greater(kept[i], lesser(kept[i + 1], entering));
  }
};

__global__ void __launch_bounds__(THREADS)
    slide(float *__restrict__ out, const float *__restrict__ in, int3 size, int run) {
  const int runs = divide_up(size.y, run);
  const i64 first = vk::block() * THREADS, walkers = i64(size.x) * runs * size.z;
  block_stride(min(i64(THREADS), walkers - first), [&](int i) {
    const i64 line = (first + i) / size.x;
    const i64 start = line / runs * size.y * size.x + (first + i) % size.x;
    const int y0 = line % runs * run, end = min(y0 + run, size.y);
    auto value = [&](int y) { return in[start + i64(fold(y, size.y, REFLECT)) * size.x]; };
    Window window;
    float leaving = INFINITY, entering = value(y0 - RADIUS);
#pragma unroll 1
    for (int y = y0 - 2 * RADIUS; y < end; y++) {
      // The next step's loads are in flight during this one.
      const float leaves = y < y0 ? INFINITY : value(y - RADIUS), enters = value(y + RADIUS + 1);
      window.exchange(leaving, entering);
      if (y >= y0)
        out[start + i64(y) * size.x] = window.at[RADIUS];
      leaving = leaves, entering = enters;
    }
  });
}
