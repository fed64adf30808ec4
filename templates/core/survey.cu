// Counts how a volume's values change from voxel to voxel, which tells labels from grey values. It
// looks at some runs of three voxels, a thread for each, so its time does not grow with the size.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

using T = %(T)s;

// lua/voxkiln/kit/guess.lua unpacks this. A pair begins a run, and is not all 0.
struct Survey {
  u32 pairs;
  u32 steps;                    // pairs that differ
  u32 inner_steps;              // of which neither is 0
  u32 small_steps;              // and which differ by 1
  u32 slopes;                   // steps that go on the same way to the third voxel
  u32 odd;                      // pairs that begin with a value that no label has
  u32 highest, inverted_lowest; // of the values above 0
};

// The finaliser of SplitMix64.
__device__ u64 scatter(u64 n) {
  n = (n ^ n >> 30) * 0xbf58476d1ce4e5b9;
  n = (n ^ n >> 27) * 0x94d049bb133111eb;
  return n ^ n >> 31;
}

__device__ void count(u32 &counter, bool counts) {
  if (counts)
    atomicAdd(&counter, 1u);
}

__device__ void look(Survey &s, f64 a, f64 b, f64 c) {
  const bool is_label = a >= 0 && a < 0x1p32 && a == floor(a), is_inner = a != 0 && b != 0;
  count(s.pairs, true), count(s.steps, a != b), count(s.odd, !is_label);
  count(s.inner_steps, is_inner && a != b), count(s.small_steps, is_inner && fabs(a - b) == 1);
  count(s.slopes, (a < b && b < c) || (a > b && b > c));
  if (is_label && a > 0)
    atomicMax(&s.highest, u32(a)), atomicMax(&s.inverted_lowest, ~u32(a));
}

// Each block has a Survey of its own, so that no two contend.
__global__ void survey(Survey *surveys, const T *__restrict__ in, int3 extent) {
  const Size size = {extent.x, extent.y, extent.z};
  block_stride(THREADS, [&](int thread) {
    const int sample = vk::block() * THREADS + thread, axis = sample % 3;
    const int length = axis == 0 ? size.x : axis == 1 ? size.y : size.z;
    const i64 stride = size.index(axis == 0, axis == 1, axis == 2);
    const i64 i = scatter(sample + 1) % size.count(), left = length - 1 - i / stride % length;
    if (left > 0 && (in[i] != 0 || in[i + stride] != 0))
      look(surveys[vk::block()], in[i], in[i + stride], in[i + min(left, i64(2)) * stride]);
  });
}
