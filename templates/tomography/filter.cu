// The weighting and ramp filter of a filtered backprojection, in one pass over the projections.
// A block takes two detector rows as the real and imaginary parts of one FFT, which the filter,
// being real and even, keeps apart.
//
// %param SHARED integer 0..1 = 1 -- whether a row fits in shared memory; else it is in `scratch`
// %block 256
// %block 128
// %block 64
// %block 32
// %option one_thread
// %option fmad
// %precompile SHARED=1,0
#include "fft.cuh"
#include "loops.cuh"
#include "tails.cuh"
#include "upright.cuh"

constexpr float PI = M_PI;

struct View {
  Warp warp;
  // A pixel's place from the axis and from the source's plane: for a cone beam, over the detector's
  // distance.
  Affine across, up;
  float angle; // radians from the start of the scan
  float gain;
};

struct Scan {
  bool is_cone, is_warped;
  float short_arc; // radians, or 0 if there are no Parker weights
  float overlap;   // how far the detector's shorter side reaches, with the sign of its longer side
  float blend;     // the width of the ramp at each end of the overlap, or 0 for a centred detector
  int columns;     // of the upright detector
  int margin, width; // the result has `margin` more columns before those, and `width` in all
};

using Line = vk::FftLine<float>;
using Value = vk::Complex<float>;

enum { RAMP, SHEPP_LOGAN, COSINE, HANN };

// `f` runs to 1 at the cutoff.
__device__ float window(int kind, float f) {
  if (f > 1)
    return 0;
  if (kind == SHEPP_LOGAN)
    return f > 0 ? sinpif(f / 2) / (PI * f / 2) : 1;
  return kind == COSINE ? cospif(f / 2) : kind == HANN ? (1 + cospif(f)) / 2 : 1;
}

// One block. The ramp is transformed from its taps: sampling |f| instead would shift the result's
// level.
__global__ void prepare(float *response, Value *scratch, FftPlan plan, int kind, float cutoff,
                        float scale) {
  const Line x = {plan, scratch, int(threadIdx.x), int(blockDim.x)};
  const int length = plan.length;
  block_stride(length, [&](int i) {
    int lag = min(i, length - i);
    x.sample(i) = {lag == 0 ? 0.25f : lag % 2 ? -1 / (PI * PI * lag * lag) : 0, 0};
  });
  x.transform();
  block_stride(length, [&](int k) {
    float f = 2.f * min(k, length - k) / length;
    response[k] = x.bin(k).re * window(kind, f / cutoff) / length * scale;
  });
}

// Rises smoothly from 0 to 1 as x goes from 0 to `width`.
__device__ float ease(float x, float width) {
  if (x >= width)
    return 1;
  float s = x > 0 ? sinpif(x / width / 2) : 0;
  return s * s;
}

// A ray's share among the rays that run along the same line.
__device__ float redundancy(Scan scan, float angle, float across) {
  if (scan.short_arc) {
    float spare = scan.short_arc - PI, turn = 2 * atanf(across);
    return ease(angle, spare + turn) * ease(scan.short_arc - angle, spare - turn);
  }
  if (!scan.blend)
    return 1;
  float rise = ease(fabsf(across) - (fabsf(scan.overlap) - scan.blend), scan.blend);
  return across * scan.overlap > 0 ? 1 + rise : 1 - rise;
}

__device__ float upright_pixel(Image image, const View &view, Scan scan, int column, int row,
                               bool is_extended) {
  if (!scan.is_warped)
    return image.at(column, row);
  return is_extended ? view.warp.sample_to_end(image, column, row)
                     : view.warp.sample(image, column, row);
}

// Two tails for each row, with the same arguments as `filter`. Rows count in whole pairs.
__global__ void fit_tails(Tail *tails, Span rows, const float *projections, int2 detector,
                          Span held, int count, const View *views, Scan scan) {
  const Size work = {2, divide_up(rows.count, 2) * 2, count};
  for_each_voxel(work, [&](int side, int row, int index, i64 i) {
    const View &view = views[index];
    auto value_at = [&](float across) {
      float column = (across - view.across.constant) / view.across.per_column;
      int left = clamp(int(column), 0, max(scan.columns - 2, 0));
      Image image = view_of(projections, detector, held, index);
      float first = upright_pixel(image, view, scan, left, rows.first + row, true);
      float second = upright_pixel(image, view, scan, left + 1, rows.first + row, true);
      return first + (column - left) * (second - first);
    };
    tails[i] = fit_tail(value_at, view.across(side * (scan.columns - 1), 0), scan.is_cone);
  });
}

// The line is a circle, so the tail before the first column lies at its far end.
__device__ void load_rows(const Line &x, Image image, const View &view, Scan scan, int row,
                          const Tail *tails) {
  block_stride(x.plan.length, [&](int i) {
    int column = i - scan.margin;
    if (tails && 2 * column > x.plan.length + scan.columns)
      column -= x.plan.length;
    const bool is_beyond = u32(column) >= u32(scan.columns);
    if (!tails && is_beyond) {
      x.sample(i) = {0, 0};
      return;
    }
    float across = view.across(column, 0),
          weight = view.gain * redundancy(scan, view.angle, across);
    auto weighted = [&](int j) {
      float value = is_beyond
                        ? tails[2 * (j - row) + (column > 0)].at(miss_squared(across, scan.is_cone))
                        : upright_pixel(image, view, scan, column, j, tails);
      float up = view.up(0, j);
      return value * weight * (scan.is_cone ? rsqrtf(1 + across * across + up * up) : 1);
    };
    x.sample(i) = {weighted(row), weighted(row + 1)};
  });
}

// `out` has `rows` of the upright detector, and `projections` those that are `held` of the real
// one, for `count` views. `scratch` has room for a line for each block. Without `tails`, rows end
// at their last column.
__global__ void __launch_bounds__(THREADS)
    filter(float *out, Span rows, const float *projections, int2 detector, Span held, int count,
           const View *views, Scan scan, FftPlan plan, const float *response, Value *scratch,
           const Tail *tails) {
  extern __shared__ Value nearby[];
  const Line x = {plan, %(SHARED)s ? nearby : scratch + i64(blockIdx.x) * plan.room,
                  int(threadIdx.x), int(blockDim.x)};
  const int pairs = divide_up(rows.count, 2);
  for (i64 job = blockIdx.x; job < i64(pairs) * count; job += gridDim.x) {
    int view = job / pairs, row = 2 * (job - i64(view) * pairs);
    load_rows(x, view_of(projections, detector, held, view), views[view], scan, rows.first + row,
              tails ? tails + 4 * job : nullptr);
    x.filter([&](int k, Value z) { return z.scaled(response[k]); });
    float *first = out + (i64(view) * rows.count + row) * scan.width;
    block_stride(scan.width, [&](int i) {
      Value z = x.filtered(i);
      first[i] = z.re;
      if (row + 1 < rows.count)
        first[scan.width + i] = z.im;
    });
  }
}
