// Removes the stripes of a sinogram, which reconstruct as rings. `profile` sums up each detector
// pixel over the views, `diagnose` and `refine` compare that with its neighbours in the row, and
// `correct` applies the verdict. The projections are read twice and written once; the rest is per
// pixel.
//
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

constexpr int MOST_RADIUS = 50; // as in lua/voxkiln/ops/tomography/remove_rings.lua
constexpr float STUCK = 0.05f;  // of its neighbours' activity

// A thread for each: a detector has too few pixels to fill the card otherwise.
template <class F> __device__ void for_each_pixel(i64 pixels, F f) {
  const i64 first = vk::block() * THREADS;
  block_stride(min(i64(THREADS), pixels - first), [&](int i) { f(first + i); });
}

// `means` has a frame for each group of consecutive views. `activity` is the mean change from one
// view to the next. Values that are not finite are left out.
__global__ void profile(float *means, float *activity, const float *projections, i64 pixels,
                        int views, int groups) {
  for_each_pixel(pixels, [&](i64 pixel) {
    float previous = NAN, change = 0;
    for (int group = 0, view = 0; group < groups; group++) {
      f64 sum = 0;
      int count = 0;
      for (; view < i64(views) * (group + 1) / groups; view++) {
        float value = projections[view * pixels + pixel];
        if (isfinite(value)) {
          sum += value, count++;
          change += is_nan(previous) ? 0 : fabsf(value - previous), previous = value;
        }
      }
      means[group * pixels + pixel] = sum / max(count, 1);
    }
    activity[pixel] = change / views;
  });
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

// A pixel's excess is NaN if it is stuck. Else it is the median of its prominence over the groups:
// a stripe shows in all of them, but a part of the object only in those in which it passes by.
__global__ void diagnose(float *excess, const float *means, const float *activity, int3 size,
                         int radius) {
  i64 pixels = i64(size.x) * size.y;
  for_each_pixel(pixels, [&](i64 at) {
    const int column = at % size.x;
    int first = max(-radius, -column), last = min(radius, size.x - 1 - column);
    float usual = median(first, last, [&](int k) { return activity[at + k]; });
    auto in_group = [&](int group) { return prominence(means + group * pixels + at, first, last); };
    excess[at] = activity[at] < STUCK * usual ? NAN : median(0, size.z - 1, in_group);
  });
}

// Where the projections curve, every pixel stands out alike. That is no stripe, so it is taken
// back.
__global__ void refine(float *out, const float *excess, int2 detector, int radius) {
  for_each_pixel(i64(detector.x) * detector.y, [&](i64 at) {
    const int column = at % detector.x;
    auto sound = [&](int k) { return is_nan(excess[at + k]) ? 0 : excess[at + k]; };
    out[at] =
        excess[at] - median(max(-radius, -column), min(radius, detector.x - 1 - column), sound);
  });
}

// A stuck pixel, or a value that is not finite, is interpolated from the nearest sound ones.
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
