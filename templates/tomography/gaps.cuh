// The transpose of Joseph's method on a GPU, where the detector's columns run down the slices. A
// thread owns the gap between two neighbouring lines of voxels in one slice, and has sums for both
// in registers. About one detector column's rays cross that gap in each view. The thread resamples
// that column at the voxels' heights, once for both lines. A voxel's own sum is what the gaps on
// its two sides give it, so blocks overlap by one gap.
#pragma once

#include "batches.cuh"
#include "rays.cuh"

constexpr int GAPS = 16, SLICES = THREADS / GAPS; // of a block

// The slice and the gap of a thread. A warp takes 4 x 8, whose rays lie close together.
__device__ inline int2 place_gap() {
  constexpr int WIDE = 8;
  int warp = threadIdx.x / 32;
  return {warp / (GAPS / WIDE) * (32 / WIDE) + vk::lane() / WIDE,
          warp % (GAPS / WIDE) * WIDE + vk::lane() % WIDE};
}

// A linear function of the slice.
struct BySlice {
  float first, change;

  __device__ float operator()(float slice) const { return fmaf(slice, change, first); }
};

// A Fan about a block's corner and its patch's. The ray of pixel (c, r) crosses a slice at
// (u + c u_per_column, v + c v_per_column + r v_per_row) / (w + c w_per_column).
struct GapPlan : Patch {
  float w, w_per_column;
  BySlice u, u_per_column, v, v_per_column, v_per_row;
};

// Three rows reach all that a voxel takes from, if they are at most this many to a voxel. Finer
// rows are taken in several passes.
constexpr float FINEST_STEP = 1.5f;

struct GapViews {
  const float *weighted;
  const Fan *fans;
  const Camera *cameras;
  int2 detector;
  Span rows;
  float2 offset; // of the ray in its pixel
  float3 corner; // slice, u and v, as the cameras count them
  int2 extent;   // slices and gaps

  __device__ Image image(int view) const { return view_of(weighted, detector, rows, view); }

  // The pixels that the block needs, as left, top, right and bottom.
  __device__ float4 find_pixels(int view, int depth) const {
    Camera c = cameras[view];
    Extent box;
    float most = 0;
    for (int i = 0; i < 8; i++) {
      float slice = corner.x + (i & 1 ? extent.x - 1 : 0), u = corner.y + (i & 2 ? extent.y : 0);
      float v = corner.z + (i & 4 ? depth - 1 : 0), w = apply(c.w, slice, u, v);
      box.include(apply(c.u, slice, u, v), apply(c.v, slice, u, v), w);
      most = fmaxf(most, fabsf(__fdividef(c.v.z, w)));
    }
    float slack = image(view).slack(), reach = 1.5f * ceilf(1.01f * most / FINEST_STEP) + slack;
    return {quad_start(fmaxf(ceilf(box.left - offset.x - slack), 0)),
            ceilf(box.top - offset.y - reach),
            fminf(floorf(box.right - offset.x + slack), detector.x - 1),
            floorf(box.bottom - offset.y + reach)};
  }

  // In f64, as the large parts cancel.
  __device__ GapPlan plan(int view, int depth) const {
    auto [left, top, right, bottom] = find_pixels(view, depth);
    const Fan &fan = fans[view];
    if (fan.view < 0 || left > right || bottom < rows.first || top >= rows.stop())
      return {};
    double column = double(left) - middle(detector.x) + offset.x;
    double row = double(top) - middle(detector.y) + offset.y;
    auto at = [&](Affine f) { return f.per_column * column + f.per_row * row + f.constant; };
    auto local = [&](double start, double heading, double w, double origin) {
      return BySlice{float(start + corner.x * heading - origin * w), float(heading)};
    };
    return {patch_of(image(view), left, top, right - left + 1, bottom - top + 1, 1),
            float(at(fan.w)),
            fan.w.per_column,
            local(at(fan.start_u), at(fan.u), at(fan.w), corner.y),
            local(fan.start_u.per_column, fan.u.per_column, fan.w.per_column, corner.y),
            local(at(fan.start_v), at(fan.v), at(fan.w), corner.z),
            local(fan.start_v.per_column, fan.v.per_column, fan.w.per_column, corner.z),
            local(fan.start_v.per_row, fan.v.per_row, 0, 0)};
  }
};

// A place among a column's rows, with 24 bits after the point. One instruction steps it, one finds
// the row's address and one the fraction.
struct Cursor {
  static constexpr float UNIT = 0x1p125f; // takes fraction() to a share of a row
  static constexpr int BIAS = 128;        // rows, so that it may step either way
  u32 start, place, step;

  // `byte` is row 0's, and rows are `pitch` bytes apart.
  __device__ Cursor(u32 byte, u32 pitch, float first, float rows_a_step) {
    float whole = floorf(first);
    start = byte + (int(whole) - BIAS) * pitch;
    place = (u32(BIAS) << 24) + u32((first - whole) * 0x1p24f);
    step = int(rows_a_step * 0x1p24f);
  }

  __device__ u32 byte(u32 pitch) const {
#if __CUDA_ARCH__ >= 610
    return __dp4a(place, pitch << 24, start);
#else
    return start + (place >> 24) * pitch;
#endif
  }

  // The least floats are evenly spaced.
  __device__ float fraction() const {
    return __uint_as_float(place & 0xffffff);
  }
};

template <int DEPTH> struct GapSums {
  float before[DEPTH] = {}, after[DEPTH] = {};

  // The rays of one detector column.
  struct Column {
    const float *floats;
    u32 byte;
    float across;      // the gap, from 0 to 1
    float first, step; // the row at the first voxel, and the rows to the next
  };

  __device__ void add(int k, Column c, float value) {
    before[k] = fmaf(1 - c.across, value, before[k]), after[k] = fmaf(c.across, value, after[k]);
  }

  // For rays that are at least a voxel apart.
  __device__ void add_two_rows(Column c) {
    float apart = fabsf(reciprocal(c.step)), slope = apart * Cursor::UNIT;
    Cursor at(c.byte, ROW_BYTES, c.first, c.step);
#pragma unroll
    for (int k = 0; k < DEPTH; k++, at.place += at.step) {
      float above = __saturatef(fmaf(at.fraction(), -slope, 1));
      float below = __saturatef(fmaf(at.fraction(), slope, 1 - apart));
      u32 byte = at.byte(ROW_BYTES);
      add(k, c,
          fmaf(above, at_byte<float>(c.floats, byte),
               below * at_byte<float>(c.floats + QUAD, byte)));
    }
  }

  // Takes every `stride`th row, which is 1 unless it is STRIDED.
  template <bool STRIDED> __device__ void add_three_rows(Column c, int stride) {
    float apart = fabsf(reciprocal(c.step)), slope = apart * Cursor::UNIT;
    Cursor at(c.byte, ROW_BYTES * stride, c.first + 0.5f, c.step);
#pragma unroll
    for (int k = 0; k < DEPTH; k++, at.place += at.step) {
      float past = fmaf(at.fraction(), slope, -0.5f * apart); // voxels, from the nearest ray
      u32 byte = at.byte(ROW_BYTES * stride);
      float nearest = at_byte<float>(c.floats, byte);
      float value =
          STRIDED ? __saturatef(1 - fabsf(past)) * nearest : fmaf(-fabsf(past), nearest, nearest);
      value = fmaf(__saturatef(1 - apart - past),
                   at_byte<float>(c.floats, byte - ROW_BYTES * stride), value);
      add(k, c,
          fmaf(__saturatef(1 - apart + past), at_byte<float>(c.floats, byte + ROW_BYTES * stride),
               value));
    }
  }

  __device__ void add_column(Column c) {
    if (fabsf(c.step) <= 1.000001f)
      return add_two_rows(c);
    if (fabsf(c.step) <= FINEST_STEP)
      return add_three_rows<false>(c, 1);
    int passes = ceilf(fabsf(c.step) / FINEST_STEP);
#pragma unroll 1
    for (int pass = 0; pass < passes; pass++)
      add_three_rows<true>({c.floats, c.byte + ROW_BYTES * pass, c.across,
                            __fdividef(c.first - pass, passes), __fdividef(c.step, passes)},
                           passes);
  }

  // Adds the view's column number `turn` of those that cross the gap, and says if there are more.
  // `start` is where the patch's copy lies among `floats`.
  __device__ bool add_turn(const float *floats, int start, const GapPlan &plan, float2 own,
                           float turn) {
    if (plan.width == 0)
      return false;
    auto [slice, gap] = own;
    float u = plan.u(slice), u_per_column = plan.u_per_column(slice);
    // Two gaps find the edge between them by the same arithmetic, so every ray has one owner.
    auto edge = [&](float line) {
      float column =
          fmaf(line, plan.w, -u) * reciprocal(fmaf(-line, plan.w_per_column, u_per_column));
      return ceilf(fminf(fmaxf(column, 0), plan.width));
    };
    float near = edge(gap), far = edge(gap + 1);
    float column = fminf(near, far) + turn, stop = fmaxf(near, far);
    float w = fmaf(column, plan.w_per_column, plan.w);
    // Steeper rays have another axis, and may even lie in the slice.
    if (column < stop &&
        fabsf(fmaf(column, plan.u_per_column.change, plan.u.change)) < 3 * fabsf(w)) {
      float across = fmaf(fmaf(column, u_per_column, u), reciprocal(w), -gap);
      float v = fmaf(column, plan.v_per_column(slice), plan.v(slice));
      float per_v = reciprocal(plan.v_per_row(slice));
      add_column({floats, u32(4 * (start + plan.place(column))), across, -v * per_v, w * per_v});
    }
    return column + 1 < stop;
  }

  // Often only a few of a warp's gaps have a second column, and other gaps in each view. So those
  // wait until all views have had their first, and then each thread takes only its own.
  __device__ void add_batch(const float *floats, Batch<GapPlan> batch, float2 own) {
    u32 waiting = 0xffffffff >> (32 - batch.count);
    for (float turn = 0; waiting; turn++) {
#pragma unroll 1
      for (u32 left = waiting; left; left &= left - 1) {
        int i = __ffs(left) - 1;
        if (!add_turn(floats, batch.starts[i], batch.plans[i], own, turn))
          waiting ^= 1u << i;
      }
    }
  }
};
