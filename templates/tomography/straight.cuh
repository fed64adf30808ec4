// How a GPU samples a line that runs straight down a Patch. Each row is first interpolated between
// the line's two columns, which costs two loads, so the aim is to visit few rows more than there
// are samples. Registers cannot be indexed, and that takes a way for each range of steps:
//   SLIDING      Samples at most a row apart reuse the row before.
//   RUNS_OF_...  Where they are about a row apart, each of a run of samples lies within a row of
//                its own one of consecutive rows, and takes the row above or below with it.
//   PAIRS        Each sample visits its own two rows.
#pragma once

#include "batches.cuh"
#include "lines.cuh"

enum Way { NOTHING, UNCOPIED, SLIDING, RUNS_OF_16, RUNS_OF_8, RUNS_OF_4, PAIRS };

// For steps from `least` to `most` rows.
__device__ inline Way choose_way(float least, float most) {
  float drift = fmaxf(1 - least, most - 1);
  if (drift <= 1.f / 15)
    return RUNS_OF_16;
  if (least >= 0 && most <= 1.000001f)
    return SLIDING;
  return drift <= 1.f / 7 ? RUNS_OF_8 : drift <= 1.f / 3 ? RUNS_OF_4 : PAIRS;
}

struct StraightPlan : Patch {
  float left, top, down;
  Way way;
};

// `samples` is how many the block will take. A run reads a row more on each side than they need.
__device__ inline StraightPlan plan_straight(Footprint f, Image image, int samples) {
  constexpr StraightPlan in_place = {{}, 0, 0, 0, UNCOPIED};
  if (!f.is_bounded)
    return in_place;
  if (f.misses(image))
    return {};
  float slack = image.slack(), left = quad_start(f.left - slack);
  float top = floorf(f.top - slack) - 1, bottom = floorf(f.bottom + slack) + 2;
  float width = floorf(f.right + slack) - left + 2, height = bottom - top + 1;
  if (!((width + 3) * (height + 3) <= min(2 * samples, BATCH_FLOATS)) || image.stride >> 31)
    return in_place;
  if (f.most < 0)
    return {patch_of(image, left, bottom, width, height, -1), left, bottom, -1,
            choose_way(-f.most, -f.least)};
  return {patch_of(image, left, top, width, height, 1), left, top, 1, choose_way(f.least, f.most)};
}

struct Straight {
  const float *floats;
  u32 left, right; // bytes from `floats`
  float left_weight, right_weight, first, step;

  // The line's value in the row that is `row` after those addresses, less `base`.
  __device__ float row_less(u32 at_left, u32 at_right, int row, float base) const {
    float second = fmaf(right_weight, at_byte<float>(floats + row * QUAD, at_right), -base);
    return fmaf(left_weight, at_byte<float>(floats + row * QUAD, at_left), second);
  }

  // The addresses are held as subnormal floats, which add as integers do and at a GPU's full speed,
  // so one multiply-add moves each on, or not, with no branch.
  template <int DEPTH> __device__ void slide(float (&sums)[DEPTH]) const {
    int row = first;
    float at_left = __uint_as_float(left + ROW_BYTES * row);
    float at_right = __uint_as_float(right + ROW_BYTES * row);
    float above = row_less(__float_as_uint(at_left), __float_as_uint(at_right), 0, 0), rise = 0,
          fraction = first - row;
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
      if (k > 0) {
        fraction += step;
        float moves = fraction >= 1;
        above = fmaf(moves, rise, above), fraction -= moves;
        at_left = fmaf(moves, __uint_as_float(ROW_BYTES), at_left);
        at_right = fmaf(moves, __uint_as_float(ROW_BYTES), at_right);
      }
      rise = row_less(__float_as_uint(at_left), __float_as_uint(at_right), 1, above);
      sums[k] += fmaf(fraction, rise, above);
    }
  }

  template <int RUN, int DEPTH> __device__ void take_runs(float (&sums)[DEPTH]) const {
    float drift = step - 1;
#pragma unroll
    for (int start = 0; start < DEPTH; start += RUN) {
      float rounded = fmaf(start + middle(RUN), drift, first) + ROUNDER;
      float offset = first - (rounded - ROUNDER);
      u32 shift = ROW_BYTES * (__float_as_uint(rounded) - ROUNDER_BITS);
      auto row = [&](int k) { return row_less(left + shift, right + shift, k, 0); };
      float above = row(start - 1), own = row(start);
#pragma unroll
      for (int k = start; k < start + RUN; k++) {
        float below = row(k + 1), t = fmaf(k, drift, offset);
        sums[k] += fmaf(fabsf(t), (t > 0 ? below : above) - own, own);
        above = own, own = below;
      }
    }
  }

  template <int DEPTH> __device__ void take_pairs(float (&sums)[DEPTH]) const {
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
      float t = fmaf(k, step, first), rounded = t - 0.5f + ROUNDER;
      u32 shift = ROW_BYTES * (__float_as_uint(rounded) - ROUNDER_BITS);
      float above = row_less(left + shift, right + shift, 0, 0);
      float rise = row_less(left + shift, right + shift, 1, above);
      sums[k] += fmaf(t - (rounded - ROUNDER), rise, above);
    }
  }

  template <int DEPTH> __device__ void add_to(float (&sums)[DEPTH], Way way) const {
    if (way == SLIDING)
      slide(sums);
    else if (way == RUNS_OF_16)
      take_runs<16>(sums);
    else if (way == RUNS_OF_8)
      take_runs<8>(sums);
    else if (way == RUNS_OF_4)
      take_runs<4>(sums);
    else
      take_pairs(sums);
  }
};

// `start` is where the patch's copy lies among `floats`.
template <bool WEIGHTED, int DEPTH>
__device__ void add_straight(float (&at)[DEPTH], const float *floats, int start,
                             const StraightPlan &plan, Line line, int width) {
  float scale = reciprocal(line.w), on_image = line.u * scale, u = on_image - plan.left;
  int column = u;
  float weight = WEIGHTED ? scale * scale : 1, right_weight = (u - column) * weight;
  Straight straight = {floats,
                       u32(4 * (start + plan.place(column))),
                       u32(4 * (start + plan.place(column + 1))),
                       weight - right_weight,
                       right_weight,
                       plan.down * fmaf(line.v, scale, -plan.top),
                       plan.down * line.dv * scale};
  if (on_image > -1 && on_image < width)
    straight.add_to(at, plan.way);
}

template <int DEPTH, bool WEIGHTED, class Scan>
__device__ void gather_straight(const Scan &scan, Sums<DEPTH, true, WEIGHTED> &sums) {
  alignas(16) __shared__ float floats[BATCH_FLOATS];
  struct Plan : StraightPlan {
    decltype(scan.stage(0)) stage;
  };
  auto planner = [&](int step) {
    return Plan{plan_straight(scan.footprint(step), scan.image(step), THREADS * scan.count),
                scan.stage(step)};
  };
  for_each_batch(floats, scan.steps, planner, [&](Batch<Plan> batch) {
    for (int i = 0; i < batch.count; i++) {
      const Plan &plan = batch.plans[i];
      int step = batch.first + i;
      if (!scan.has_line(0)) // not before the loop, whose counters then stay the same in a warp
        continue;
      if (plan.way > UNCOPIED)
        add_straight<WEIGHTED>(sums.at, floats, batch.starts[i], plan, scan.line(0, plan.stage),
                               scan.image(step).width);
      else if (plan.way == UNCOPIED)
        sums.add_in_place(scan.image(step), scan.line(0, plan.stage), scan.count);
    }
  });
}
