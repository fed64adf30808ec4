// Fills the tables of an FftPlan, with a thread for each sample. Angles are exact fractions of a
// turn, and are evaluated in f64.
//
// %param T dtype f32,f64
// %block 256
// %option one_thread
// %precompile T=f32,f64
#include "fft.cuh"
#include "loops.cuh"

using T = %(T)s;
using Value = vk::Complex<T>;

// exp(-2 pi i part / whole)
__device__ Value root(i64 part, i64 whole) {
  f64 half_turns = 2.0 * (part % whole) / whole;
  return {T(cospi(half_turns)), T(-sinpi(half_turns))};
}

// A sample's number has a digit for each pass, and a bin's has the same ones in reverse.
__device__ int slot_of(const FftPlan &plan, int i) {
  int slot = 0;
  for (int p = 0; p < plan.pass_count; p++)
    slot += i / plan.passes[p].span % plan.passes[p].radix * plan.passes[p].stride;
  return slot;
}

__device__ int place_of(const FftPlan &plan, int k) {
  int place = 0;
  for (int p = 0; p < plan.pass_count; k /= plan.passes[p++].radix)
    place += k % plan.passes[p].radix * plan.passes[p].stride;
  return place;
}

__global__ void tabulate(int *slots, int *places, int2 *butterflies, Value *twiddles,
                         FftPlan plan) {
  block_stride(THREADS, [&](int thread) {
    const int i = blockIdx.x * THREADS + thread;
    if (i >= plan.padded)
      return;
    slots[i] = slot_of(plan, i), places[i] = place_of(plan, i);
    for (int p = 0; p < plan.pass_count; p++) {
      const FftPass pass = plan.passes[p];
      const int r = i / pass.span, j = i % pass.span;
      if (i < pass.count)
        butterflies[pass.first + i] = {slot_of(plan, r * pass.radix * pass.span + j), j};
      if (r > 0 && r < pass.radix)
        twiddles[i] = root(r * j, pass.radix * pass.span);
    }
  });
}

// Bluestein's exp(-pi i n^2 / length), and the taps that its product is convolved with.
__global__ void make_chirp(Value *chirp, Value *taps, int length, int padded) {
  for_each_index(padded, [&](i64 i) {
    i64 lag = min(i, padded - i);
    taps[i] =
        lag < length ? root(lag * lag, 2 * length).conjugate().scaled(T(1) / padded) : Value{};
    if (i < length)
      chirp[i] = root(i * i, 2 * length);
  });
}
