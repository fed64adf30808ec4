// What a filter sees beyond the ends of an axis. The modes are SciPy's.
#pragma once

#include "types.cuh"

enum Border { NEAREST, REFLECT, MIRROR, WRAP, CONSTANT }; // as in lib/window.lua

// The position that stands for `at`, or -1 where the constant does.
__device__ inline int fold(int at, int length, int border) {
  if (u32(at) < u32(length))
    return at;
  if (border == CONSTANT)
    return -1;
  if (border == NEAREST || length == 1)
    return at < 0 ? 0 : length - 1;
  u32 period = border == WRAP ? length : 2u * (length - (border == MIRROR));
  u32 rest = u32(at < 0 ? ~at : at) % period, phase = at < 0 ? period - 1 - rest : rest;
  return phase < u32(length) ? phase : period - phase - (border == REFLECT);
}
