// What lies beyond the ends of an axis. The modes are SciPy's.
#pragma once

#include "types.cuh"

enum Border { NEAREST, REFLECT, MIRROR, WRAP, CONSTANT }; // as in lua/voxkiln/kit/border.lua

// As fold, for a `border` that the compiler knows. It has no branches then, so equal calls are
// merged, and the loads that follow them are in flight together.
__device__ inline int fold_always(int at, int length, int border) {
  if (border == CONSTANT)
    return u32(at) < u32(length) ? at : -1;
  if (border == NEAREST)
    return min(max(at, 0), length - 1);
  u32 period = border == WRAP ? length : max(2u * (length - (border == MIRROR)), 1u);
  u32 rest = u32(at < 0 ? ~at : at) % period, phase = at < 0 ? period - 1 - rest : rest;
  return phase < u32(length) ? phase : period - phase - (border == REFLECT);
}

// The position that stands for `at`, or -1 where the constant does.
__device__ inline int fold(int at, int length, int border) {
  if (u32(at) < u32(length))
    return at;
  return border == CONSTANT ? -1 : fold_always(at, length, border);
}
