// Gaussians and their derivatives along one axis, of any reach, for a run of neighbouring results
// that a thread keeps in registers.
//
// A derivative filters the steps between neighbours, with weights that are summed up to match. So
// it is exactly 0 where the values are constant, and an offset in them costs no digits.
#pragma once

#include "loops.cuh"

constexpr int QUAD = 4; // taps at a time. A reach is even, so they come out whole after the first.

// lua/voxkiln/ops/filters/lib/derivatives.lua makes these.
template <class Real> struct Gaussian {
  const Pack<Real, QUAD> *weights; // after the first tap, for the orders 0, 1 and 2 in turn
  Real first;                      // of the order 0
  int quads;
};

template <class Real, int COUNT> struct Values { Real at[COUNT]; };

// sums[i][c] filters component c of the values from the place i on, by the derivative ORDERS[c].
// read(at, k) gives those at the place at + k, where `at` is a multiple of QUAD.
template <int... ORDERS, class Real, int RUN, int COUNT, class Read>
__device__ void slide(Real (&sums)[RUN][COUNT], Gaussian<Real> g, Read read) {
  constexpr int ORDER[] = {ORDERS...};
  Values<Real, COUNT> held[RUN + QUAD];
#pragma unroll
  for (int i = 0; i < RUN; i++) {
    held[i] = read(0, i);
#pragma unroll
    for (int c = 0; c < COUNT; c++)
      sums[i][c] = ORDER[c] ? 0 : g.first * held[i].at[c];
  }
  // After so many rounds the values are back in their first registers, and need no moving.
#pragma unroll RUN / QUAD + 1
  for (int quad = 0; quad < g.quads; quad++) {
    const Pack<Real, QUAD> weights[] = {g.weights[3 * quad], g.weights[3 * quad + 1],
                                        g.weights[3 * quad + 2]};
#pragma unroll
    for (int k = 0; k < QUAD; k++)
      held[RUN + k] = read(quad * QUAD + RUN, k);
#pragma unroll
    for (int c = 0; c < COUNT; c++)
#pragma unroll
      for (int k = 0; k < QUAD; k++)
#pragma unroll
        for (int i = 0; i < RUN; i++) {
          const Real value = held[i + k + 1].at[c], before = held[i + k].at[c];
          sums[i][c] = fma(weights[ORDER[c]].at[k], ORDER[c] ? value - before : value, sums[i][c]);
        }
#pragma unroll
    for (int i = 0; i < RUN; i++)
      held[i] = held[i + QUAD];
  }
}
