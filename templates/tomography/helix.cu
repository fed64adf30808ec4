// The backprojection of a helical scan, after Stierstorfer's weighted FBP. Its views have been made
// parallel, so those that lie half a turn apart (a lap) see a voxel along one line. For each such
// phase the voxel takes the mean over the laps that see it, with less weight toward the detector's
// outer rows. A thread owns DEPTH voxels along the axis, which share their column in every view.
//
// %param DEPTH integer 1..8 -- 1 unless the grid's z is along the axis
// %block 256
// %option one_thread sliced fmad
// %precompile DEPTH=8,1
#include "loops.cuh"
#include "rays.cuh"

constexpr int DEPTH = %(DEPTH)s;
constexpr int SIDE = 16;
constexpr float TAPER = 0.3f;       // of the way from the outer rows to the middle one
constexpr float UNSEEN = -INFINITY; // the sum of a voxel that some phase has missed

struct Helix {
  float radius, rise; // of the source; along the axis for each radian
  float first_angle, step;
  int phases, sides; // views in a lap; laps in a turn, which is 1 for an offset detector
  int views, ramp;   // in all, and those at each end that have less weight
  int2 detector;
  float2 sines, ups; // the first column's and the first row's, and the steps to the next
  float middle_up, half_height;
  bool has_round_rows;
};

// Filtered views: some phases of each of some laps, but only those whose numbers are `held`.
struct Laps {
  const float *pixels;
  Span laps, phases, held;
};

struct Means {
  float sums[DEPTH] = {}, weights[DEPTH] = {};
};

__device__ float smooth_step(float x) {
  x = clamp(x, 0.f, 1.f);
  return x * x * (3 - 2 * x);
}

// Where a line of voxels falls between two columns, which are zero beyond the detector.
struct Columns {
  int left, right;
  float left_share, right_share;

  __device__ Columns(float column, int width) {
    int first = floorf(column);
    left = clamp(first, 0, width - 1), right = clamp(first + 1, 0, width - 1);
    left_share = left == first ? 1 - (column - first) : 0;
    right_share = right == first + 1 ? column - first : 0;
  }

  __device__ float in_row(const float *view, i64 start) const {
    return left_share * __ldg(view + start + left) + right_share * __ldg(view + start + right);
  }

  // Beyond the outer rows' centres the value is held.
  __device__ float sample(const float *view, int2 detector, float row) const {
    row = clamp(row, 0.f, detector.y - 1.f);
    int top = row;
    i64 start = i64(top) * detector.x;
    float upper = in_row(view, start),
          lower = in_row(view, top + 1 < detector.y ? start + detector.x : start);
    return upper + (row - top) * (lower - upper);
  }
};

// Adds every `h.sides`th lap from `side` on. In those, the voxels' ray left the source at the angle
// `fan` from the axis, and reaches them after `length` in the plane of the turn.
__device__ void add_laps(Means &means, const float (&heights)[DEPTH], const Helix &h,
                         const Laps &in, int phase, int side, float sine, float fan, float length) {
  const Columns columns((sine - h.sines.x) / h.sines.y, h.detector.x);
  const float start = h.rise * (h.first_angle + phase * h.step + fan), climb = 1 / length;
  const float per_lap = h.rise * h.phases * h.step, per_row = 1 / h.ups.y;
  const float level =
      ((heights[0] + heights[DEPTH - 1]) / 2 - h.middle_up * length - start) / per_lap;
  const float reach =
      (fabsf(heights[DEPTH - 1] - heights[0]) / 2 + h.half_height * length) / fabsf(per_lap);
  int lap = clamp(ceilf(level - reach), float(in.laps.first), float(in.laps.stop()));
  for (lap += (lap ^ side) & (h.sides - 1); lap <= level + reach; lap += h.sides) {
    int view = lap * h.phases + phase;
    if (view >= in.held.stop())
      break;
    if (view < in.held.first)
      continue;
    const float *pixels =
        in.pixels + (i64(lap - in.laps.first) * in.phases.count + phase - in.phases.first) *
                        h.detector.x * h.detector.y;
    const float source = start + lap * per_lap;
    const float share = smooth_step((min(view, h.views - 1 - view) + 1.f) / h.ramp);
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
      float up = (heights[k] - source) * climb;
      float weight = share * smooth_step((h.half_height - fabsf(up - h.middle_up)) *
                                         (1 / (TAPER * h.half_height)));
      means.sums[k] += weight * columns.sample(pixels, h.detector, (up - h.ups.x) * per_row);
      means.weights[k] += weight;
    }
  }
}

// `place` is across the axis, and `turns` has each phase's cosine and sine.
__device__ void add_phases(float (&sums)[DEPTH], float2 place, const float (&heights)[DEPTH],
                           const Helix &h, const Laps &in, const float2 *turns) {
  const bool is_inside = place.x * place.x + place.y * place.y < 0.99f * h.radius * h.radius;
  for (int phase = in.phases.first; phase < in.phases.stop(); phase++) {
    float2 turn = turns[phase];
    float sine = (place.y * turn.x - place.x * turn.y) * (1 / h.radius), fan = asinf(sine);
    float nearer = place.x * turn.x + place.y * turn.y, cosine = sqrtf(1 - sine * sine);
    Means means;
#pragma unroll 1
    for (int side = 0; side < h.sides && is_inside; side++) {
      float sign = 1 - 2 * side, length = h.radius * cosine - sign * nearer;
      add_laps(means, heights, h, in, phase, side, sign * sine, sign * fan,
               h.has_round_rows ? length : length * cosine);
    }
#pragma unroll
    for (int k = 0; k < DEPTH; k++)
      sums[k] =
          means.weights[k] > 0 ? sums[k] + __fdividef(means.sums[k], means.weights[k]) : UNSEEN;
  }
}

// Adds to `out`, which has the planes from `first`. `frame` takes a voxel to its place about the
// axis.
__global__ void __launch_bounds__(THREADS) add_views(float *out, int3 size, int first, Camera frame,
                                                     Helix h, Laps in, const float2 *turns) {
  const Size volume = {size.x, size.y, size.z};
  const int3 block = split_block(divide_up(size.x, SIDE), divide_up(size.y, SIDE));
  block_stride(SIDE * SIDE, [&](int i) {
    int x = block.x * SIDE + i / 128 * 8 + i % 8, y = block.y * SIDE + i / 8 % SIDE;
    int z = block.z * DEPTH, level = DEPTH > 1 ? 0 : first + z;
    if (x >= size.x || y >= size.y)
      return;
    float sums[DEPTH], heights[DEPTH];
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
      int plane = min(z + k, size.z - 1);
      sums[k] = out[volume.index(x, y, plane)], heights[k] = apply(frame.w, x, y, first + plane);
    }
    add_phases(sums, {apply(frame.u, x, y, level), apply(frame.v, x, y, level)}, heights, h, in,
               turns);
#pragma unroll
    for (int k = 0; k < DEPTH; k++)
      if (z + k < size.z)
        out[volume.index(x, y, z + k)] = sums[k];
  });
}

__global__ void clear_unseen(float *out, i64 count) {
  for_each_index(count, [&](i64 i) { out[i] = out[i] == UNSEEN ? 0 : out[i]; });
}
