// The FFT of a line of any length, by a team of a block's threads, in memory that they share.
//
// The length is no parameter, so a new one compiles nothing: kit.fft.plan lists the passes, and
// tables say where everything lies. The passes work in place, and so leave the bins in a scrambled
// order. Taken backwards they start from that order, so filtering never has to sort it. A length
// with a prime factor above 7 becomes a convolution of a longer one, by Bluestein's method.
#pragma once

#include "dft.cuh"

struct FftPass {
  int radix, count; // of its butterflies
  int span;         // how far apart their samples are in the signal
  int stride;       // and in memory, where gaps keep the threads out of each other's banks
  int first;        // in the table of butterflies
};

struct FftPlan {
  int length, padded; // which differ only in Bluestein's method
  int room;           // the values that a line takes, with its gaps
  int pass_count;
  FftPass passes[16];
  const int *slots;        // where each sample lies
  const int *places;       // where the passes leave each bin
  const int2 *butterflies; // the slot of each one's first sample, and its position in the span
  const void *twiddles;    // [r * span + j] is exp(-2 pi i r j / (radix * span))
  const void *chirp, *chirp_spectrum; // null but in Bluestein's method
};

namespace vk {

// Every thread of the block must call `transform` or `filter` together, as they have barriers.
template <class T, class V = T> struct FftLine {
  const FftPlan &plan;
  Complex<V> *values;
  int lane, lanes; // this thread's number in the line's team, and the team's size
  int unit = 1;    // between the slots, where the lines of a block alternate in memory

  // f(i) for this thread's share of the numbers below `count`.
  template <class F> __device__ void share(int count, F f) const {
#pragma unroll 4
    for (int i = lane; i < count; i += lanes)
      f(i);
  }

  __device__ Complex<V> &sample(int i) const {
    return values[plan.slots[i] * unit];
  }

  // After `transform`.
  __device__ Complex<V> &bin(int k) const {
    return values[(plan.chirp ? plan.slots : plan.places)[k] * unit];
  }

  // After `filter`. It is `length` times too large, which a filter's gain can undo for nothing.
  __device__ Complex<V> filtered(int i) const {
    return sample(i).conjugate();
  }

  __device__ void transform() const {
    auto chirp = (const Complex<T> *)plan.chirp, spectrum = (const Complex<T> *)plan.chirp_spectrum;
    if (chirp) {
      __syncthreads();
      share(plan.padded,
            [&](int i) { sample(i) = i < plan.length ? sample(i) * chirp[i] : Complex<V>{}; });
    }
    sweep(chirp != nullptr, [&](int k, Complex<V> z) { return z * spectrum[k]; });
    if (chirp) {
      share(plan.length, [&](int k) { sample(k) = filtered(k) * chirp[k]; });
      __syncthreads();
    }
  }

  // Replaces each bin z by f(k, z), and transforms back. The length must be a kit.fft.length.
  template <class F> __device__ void filter(F f) const {
    sweep(true, f);
  }

private:
  // One loop serves both ways, so that the passes are compiled once. The inverse transform is the
  // conjugate of the conjugate's.
  template <class F> __device__ void sweep(bool comes_back, F f) const {
    const int count = plan.pass_count;
#pragma unroll 1
    for (int way = 0; way <= int(comes_back); way++) {
      if (way == 1)
        share(plan.padded, [&](int k) {
          Complex<V> &z = values[plan.places[k] * unit];
          z = f(k, z).conjugate();
        });
      __syncthreads();
#pragma unroll 1
      for (int p = 0; p < count; p++) {
        any_pass(plan.passes[way ? count - 1 - p : p], way);
        __syncthreads();
      }
    }
  }

  // The radices are those in lua/voxkiln/kit/fft/plan.lua.
  __device__ void any_pass(FftPass p, bool is_back) const {
    switch (p.radix) {
    case 2:
      return pass<2>(p, is_back);
    case 3:
      return pass<3>(p, is_back);
    case 4:
      return pass<4>(p, is_back);
    case 5:
      return pass<5>(p, is_back);
    case 6:
      return pass<6>(p, is_back);
    case 7:
      return pass<7>(p, is_back);
    case 8:
      return pass<8>(p, is_back);
    case 9:
      return pass<9>(p, is_back);
    case 10:
      return pass<10>(p, is_back);
    case 16:
      return pass<16>(p, is_back);
    }
  }

  template <int RADIX> __device__ void pass(FftPass p, bool is_back) const {
#pragma unroll 1
    for (int b = lane; b < p.count; b += lanes) {
      const int2 where = plan.butterflies[p.first + b];
      Complex<V> x[RADIX], *first = values + where.x * unit;
      VK_UNROLLED for (int r = 0; r < RADIX; r++) x[r] = first[r * (p.stride * unit)];
      if (is_back)
        twiddle(x, p.span, where.y);
      dft<T>(x);
      if (!is_back)
        twiddle(x, p.span, where.y);
      VK_UNROLLED for (int r = 0; r < RADIX; r++) first[r * (p.stride * unit)] = x[r];
    }
  }

  template <int RADIX>
  __device__ __forceinline__ void twiddle(Complex<V> (&x)[RADIX], int span, int j) const {
    if (span == 1)
      return;
    const Complex<T> *own = (const Complex<T> *)plan.twiddles + j;
    VK_UNROLLED for (int r = 1; r < RADIX; r++) x[r] = x[r] * own[r * span];
  }
};

} // namespace vk
