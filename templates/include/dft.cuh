// Complex numbers, and the discrete Fourier transform of a few of them in registers.
#pragma once

#include "types.cuh"

#ifdef __CUDA_ARCH__
#define VK_UNROLLED _Pragma("unroll")
#else
#define VK_UNROLLED _Pragma("GCC unroll 16")
#endif

namespace vk {

// V is f32 or f64. On the CPU it may be a SIMD vector of them, which holds several signals.
template <class V> struct alignas(sizeof(V) <= 8 ? 2 * sizeof(V) : 16) Complex {
  V re, im;

  __device__ Complex operator+(Complex b) const { return {re + b.re, im + b.im}; }
  __device__ Complex operator-(Complex b) const { return {re - b.re, im - b.im}; }
  template <class T> __device__ Complex operator*(Complex<T> b) const {
    return {re * b.re - im * b.im, re * b.im + im * b.re};
  }
  template <class T> __device__ Complex scaled(T factor) const {
    return {re * factor, im * factor};
  }
  __device__ Complex conjugate() const { return {re, -im}; }
  __device__ Complex times_i() const { return {-im, re}; }
};

// exp(-2 pi i k / N), by its series, which the compiler sums.
template <class T, int N> struct Roots {
  T re[N], im[N];

  __device__ constexpr Roots() : re(), im() {
    for (int k = 0; k < N; k++) {
      f64 angle = 2 * M_PI * (2 * k > N ? N - k : -k) / N, term = 1, sums[4] = {};
      for (int power = 0; power < 32; power++)
        sums[power % 4] += term, term *= angle / (power + 1);
      re[k] = sums[0] - sums[2], im[k] = sums[1] - sums[3];
    }
  }
};

template <class T, int N, class V> __device__ __forceinline__ void dft(Complex<V> (&x)[N]);

// Opposite samples share their cosines, and opposite bins their sums.
template <class T, int N, class V> __device__ __forceinline__ void dft_of_odd(Complex<V> (&x)[N]) {
  constexpr Roots<T, N> roots;
  Complex<V> first = x[0], sums[N / 2], differences[N / 2];
  VK_UNROLLED for (int n = 1; n <= N / 2; n++) {
    sums[n - 1] = x[n] + x[N - n], differences[n - 1] = x[n] - x[N - n];
    x[0] = x[0] + sums[n - 1];
  }
  VK_UNROLLED for (int k = 1; k <= N / 2; k++) {
    Complex<V> even = first + sums[0].scaled(roots.re[k]), odd = differences[0].scaled(roots.im[k]);
    VK_UNROLLED for (int n = 2; n <= N / 2; n++) {
      even = even + sums[n - 1].scaled(roots.re[n * k % N]);
      odd = odd + differences[n - 1].scaled(roots.im[n * k % N]);
    }
    x[k] = even + odd.times_i(), x[N - k] = even - odd.times_i();
  }
}

// Cooley and Tukey's step.
template <class T, int A, int B, class V>
__device__ __forceinline__ void dft_of_product(Complex<V> (&x)[A * B]) {
  constexpr Roots<T, A * B> roots;
  Complex<V> rows[A][B];
  VK_UNROLLED for (int b = 0; b < B; b++) {
    Complex<V> column[A];
    VK_UNROLLED for (int a = 0; a < A; a++) column[a] = x[B * a + b];
    dft<T>(column);
    VK_UNROLLED for (int a = 0; a < A; a++) {
      Complex<T> root = {roots.re[a * b], roots.im[a * b]};
      rows[a][b] = a * b == 0           ? column[a]
                   : 4 * a * b == A * B ? Complex<V>{column[a].im, -column[a].re}
                                        : column[a] * root;
    }
  }
  VK_UNROLLED for (int a = 0; a < A; a++) {
    dft<T>(rows[a]);
    VK_UNROLLED for (int b = 0; b < B; b++) x[a + A * b] = rows[a][b];
  }
}

// In place, with NumPy's sign. T is the type of V's numbers.
template <class T, int N, class V> __device__ __forceinline__ void dft(Complex<V> (&x)[N]) {
  constexpr int FACTOR = N % 4 == 0 && N > 4 ? 4 : N % 2 == 0 ? 2 : N % 3 == 0 ? 3 : N;
  if constexpr (N == 2) {
    Complex<V> first = x[0];
    x[0] = first + x[1], x[1] = first - x[1];
  } else if constexpr (FACTOR == N) {
    dft_of_odd<T>(x);
  } else {
    dft_of_product<T, FACTOR, N / FACTOR>(x);
  }
}

} // namespace vk
