// The middle of a convolution by FFT: with every plane transformed, each bin is convolved along z
// with the kernel's. Unlike a transform along z, this gives a slab the bits that the whole has.
//
// A thread makes OWN planes of one bin. The inputs slide through its registers, so that a tap costs
// two loads and 4 * OWN multiply-adds. A block is several threads deep, and they share their reads
// in L1. Blocks go along z first, and so share theirs in L2.
//
// %param T dtype f32,f64
// %block 256
// %option one_thread
// %precompile T=f32,f64
#include "dft.cuh"
#include "loops.cuh"

using T = %(T)s;
using Value = vk::Complex<T>;

constexpr int OWN = 64 / sizeof(T), BINS = 64; // a block's shape, as in lib/convolution.lua
constexpr int PLANES = OWN * 256 / BINS;
constexpr int AHEAD = OWN / 2; // taps whose loads are in flight together

__device__ Value add_product(Value sum, Value a, Value b) {
  return {fma(a.re, b.re, fma(-a.im, b.im, sum.re)), fma(a.re, b.im, fma(a.im, b.re, sum.im))};
}

// `out` has `depth` planes of `bins`, `kernel` has `taps`, and `in` has depth + taps - 1.
__global__ void __launch_bounds__(THREADS, 2)
    mix_planes(Value *__restrict__ out, const Value *__restrict__ in,
               const Value *__restrict__ kernel, i64 bins, int depth, int taps) {
  const u32 along = divide_up(depth, PLANES);
  const int z = blockIdx.x % along * PLANES + threadIdx.x / BINS * OWN;
  const i64 bin = i64(blockIdx.x / along) * BINS + threadIdx.x % BINS;
  if (bin >= bins || z >= depth)
    return;
  in += bin, kernel += bin, out += bin;
#if VK_ONE_THREAD
  const int count = min(i64(BINS), bins - bin);
  for (int k = z; k < min(z + PLANES, depth); k++) {
    Value sums[BINS] = {};
    for (int tap = 0; tap < taps; tap++)
      for (int i = 0; i < count; i++)
        sums[i] =
            add_product(sums[i], in[(k + tap) * bins + i], kernel[(taps - 1 - tap) * bins + i]);
    memcpy(out + k * bins, sums, count * sizeof(Value));
  }
#else
  auto plane = [&](int k) { return in[min(z + k, depth + taps - 2) * bins]; };
  Value sums[OWN] = {}, window[OWN + AHEAD], weights[AHEAD];
  VK_UNROLLED for (int k = 0; k < OWN; k++) window[k] = plane(k);
#pragma unroll 1
  for (int first = 0; first < taps; first += AHEAD) {
    VK_UNROLLED for (int i = 0; i < AHEAD; i++) {
      window[OWN + i] = plane(first + OWN + i);
      weights[i] = first + i < taps ? kernel[(taps - 1 - first - i) * bins] : Value{};
    }
    VK_UNROLLED for (int i = 0; i < AHEAD; i++) {
      VK_UNROLLED for (int k = 0; k < OWN; k++) {
        sums[k] = add_product(sums[k], window[i + k], weights[i]);
      }
    }
    VK_UNROLLED for (int k = 0; k < OWN; k++) window[k] = window[k + AHEAD];
  }
  VK_UNROLLED for (int k = 0; k < OWN; k++) {
    if (z + k < depth)
      out[(z + k) * bins] = sums[k];
  }
#endif
}
