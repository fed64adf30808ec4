// The arithmetic of one voxel in the primal-dual method for total variation (Chambolle and Pock
// 2011). The state is the change from the input and the dual field, both in units of the weight.
// A voxel that is not finite, or lies outside the volume, is NaN here, and no edge leads to it.
#pragma once

#include "vector.cuh"

// The dual field lies in a ball, so 21 bits of fixed point serve each component, and a voxel moves
// 8 bytes instead of 12. Adding SHIFT rounds to those bits, and leaves them in a float's low end.
constexpr float RADIUS = 1023.f / 1024; // as in lib/total_variation.lua; 1 would need a 22nd bit
constexpr float SHIFT = 12;
constexpr int BITS = 21;

__device__ inline float3 rounded(float3 p) {
  return {p.x + SHIFT - SHIFT, p.y + SHIFT - SHIFT, p.z + SHIFT - SHIFT};
}

__device__ inline u64 packed(float3 p) {
  auto bits = [](float part) { return u64(bit_cast<u32>(part + SHIFT) & ((1 << BITS) - 1)); };
  return bits(p.x) | bits(p.y) << BITS | bits(p.z) << 2 * BITS;
}

__device__ inline float3 unpacked(u64 word) {
  auto part = [](u32 bits) {
    return bit_cast<float>((i32(bits << (32 - BITS)) >> (32 - BITS)) + bit_cast<i32>(SHIFT)) -
           SHIFT;
  };
  return {part(word), part(word >> BITS), part(word >> 2 * BITS)};
}

struct Step {
  float keep;  // the share of the old change in the new one
  float ahead; // how far the new estimate is extrapolated
  float dual;  // the length of the dual step
};

struct Problem {
  float3 slope; // of a difference of 1, along each axis
  float low, high;
};

__device__ inline float or_zero(float difference) {
  return is_nan(difference) ? 0 : difference;
}

// `next` has the three neighbours' values.
__device__ inline float3 gradient(const Problem &problem, float own, float3 next) {
  return float3{or_zero(next.x - own), or_zero(next.y - own), or_zero(next.z - own)} *
         problem.slope;
}

// The exact negative adjoint of `gradient`, since the field stays 0 on edges that lead nowhere.
// `before` has each component at the previous voxel along its axis.
__device__ inline float divergence(const Problem &problem, float3 own, float3 before) {
  const float3 rise = own - before, slope = problem.slope;
  return fmaf(rise.x, slope.x, fmaf(rise.y, slope.y, rise.z * slope.z));
}

__device__ inline float bounded(const Problem &problem, float input, float change) {
  const float least = problem.low - input, most = problem.high - input;
  change = change < least ? least : change;
  return change > most ? most : change;
}

// Updates `change`, and returns the extrapolated estimate.
__device__ inline float step_primal(const Problem &problem, Step step, float input, float &change,
                                    float pull) {
  const float old = change;
  change = bounded(problem, input, fmaf(step.keep, old - pull, pull));
  return input + fmaf(step.ahead, change - old, change);
}

__device__ inline float3 step_dual(Step step, float3 p, float3 slope) {
  p = along(p, slope, step.dual);
  const float square = fmaf(p.x, p.x, fmaf(p.y, p.y, p.z * p.z));
  return p * (square > RADIUS * RADIUS ? RADIUS * rsqrtf(square) : 1);
}
