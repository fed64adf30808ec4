// Removes the stripes of a sinogram, which reconstruct as rings. `profile` sums up each detector
// pixel over the views, the kernels that follow compare it with its neighbours in the row, and
// `correct` applies the verdict. The projections are read three times and written once; the rest
// is per pixel.
//
// %block 256
// %option one_thread
// %precompile
#include "items.cuh"

constexpr int MOST_RADIUS = 50; // these two as in lua/voxkiln/ops/tomography/lib/rings/stripes.lua
constexpr int GROUPS = 24;
constexpr int LEAST_SIDE = 5; // so many neighbours on each side outvote a bad pair
constexpr int APART = 3;      // a spike is measured against the pixels this far away

// What marks a pixel, as a multiple of what its neighbours show.
constexpr float STUCK = 0.05f, JITTERY = 1.5f, SPIKY = 2.5f, DRIFTING = 4;
constexpr float ROUNDING = 1e-5f; // of a value: less activity than this is none

// A lasting edge counts if it is STANDS_OUT times the usual offset. Beside it, what lies between
// ORDINARY times the usual offset and HIDDEN times the edge is taken for a wall. The peak of a wall
// one pixel thick is about twice its edge.
constexpr float STANDS_OUT = 15, ORDINARY = 6, HIDDEN = 4;

// Beside a fainter edge, the rim of a round part is sought. It must fit the means so many times
// better than a parabola does.
constexpr float FAINT = 3, BETTER = 2;

constexpr float ECHO = 0.1f; // at most this much of a symptom shows in the pixels nearby

// A fault is told by what lasts in a pixel, against the most that shows in its neighbours. A thin
// part of the object may linger in one column, but it must pass through the next ones.
struct Symptom {
  float lasting, most;
};

// What is known of one pixel. lib/rings/stripes.lua has its size.
struct Pixel {
  float mean;                 // over all views
  float activity;             // the mean change from one view to the next
  Symptom jitter;             // the typical second difference over the views
  Symptom spikes;             // their range: in three views or more, and in any view
  Symptom drift, sharp_drift; // of its offset: in three groups running, and in any group
  float offset;               // from its neighbours
  float bend;                 // the lasting second difference along the row, without the stripes
  float edge;                 // what a round part would leave in the bends nearby
  float hidden;               // the greatest offset that a round part may cause here
};

// The steps from a pixel to the ends of its window, which stops at the ends of the row.
struct Window {
  int first, last;

  __device__ Window(i64 at, int columns, int radius)
      : first(max(-radius, -int(at % columns))),
        last(min(radius, columns - 1 - int(at % columns))) {}

  // At an end of the row, one side stands for both.
  __device__ int left() const { return first ? first : last; }
  __device__ int right() const { return last ? last : first; }
};

// These give `b` if either is NaN. Unlike fminf and fmaxf, each is one instruction on a CPU.
__device__ float lesser(float a, float b) {
  return a < b ? a : b;
}
__device__ float greater(float a, float b) {
  return a > b ? a : b;
}

__device__ float middle_of(float a, float b, float c) {
  return greater(lesser(a, b), lesser(greater(a, b), c));
}

// How far a value lies outside those to its left and right, which is 0 on an edge.
__device__ float spike(float left, float own, float right) {
  return own - middle_of(left, right, own);
}

// Hoare's selection: afterwards nothing before `rank` is greater, and nothing after it is less.
__device__ void select(float *values, int count, int rank) {
  for (int low = 0, high = count - 1; low < high;) {
    const float pivot = values[rank];
    int i = low, j = high;
    while (i <= j) {
      while (values[i] < pivot)
        i++;
      while (pivot < values[j])
        j--;
      if (i <= j) {
        const float moved = values[i];
        values[i++] = values[j];
        values[j--] = moved;
      }
    }
    low = j < rank ? i : low;
    high = rank < i ? j : high;
  }
}

// Of value(first) to value(last).
template <class F> __device__ float median(int first, int last, F value) {
  float values[2 * MOST_RADIUS + 1];
  const int count = last - first + 1, middle = count / 2;
  for (int n = 0; n < count; n++)
    values[n] = value(first + n);
  select(values, count, middle);
  float below = values[(count - 1) / 2];
  for (int n = 0; count % 2 == 0 && n < middle; n++)
    below = max(below, values[n]);
  return (below + values[middle]) / 2;
}

// What m[0] has over the median of m[first] to m[last]. The slope is taken out first, since on a
// slope a median only returns the middle value.
__device__ float prominence(const float *m, int first, int last) {
  float slope = first < last ? median(first, last - 1, [&](int k) { return m[k + 1] - m[k]; }) : 0;
  return m[0] - median(first, last, [&](int k) { return m[k] - slope * k; });
}

// `means` has a frame for each group of consecutive views. Values that are not finite are left out.
__global__ void profile(float *means, Pixel *found, const float *projections, i64 pixels, int views,
                        int groups) {
  for_each_item(pixels, [&](i64 pixel) {
    float previous = NAN, step = 0, change = 0, total = 0, jitters[GROUPS];
    for (int group = 0, view = 0; group < groups; group++) {
      const int end = i64(views) * (group + 1) / groups;
      f64 sum = 0;
      float jitter = 0;
      int count = 0;
#pragma unroll 4
      for (; view < end; view++) {
        const float value = projections[view * pixels + pixel];
        if (isfinite(value)) {
          const float next_step = is_nan(previous) ? 0 : value - previous;
          sum += value, count++;
          change += fabsf(next_step), jitter += fabsf(next_step - step);
          previous = value, step = next_step;
        }
      }
      means[group * pixels + pixel] = sum / max(count, 1);
      total += means[group * pixels + pixel];
      jitters[group] = jitter / max(count, 1);
    }
    found[pixel].mean = total / groups;
    found[pixel].activity = change / views;
    const float jitter = median(0, groups - 1, [&](int group) { return jitters[group]; });
    found[pixel].jitter = {jitter, jitter};
  });
}

// `count` covers the frames of all groups.
__global__ void find_prominences(float *out, const float *means, i64 count, int columns,
                                 int radius) {
  for_each_item(count, [&](i64 at) {
    const Window w(at, columns, radius);
    out[at] = prominence(means + at, w.first, w.last);
  });
}

// A pixel's offset is the median of its prominence over the groups: a stripe shows in all of them,
// but a part of the object only in those in which it passes by.
__global__ void find_offsets(Pixel *found, const float *means, const float *prominences, int3 size,
                             int radius) {
  const i64 pixels = i64(size.x) * size.y;
  for_each_item(pixels, [&](i64 at) {
    const Window w(at, size.x, radius);
    const int step = min(-w.first, w.last);
    found[at].offset = median(0, size.z - 1, [&](int g) { return prominences[g * pixels + at]; });
    found[at].bend = median(0, size.z - 1, [&](int g) {
      const i64 i = g * pixels + at;
      auto smooth = [&](int k) { return means[i + k] - prominences[i + k]; };
      return smooth(-step) - 2 * smooth(0) + smooth(step);
    });
  });
}

template <class F> __device__ Symptom drift_of(int groups, F strayed) {
  Symptom drift = {};
  float last = 0, last_but_one = 0;
  for (int g = 0; g < groups; g++) {
    const float now = fabsf(strayed(g));
    drift = {fmaxf(drift.lasting, fminf(now, fminf(last, last_but_one))), fmaxf(drift.most, now)};
    last_but_one = last, last = now;
  }
  return drift;
}

// The sharp drift is that of a single pixel, which the object's finest detail hardly imitates.
__global__ void find_drifts(Pixel *found, const float *prominences, int3 size) {
  const i64 pixels = i64(size.x) * size.y;
  for_each_item(pixels, [&](i64 at) {
    const Window w(at, size.x, 1);
    auto strayed = [&](int g, int k) {
      return prominences[g * pixels + at + k] - found[at + k].offset;
    };
    found[at].drift = drift_of(size.z, [&](int g) { return strayed(g, 0); });
    found[at].sharp_drift = drift_of(size.z, [&](int g) {
      return spike(strayed(g, w.first), strayed(g, 0), strayed(g, w.last));
    });
  });
}

struct HighestThree {
  float first = -INFINITY, second = -INFINITY, third = -INFINITY;

  __device__ void add(float value) {
    third = greater(lesser(second, value), third);
    second = greater(lesser(first, value), second);
    first = greater(value, first);
  }
};

// A pixel's spike over the two that are a given distance away, without their offsets.
struct Spike {
  int left, right;
  float left_offset, right_offset;

  __device__ Spike(const Pixel *p, Window w)
      : left(w.left()), right(w.right()), left_offset(p[left].offset - p->offset),
        right_offset(p[right].offset - p->offset) {}
  __device__ float of(const float *p) const {
    return spike(p[left] - left_offset, p[0], p[right] - right_offset);
  }
};

// A spike must show at two distances, or a bad pixel on a slope would lend one to a sound pixel.
// The object's own peaks and valleys may miss the neighbours, so their greatest step counts too.
__global__ void find_spikes(Pixel *found, const float *projections, int3 size) {
  const i64 pixels = i64(size.x) * size.y;
  for_each_item(pixels, [&](i64 at) {
    const Spike near(found + at, {at, size.x, APART}), far(found + at, {at, size.x, 2 * APART});
    HighestThree up, down;
    float previous = NAN, step = 0;
#pragma unroll 4
    for (int view = 0; view < size.z; view++) {
      const float *p = projections + view * pixels + at;
      const float height = middle_of(near.of(p), far.of(p), 0), value = p[0];
      if (isfinite(value)) {
        up.add(height), down.add(-height);
        step = greater(fabsf(value - previous), step), previous = value;
      }
    }
    found[at].spikes = {fmaxf(up.third + down.third, 0), fmaxf(up.first + down.first, step)};
  });
}

// Whether `size` exceeds the median offset of the pixels around.
__device__ bool is_above_usual(float size, const Pixel *found, i64 at, int columns) {
  const Window w(at, columns, MOST_RADIUS);
  int smaller = 0;
  for (int k = w.first; k <= w.last; k++)
    smaller += fabsf(found[at + k].offset) < size;
  return 2 * smaller > w.last - w.first;
}

// A round part about the axis leaves an edge in the same columns through the scan, since the rays
// inside it cross it too. A stripe leaves none. The range of the bends is twice such an edge.
__global__ void find_round_parts(Pixel *found, int2 detector, int radius) {
  for_each_item(i64(detector.x) * detector.y, [&](i64 at) {
    const Window near(at, detector.x, radius);
    float low = INFINITY, high = -INFINITY;
    for (int k = near.first; k <= near.last; k++)
      low = fminf(low, found[at + k].bend), high = fmaxf(high, found[at + k].bend);
    const float edge = found[at].edge = (high - low) / 2;
    found[at].hidden = is_above_usual(edge / STANDS_OUT, found, at, detector.x) ? HIDDEN * edge : 0;
  });
}

// Whether a symptom exceeds `factor` times that of the busier side: at the rim of an object, the
// air beyond it is no measure. `slack` is what the object itself may cause.
__device__ bool shows(const Pixel *p, Window w, Symptom Pixel::*symptom, float factor,
                      float slack) {
  auto most = [&](int k) { return (p[k].*symptom).most; };
  float worst = 0, least = INFINITY;
  for (int k = w.first; k <= w.last; k++)
    worst = fmaxf(worst, (p[k].*symptom).lasting), least = fminf(least, most(k));
  const float own = (p->*symptom).lasting - slack;
  return own > fmaxf(ECHO * worst, factor * least) &&
         (w.first == 0 || own > factor * median(w.first, -1, most)) &&
         (w.last == 0 || own > factor * median(1, w.last, most));
}

// Whether its difference from its neighbours changes, so that no offset can correct it. Even a
// faint rim drifts, as other parts of the object pass before it.
__device__ bool is_erratic(const Pixel *p, Window w, int views, float rounding) {
  const float chance = 6 / sqrtf(views); // by which noise alone makes pixels differ
  const float slack = p->hidden / 2 + rounding;
  return shows(p, w, &Pixel::jitter, JITTERY + chance, slack / 2) ||
         shows(p, w, &Pixel::spikes, SPIKY + chance, slack) ||
         shows(p, w, &Pixel::drift, DRIFTING, slack + p->edge) ||
         shows(p, w, &Pixel::sharp_drift, DRIFTING, slack + p->edge);
}

__device__ bool is_stuck(const Pixel *p, Window w, float rounding) {
  const float usual = median(w.first, w.last, [&](int k) { return p[k].activity; });
  return usual > rounding && p->activity < STUCK * usual;
}

// A pixel's excess is NaN if it is bad, and else its offset.
__global__ void diagnose(float *excess, const Pixel *found, const float *means, int3 size,
                         int radius) {
  for_each_item(i64(size.x) * size.y, [&](i64 at) {
    const Window near(at, size.x, radius), sides(at, size.x, max(radius, LEAST_SIDE));
    const float level = median(near.first, near.last, [&](int k) { return fabsf(means[at + k]); });
    const float rounding = ROUNDING * (level + fabsf(means[at]));
    const bool is_bad = is_stuck(found + at, near, ROUNDING * level) ||
                        (size.x > LEAST_SIDE && is_erratic(found + at, sides, size.z, rounding));
    excess[at] = is_bad ? NAN : found[at].offset;
  });
}

struct Fit {
  float squares, own; // of the residuals, and the middle pixel's
};

// Fits a line and a multiple of shape(k) to the means, by least squares. It leaves out bad pixels,
// and stripes that are too strong for the edge to cause.
template <class F>
__device__ Fit fit_means(const Pixel *p, const float *excess, Window w, F shape) {
  float n = 0, x = 0, s = 0, m = 0, xx = 0, xs = 0, xm = 0, ss = 0, sm = 0, mm = 0;
  // Unrolled, its count meets the fault of engine/device/cuda/negation.h, and loads slowly.
#pragma unroll 1
  for (int k = w.first; k <= w.last; k++) {
    const float height = shape(k) - shape(0), mean = p[k].mean - p->mean;
    if (fabsf(excess[k]) < HIDDEN * p->edge) {
      n += 1, x += k, s += height, m += mean;
      xx += k * k, xs += k * height, xm += k * mean;
      ss += height * height, sm += height * mean, mm += mean * mean;
    }
  }
  // The constant is eliminated, and then the slope.
  xx -= x * x / n, xs -= x * s / n, xm -= x * m / n;
  ss -= s * s / n + xs * xs / xx, sm -= s * m / n + xs * xm / xx, mm -= m * m / n + xm * xm / xx;
  const float scale = sm / ss, slope = (xm - scale * xs) / xx;
  return {mm - scale * sm, (scale * s + slope * x - m) / n};
}

// The shadow of a round part starts as a square root, here averaged over a pixel.
__device__ float rim_shadow(float depth) {
  const float far = fmaxf(depth + 0.5f, 0), near = fmaxf(depth - 0.5f, 0);
  return far * sqrtf(far) - near * sqrtf(near);
}

// A median rounds off the foot of such a shadow, and taking that for stripes would move the part's
// surface. So where a rim is, an offset counts only as far as the pixel also stands out from that.
__device__ float beside_rim(float offset, const Pixel *p, const float *excess, Window w,
                            int radius) {
  Fit best = {fit_means(p, excess, w, [](int k) { return float(k * k); }).squares / BETTER, offset};
  for (int side = -1; side <= 1; side += 2)
    for (float foot = -radius; foot <= radius; foot += 0.5f) {
      const Fit rim = fit_means(p, excess, w, [&](int k) { return rim_shadow(side * k - foot); });
      if (rim.squares < best.squares && isfinite(rim.squares + rim.own))
        best = rim;
    }
  return middle_of(offset, best.own, 0);
}

// Where the projections curve, every pixel stands out alike. That is no stripe, so it is taken
// back. Nor is the peak at the wall of a round part.
__global__ void refine(float *out, const float *excess, const Pixel *found, int2 detector,
                       int radius) {
  for_each_item(i64(detector.x) * detector.y, [&](i64 at) {
    const Window w(at, detector.x, radius);
    auto sound = [&](int k) { return is_nan(excess[at + k]) ? 0 : excess[at + k]; };
    const float offset = excess[at] - median(w.first, w.last, sound);
    const bool is_wall = fabsf(offset) < found[at].hidden &&
                         is_above_usual(fabsf(offset) / ORDINARY, found, at, detector.x);
    if (is_wall)
      out[at] = 0;
    else if (fabsf(excess[at]) < HIDDEN * found[at].edge &&
             is_above_usual(found[at].edge / FAINT, found, at, detector.x))
      out[at] = beside_rim(offset, found + at, excess + at, {at, detector.x, radius + 2}, radius);
    else
      out[at] = offset;
  });
}

// A bad pixel, or a value that is not finite, is interpolated from the nearest sound ones.
__global__ void correct(float *out, const float *projections, int3 size, const float *excess) {
  for_each_voxel({size.x, size.y, size.z}, [&](int column, int row, int, i64 at) {
    auto corrected = [&](int k) {
      bool is_inside = u32(column + k) < u32(size.x);
      return is_inside ? projections[at + k] - excess[i64(row) * size.x + column + k] : NAN;
    };
    float value = corrected(0), sum = 0, weights = 0;
    for (int side = -1; side <= 1 && !isfinite(value); side += 2) {
      int k = 1;
      while (k < MOST_RADIUS && !isfinite(corrected(side * k)))
        k++;
      if (isfinite(corrected(side * k)))
        sum += corrected(side * k) / k, weights += 1.f / k;
    }
    out[at] = isfinite(value) ? value : weights ? sum / weights : 0;
  });
}
