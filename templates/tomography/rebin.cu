// Small stacks that stand for a scan: its views at chosen angles, or their mean, binned on one
// upright detector. What the scan did not measure is NaN. The kernels add to their result, so the
// views may come in batches. A thread has a pixel of the result.
//
// %block 256
// %option one_thread
// %precompile
#include "arc.cuh"
#include "loops.cuh"
#include "upright.cuh"

constexpr float PI = M_PI;

// Pixel (0, 0) of the result is the mean of `bin` upright pixels from `corner` on.
struct Window {
  int2 size, bin, corner;
};

struct View {
  Warp warp;
  float2 shift; // from the first view's upright detector to this one's
};

// `projections` has the rows `held` of the views `present`, and a kernel's `views` are those.
struct Batch {
  const float *projections;
  int2 detector;
  Span held, present;
  Arc arc;

  __device__ bool has(int view) const { return u32(view - present.first) < u32(present.count); }

  // Within half a pixel of the outermost centres, the value is held.
  __device__ float sample(const View &own, int view, float column, float row) const {
    float2 at = own.warp(column + own.shift.x, row + own.shift.y);
    at = arc.step ? arc.curved(at.x, at.y) : at;
    if (!(fabsf(at.x - middle(detector.x)) <= 0.5f * detector.x &&
          fabsf(at.y - middle(detector.y)) <= 0.5f * detector.y))
      return NAN;
    return view_of(projections, detector, held, view)
        .sample(clamp(at.x, 0.f, detector.x - 1.f), clamp(at.y, 0.f, detector.y - 1.f));
  }

  __device__ float binned(const View *views, int view, Window window, int x, int y,
                          float lift) const {
    const View own = views[view -= present.first];
    float sum = 0;
    for (int j = 0; j < window.bin.y; j++)
      for (int i = 0; i < window.bin.x; i++)
        sum += sample(own, view, window.corner.x + x * window.bin.x + i,
                      window.corner.y + y * window.bin.y + j + lift);
    return sum / (window.bin.x * window.bin.y);
  }
};

// The angles from `low` to `high` are blends of two views.
struct Interval {
  float low, high, start, gap;
  int before, after;
};

struct Angles {
  const Interval *intervals; // in order
  int count;
  float period;

  // Null if the scan has no views there. `angle` is brought into the intervals' period.
  __device__ const Interval *find(float &angle) const {
    angle -= period * floorf((angle - intervals[0].low) / period);
    int first = 0;
    for (int left = count; left > 1; left -= left / 2)
      first += intervals[first + left / 2].low <= angle ? left / 2 : 0;
    return angle <= intervals[first].high ? intervals + first : nullptr;
  }
};

// `side` is 1 or -1 where the rows follow the ray to the source half a turn later or earlier.
struct Frame {
  float angle, side;
};

// A cone's rays are sorted into parallel planes, in which views half a turn apart are mirror
// images. `across` is the tangent of a column's fan angle, and `rise` the rows by which a helix
// lifts the central ray to the opposite source.
__global__ void at_angles(float *out, Window window, const Frame *frames, Span range, Batch batch,
                          const View *views, const Interval *intervals, int count, float period,
                          Affine across, float rise) {
  const Angles angles = {intervals, count, period};
  for_each_voxel({window.size.x, window.size.y, range.count}, [&](int x, int y, int z, i64 at) {
    Frame frame = frames[range.first + z];
    float tangent = across(window.corner.x + x * window.bin.x + middle(window.bin.x), 0);
    float fan = atanf(tangent), angle = frame.angle + fan;
    float lift = rise * (frame.side - 2 * fan / PI) * (1 + tangent * tangent);
    float &sum = out[at + i64(range.first) * window.size.x * window.size.y];
    const Interval *between = angles.find(angle);
    if (!between) {
      sum = NAN;
      return;
    }
    // A share within rounding of 0 or 1 leaves the other view unread.
    float share = (angle - between->start) / between->gap;
    share = fabsf(share) < 0.01f ? 0 : fabsf(share - 1) < 0.01f ? 1 : share;
    if (share != 1 && batch.has(between->before))
      sum += (1 - share) * batch.binned(views, between->before, window, x, y, lift);
    if (share != 0 && batch.has(between->after))
      sum += share * batch.binned(views, between->after, window, x, y, lift);
  });
}

// Views are added in their order, so the batches do not change the rounding.
__global__ void weighted_sum(float *out, Window window, const float *weights, Batch batch,
                             const View *views) {
  for_each_voxel({window.size.x, window.size.y, 1}, [&](int x, int y, int, i64 at) {
    float sum = out[at];
    for (int i = 0; i < batch.present.count; i++)
      sum += weights[i] * batch.binned(views, batch.present.first + i, window, x, y, 0);
    out[at] = sum;
  });
}
