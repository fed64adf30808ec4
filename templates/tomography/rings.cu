// Removes the stripes of a sinogram, which reconstruct as rings. `profile` and `find_extremes` sum
// up each detector pixel over the views. The next four kernels compare that with its neighbours in
// the row, and `correct` applies the verdict. The projections are read three times and written
// once; the rest is per pixel.
//
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

constexpr int MOST_RADIUS = 50; // these two as in lua/voxkiln/ops/tomography/lib/stripes.lua
constexpr int GROUPS = 24;
constexpr int LEAST_SIDE = 5; // so many neighbours on each side outvote a bad pair
constexpr int APART = 3;      // a spike is measured against the pixels this far away

// What marks a pixel, as a multiple of what its neighbours show.
constexpr float STUCK = 0.05f, JITTERY = 1.5f, SPIKY = 2.5f, DRIFTING = 4;
constexpr float ROUNDING = 1e-5f; // of a value: less activity than this is none

// A lasting edge counts if it is this many times the usual offset, and then hides offsets up to
// HIDDEN times its height. The peak of a wall one pixel thick is about twice its edge.
constexpr float STANDS_OUT = 15, HIDDEN = 4;

// What is known of one pixel. lib/stripes.lua has its size.
struct Pixel {
  float activity;          // the mean change from one view to the next
  float jitter;            // the typical second difference over the views
  float spikes, any_spike; // the range of its spikes in three views or more, and in any view
  float drift, any_drift;  // how far its offset strays in three groups running, and in any group
  float offset;            // from its neighbours
  float bend;              // the lasting second difference along the row, without the stripes
};

// A thread for each: a detector has too few pixels to fill the card otherwise.
template <class F> __device__ void for_each_pixel(i64 pixels, F f) {
  const i64 first = vk::block() * THREADS;
  block_stride(min(i64(THREADS), pixels - first), [&](int i) { f(first + i); });
}

// The steps from a pixel to the ends of its window, which stops at the ends of the row.
struct Window {
  int first, last;

  __device__ Window(i64 at, int columns, int radius)
      : first(max(-radius, -int(at % columns))),
        last(min(radius, columns - 1 - int(at % columns))) {}
};

__device__ float middle_of(float a, float b, float c) {
  return fmaxf(fminf(a, b), fminf(fmaxf(a, b), c));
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
  for_each_pixel(pixels, [&](i64 pixel) {
    float previous = NAN, step = 0, change = 0, jitters[GROUPS];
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
      jitters[group] = jitter / max(count, 1);
    }
    found[pixel].activity = change / views;
    found[pixel].jitter = median(0, groups - 1, [&](int group) { return jitters[group]; });
  });
}

struct HighestThree {
  float first = -INFINITY, second = -INFINITY, third = -INFINITY;

  __device__ void add(float value) {
    third = fmaxf(third, fminf(second, value));
    second = fmaxf(second, fminf(first, value));
    first = fmaxf(first, value);
  }
};

// A spike is how far a value lies outside those to its left and right, so an edge makes none.
__global__ void find_extremes(Pixel *found, const float *projections, int3 size) {
  const i64 pixels = i64(size.x) * size.y;
  for_each_pixel(pixels, [&](i64 at) {
    const Window w(at, size.x, APART);
    const int left = w.first ? w.first : w.last, right = w.last ? w.last : w.first;
    HighestThree up, down;
#pragma unroll 4
    for (int view = 0; view < size.z; view++) {
      const float *p = projections + view * pixels + at;
      const float spike = p[0] - middle_of(p[left], p[0], p[right]);
      if (isfinite(spike))
        up.add(spike), down.add(-spike);
    }
    found[at].spikes = fmaxf(up.third + down.third, 0);
    found[at].any_spike = fmaxf(up.first + down.first, 0);
  });
}

// `count` covers the frames of all groups.
__global__ void find_prominences(float *out, const float *means, i64 count, int columns,
                                 int radius) {
  for_each_pixel(count, [&](i64 at) {
    const Window w(at, columns, radius);
    out[at] = prominence(means + at, w.first, w.last);
  });
}

// A pixel's offset is the median of its prominence over the groups: a stripe shows in all of them,
// but a part of the object only in those in which it passes by.
__global__ void summarize(Pixel *found, const float *means, const float *prominences, int3 size,
                          int radius) {
  const i64 pixels = i64(size.x) * size.y;
  for_each_pixel(pixels, [&](i64 at) {
    Pixel &own = found[at];
    own.offset = median(0, size.z - 1, [&](int g) { return prominences[g * pixels + at]; });
    float drift = 0, any_drift = 0, last = 0, last_but_one = 0;
    for (int g = 0; g < size.z; g++) {
      const float strayed = fabsf(prominences[g * pixels + at] - own.offset);
      drift = fmaxf(drift, fminf(strayed, fminf(last, last_but_one)));
      any_drift = fmaxf(any_drift, strayed), last_but_one = last, last = strayed;
    }
    own.drift = drift, own.any_drift = any_drift;
    const Window w(at, size.x, radius);
    const int step = min(-w.first, w.last);
    own.bend = median(0, size.z - 1, [&](int g) {
      const i64 i = g * pixels + at;
      auto smooth = [&](int k) { return means[i + k] - prominences[i + k]; };
      return smooth(-step) - 2 * smooth(0) + smooth(step);
    });
  });
}

// About the height of an edge that stays near the pixel through the scan. A round part about the
// axis makes one, since more of it lies on the rays inside than outside. A stripe makes none.
__device__ float lasting_edge(const Pixel *p, Window w) {
  float low = INFINITY, high = -INFINITY;
  for (int k = w.first; k <= w.last; k++)
    low = fminf(low, p[k].bend), high = fmaxf(high, p[k].bend);
  return (high - low) / 2;
}

// The median of the busier side: at the rim of an object, the air beyond it is no measure.
__device__ float beside(const Pixel *p, Window w, float Pixel::*field) {
  auto of = [&](int k) { return p[k].*field; };
  return fmaxf(w.first < 0 ? median(w.first, -1, of) : 0, w.last > 0 ? median(1, w.last, of) : 0);
}

// Whether its difference from its neighbours changes, so that no offset can correct it. `slack` is
// what the object itself may cause.
__device__ bool is_erratic(const Pixel *p, Window w, int views, float slack) {
  const float chance = 6 / sqrtf(views); // by which noise alone makes jitters differ
  return p->jitter > (JITTERY + chance) * beside(p, w, &Pixel::jitter) + slack ||
         p->spikes > (SPIKY + chance) * beside(p, w, &Pixel::any_spike) + slack ||
         p->drift > DRIFTING * beside(p, w, &Pixel::any_drift) + slack;
}

__device__ bool is_stuck(const Pixel *p, Window w, float rounding) {
  const float usual = median(w.first, w.last, [&](int k) { return p[k].activity; });
  return usual > rounding && p->activity < STUCK * usual;
}

// A pixel's excess is NaN if it is stuck, infinite if it is erratic, and else its offset.
__global__ void diagnose(float *excess, const Pixel *found, const float *means, int3 size,
                         int radius) {
  for_each_pixel(i64(size.x) * size.y, [&](i64 at) {
    const Pixel *p = found + at;
    const Window near(at, size.x, radius), sides(at, size.x, max(radius, LEAST_SIDE));
    const float level = median(near.first, near.last, [&](int k) { return fabsf(means[at + k]); });
    const float rounding = ROUNDING * level, slack = lasting_edge(p, sides) + rounding;
    const bool has_peers = size.x > LEAST_SIDE;
    excess[at] = is_stuck(p, near, rounding)                        ? NAN
                 : has_peers && is_erratic(p, sides, size.z, slack) ? INFINITY
                                                                    : p->offset;
  });
}

// Where the projections curve, every pixel stands out alike. That is no stripe, so it is taken
// back. Nor is the peak beside a lasting edge, which is the wall of a round part.
__global__ void refine(float *out, const float *excess, const Pixel *found, int2 detector,
                       int radius) {
  for_each_pixel(i64(detector.x) * detector.y, [&](i64 at) {
    const Window near(at, detector.x, radius), far(at, detector.x, MOST_RADIUS);
    auto sound = [&](int k) { return isfinite(excess[at + k]) ? excess[at + k] : 0; };
    const float offset = excess[at] - median(near.first, near.last, sound);
    const float edge = lasting_edge(found + at, near);
    auto usual = [&] {
      return median(far.first, far.last, [&](int k) { return fabsf(sound(k)); });
    };
    out[at] = fabsf(offset) < HIDDEN * edge && edge > STANDS_OUT * usual() ? 0 : offset;
  });
}

// A bad pixel, or a value that is not finite, is interpolated from the nearest sound ones.
__global__ void correct(float *out, const float *projections, int3 size, const float *excess,
                        int radius) {
  for_each_voxel({size.x, size.y, size.z}, [&](int column, int row, int, i64 at) {
    auto corrected = [&](int k) {
      bool is_inside = u32(column + k) < u32(size.x);
      return is_inside ? projections[at + k] - excess[i64(row) * size.x + column + k] : NAN;
    };
    float value = corrected(0), sum = 0, weights = 0;
    for (int side = -1; side <= 1 && !isfinite(value); side += 2) {
      int k = 1;
      while (k < radius && !isfinite(corrected(side * k)))
        k++;
      if (isfinite(corrected(side * k)))
        sum += corrected(side * k) / k, weights += 1.f / k;
    }
    out[at] = isfinite(value) ? value : weights ? sum / weights : 0;
  });
}
