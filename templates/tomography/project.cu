// Joseph's projection, for the rays that march along one axis: a bilinear sample in each slice,
// times the length of a step. A block owns 32 detector columns of 8 neighbouring views, whose rays
// cross nearly the same part of each slice and so share one copy of it, and skips the slices that
// they miss. gather.cuh says why that is fast.
//
// %param AXIS integer 0..2 -- for x, the volume comes with x and y exchanged
// %param UPRIGHT integer 0..1 -- every detector's columns run down the slices
// %param CUBIC integer 0..1
// %param RAYS integer 1..16 = 1 -- along each side of a pixel
// %param NX integer 1..1073741824 late
// %param NY integer 1..1073741824 late
// %param NZ integer 1..1073741824 late
// %block 256
// %option one_thread sliced
// %precompile AXIS=0,1,2 UPRIGHT=1,0 CUBIC=1,0 RAYS=1,2
#include "gather.cuh"
#include "rays.cuh"

constexpr bool UPRIGHT = %(UPRIGHT)s;
constexpr int AXIS = %(AXIS)s, RAYS = %(RAYS)s, DEPTH = 32;
constexpr int COLUMNS = 32, FANS = THREADS / COLUMNS;
constexpr int RESIDENT = UPRIGHT ? 3 : 2; // blocks on a multiprocessor; with more, registers spill

__device__ int2 place(int own) {
  constexpr int PATCH = UPRIGHT ? 4 : 8;
  return place_line<COLUMNS, PATCH>(own);
}

// The rays down one detector column: the first, and the change from each to the next.
struct Sheet {
  Ray first, change;

  __device__ Line in_slice(float slice) const {
    return {fmaf(slice, first.u, first.start_u),   fmaf(slice, first.v, first.start_v),   first.w,
            fmaf(slice, change.u, change.start_u), fmaf(slice, change.v, change.start_v), change.w};
  }
};

__device__ Sheet sheet_of(const Fan &fan, float column, float row) {
  return {fan.ray(column, row),
          {fan.w.per_row, fan.u.per_row, fan.v.per_row, fan.start_u.per_row, fan.start_v.per_row}};
}

struct Slices {
  const float *voxels;
  Span planes;
  const Fan *fans;
  float2 corner; // from the middle of the detector
  int columns, count, steps;
  Sheet sheets[OWN_LINES];
  bool is_wanted[OWN_LINES];

  __device__ Image image(int slice) const {
    i64 area = i64(%(NX)s) * %(NY)s;
    int width = AXIS == 0 ? %(NY)s : %(NX)s;
    if (AXIS == 2)
      return {voxels + slice * area, width, %(NY)s, width, {0, %(NY)s}};
    return {voxels + i64(slice) * width, width, %(NZ)s, area, planes};
  }

  // The slice's place from the middle one.
  __device__ float stage(int slice) const {
    return AXIS == 2 ? planes.first + slice - middle(%(NZ)s) : slice - middle(steps);
  }

  __device__ Footprint footprint(int slice) const {
    Footprint footprint;
#pragma unroll 1
    for (int i = 0; i < 2 * FANS; i++) {
      const Fan &fan = fans[i / 2];
      Sheet sheet = sheet_of(fan, corner.x + i % 2 * (columns - 1), corner.y);
      Line line = sheet.in_slice(stage(slice));
      footprint.include_line(line, DEPTH);
      // A fan's direction is scaled to about 1, and a ray near the slices' plane goes anywhere.
      float sign = copysignf(1, fan.w(corner.x, corner.y));
      footprint.is_bounded &= fminf(sign * line.w, sign * fmaf(DEPTH - 1, line.dw, line.w)) > 0.1f;
    }
    return footprint;
  }

  __device__ bool has_line(int own) const {
    return is_wanted[own];
  }
  __device__ Line line(int own, float slice) const {
    return sheets[own].in_slice(slice);
  }
};

// Adds the shadow of the volume's `planes`, which `voxels` has, to `rows` of `out`, whose size is
// `size`. `fans` holds `groups` blocks' worth.
__global__ void __launch_bounds__(THREADS, RESIDENT)
    project(float *out, int3 size, Span rows, const float *voxels, Span planes, const Fan *fans,
            int groups, Metric metric) {
  int3 block = split_block(divide_up(size.x, COLUMNS), groups);
  int left = block.x * COLUMNS, top = rows.first + block.z * DEPTH;
  Slices slices = {voxels, planes, fans + block.y * FANS};
  slices.columns = min(COLUMNS, size.x - left), slices.count = min(DEPTH, rows.stop() - top);
  slices.steps = AXIS == 0 ? %(NX)s : AXIS == 1 ? %(NY)s : planes.count;
#pragma unroll 1
  for (int ray = 0; ray < RAYS * RAYS; ray++) {
    float2 offset = {ray_offset(ray % RAYS, RAYS), ray_offset(ray / RAYS, RAYS)};
    auto column = [&](int i) { return left + i - middle(size.x) + offset.x; };
    auto row = [&](int k) { return top + k - middle(size.y) + offset.y; };
    slices.corner = {column(0), row(0)};
    for (int own = 0; own < OWN_LINES; own++) {
      const Fan &fan = slices.fans[place(own).y];
      slices.sheets[own] = sheet_of(fan, column(place(own).x), row(0));
      slices.is_wanted[own] = place(own).x < slices.columns && fan.view >= 0;
    }
    Sums<DEPTH, UPRIGHT, false> sums[OWN_LINES];
    gather(slices, sums);
    for (int own = 0; own < OWN_LINES; own++) {
      Fan fan = slices.fans[place(own).y];
      i64 first = Size{size.x, size.y, size.z}.index(left + place(own).x, top, fan.view);
#pragma unroll
      for (int k = 0; k < DEPTH; k++) {
        Ray r = fan.ray(column(place(own).x), row(k));
        if (k < slices.count && slices.is_wanted[own] && fan.claims(r))
          out[first + i64(k) * size.x] +=
              sums[own].at[k] * step_length<%(CUBIC)s>(r, metric) * (1.f / (RAYS * RAYS));
      }
    }
  }
}
