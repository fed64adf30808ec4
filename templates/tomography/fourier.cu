// The backprojection of a parallel beam by Fourier's slice theorem: a view's spectrum is a line
// through the slice's. The lines' samples are spread onto a finer grid by a small window, that grid
// is transformed back, and the window's own transform is divided out. Two slices go as the real and
// imaginary parts of one.
//
// A thread gathers one cell for PAIRS pairs of slices, which share its weights. Views are sorted by
// angle, so it visits only those that pass near it, and its sum has a fixed order.
//
// %block 256
// %option one_thread fmad sliced
// %precompile
#include "dft.cuh"
#include "image.cuh"
#include "loops.cuh"

using Value = vk::Complex<float>;

constexpr float PI = M_PI;
constexpr int PAIRS = 16, TILE = 16; // as in lib/fbp/fourier.lua
// The window is Barnett's exponential of a semicircle. On a grid 1.5 times as fine as the slice
// needs, these leave errors of about 3e-4.
constexpr float REACH = 2.5f, STEEPNESS = 10.1f;
// In cycles a column. Interpolation reaches beyond Nyquist's half, and to cut it off there would
// make edges ring.
constexpr float HIGHEST = 0.75f, FADE = 0.2f;

struct View {
  int number;
  float angle;    // of `step`, from 0 to pi
  float2 step;    // in cells, from one bin to the next
  int column;     // nearest to where the slices' middle voxel falls
  float fraction; // of a column, from there to that voxel
  float row, rows_per_slice;
  float gain;
};

// The window's logarithm.
__device__ float steepness_at(float offset) {
  float t = offset * (1 / REACH);
  return STEEPNESS * (sqrtf(fmaxf(1 - t * t, 0)) - 1);
}

// The bin or the cell that has a frequency.
__device__ int wrapped(int frequency, int length) {
  return frequency < 0 ? frequency + length : frequency;
}

// A line of `length` for each view of each pair of `slices`, which starts at the view's `column`.
__global__ void take_rows(Value *lines, int length, Span slices, const float *filtered,
                          int2 detector, Span held, const View *views, int count) {
  const View view = views[blockIdx.x % count];
  const Image image = view_of(filtered, detector, held, view.number);
  const int z = slices.first + 2 * (blockIdx.x / count);
  const int start = (view.column % length + length) % length;
  auto sample = [&](int column, int slice) {
    if (slice >= slices.stop() || column >= detector.x)
      return 0.f;
    const float row = clamp(fmaf(slice, view.rows_per_slice, view.row), -1.f, float(detector.y));
    const float top = floorf(row), upper = image.at(column, top);
    return view.gain * fmaf(row - top, image.at(column, top + 1) - upper, upper);
  };
  block_stride(length, [&](int i) {
    const int column = i + start < length ? i + start : i + start - length;
    lines[i64(blockIdx.x) * length + i] = {sample(column, z), sample(column, z + 1)};
  });
}

// The first view whose angle is not below this one.
__device__ int first_from(const View *views, int count, float angle) {
  int low = 0, high = count;
  while (low < high) {
    int middle = (low + high) / 2;
    if (views[middle].angle < angle)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// f(number) for each view whose line may pass through the window about a cell.
template <class F> __device__ void each_view_near(float2 cell, const View *views, int count, F f) {
  const float sine = 1.42f * REACH * rsqrtf(cell.x * cell.x + cell.y * cell.y + 1e-6f);
  int first = 0, visits = count;
  if (sine < 0.9f) {
    const float spread = asinf(sine) + 1e-5f;
    const float low = fmodf(atan2f(cell.y, cell.x) - spread + 2 * PI, PI), high = low + 2 * spread;
    first = first_from(views, count, low);
    visits = first_from(views, count, high > PI ? high - PI : high) + (high > PI) * count - first;
  }
  for (int i = first; i < first + visits; i++)
    f(i < count ? i : i - count);
}

// The bins of a line whose coordinate along one axis is within the window about `at`.
__device__ float2 bins_near(float at, float step) {
  const float inverse = 1 / (step + copysignf(1e-20f, step));
  const float a = (at - REACH) * inverse, b = (at + REACH) * inverse;
  return inverse > 0 ? float2{a, b} : float2{b, a};
}

// A bin's factor: the direct method's linear interpolation, and the shift to the middle voxel.
__device__ Value response(float frequency, float fraction) {
  const float angle = PI * frequency, s = angle * angle;
  const float sinc = 1 + s * (-1 / 6.f + s * (1 / 120.f + s * (-1 / 5040.f + s * (1 / 362880.f))));
  const float t = fminf((HIGHEST - fabsf(frequency)) * (1 / FADE), 1), fade = t * t * (3 - 2 * t);
  return Value{__cosf(2 * angle * fraction), __sinf(2 * angle * fraction)}.scaled(sinc * sinc *
                                                                                  fade);
}

struct Spectra {
  const Value *bins; // of each view of each pair
  const View *views;
  int length, count, pairs;
};

__device__ __forceinline__ void add_near(Value (&sums)[PAIRS], float2 cell, const Spectra &in) {
  const int highest = HIGHEST * in.length;
  const float per_bin = 1.f / in.length;
  each_view_near(cell, in.views, in.count, [&](int number) {
    const float2 step = in.views[number].step;
    const float2 in_x = bins_near(cell.x, step.x), in_y = bins_near(cell.y, step.y);
    const int first = ceilf(clamp<float>(fmaxf(in_x.x, in_y.x), -highest, in.length));
    const int last = floorf(clamp<float>(fminf(in_x.y, in_y.y), -in.length, highest));
    for (int k = first; k <= last; k++) {
      const float window =
          __expf(steepness_at(fmaf(k, step.x, -cell.x)) + steepness_at(fmaf(k, step.y, -cell.y)));
      const Value weight = response(k * per_bin, in.views[number].fraction).scaled(window);
      const Value *bin = in.bins + i64(number) * in.length + wrapped(k, in.length);
      VK_UNROLLED for (int pair = 0; pair < PAIRS; pair++) {
        const Value z = bin[min(pair, in.pairs - 1) * i64(in.count) * in.length];
        sums[pair] = {fmaf(z.re, weight.re, fmaf(-z.im, weight.im, sums[pair].re)),
                      fmaf(z.re, weight.im, fmaf(z.im, weight.re, sums[pair].im))};
      }
    }
  });
}

// Frequencies beyond the grid fold back onto it, as they do when the direct method samples a voxel.
// The lines end within an ellipse, which has `longest` steps along the axes.
__global__ void __launch_bounds__(THREADS)
    gather(Value *grids, int2 cells, float2 longest, Spectra in) {
  const int across = divide_up(cells.x, TILE);
  const float2 rim = {HIGHEST * in.length * longest.x + 2 * REACH,
                      HIGHEST * in.length * longest.y + 2 * REACH};
  block_stride(TILE * TILE, [&](int thread) {
    const int x = blockIdx.x % across * TILE + thread % TILE,
              y = blockIdx.x / across * TILE + thread / TILE;
    if (x >= cells.x || y >= cells.y)
      return;
    Value sums[PAIRS] = {};
    for (int j = y - int(y + rim.y) / cells.y * cells.y; j <= rim.y; j += cells.y)
      for (int i = x - int(x + rim.x) / cells.x * cells.x; i <= rim.x; i += cells.x)
        if ((i / rim.x) * (i / rim.x) + (j / rim.y) * (j / rim.y) <= 1)
          add_near(sums, {float(i), float(j)}, in);
    VK_UNROLLED for (int pair = 0; pair < PAIRS; pair++) {
      if (pair < in.pairs)
        grids[(i64(pair) * cells.y + y) * cells.x + x] = sums[pair];
    }
  });
}

// For each voxel along an axis, what undoes the window's transform and the inverse FFT's scale.
__global__ void find_corrections(float *corrections, int voxels, int cells) {
  constexpr int NODES = 64;
  for_each_index(voxels, [&](i64 i) {
    float sum = 0, frequency = float(i - voxels / 2) / cells;
    for (int node = 0; node < NODES; node++) {
      float offset = (node + 0.5f) * (REACH / NODES);
      sum += expf(steepness_at(offset)) * cospif(2 * frequency * offset);
    }
    corrections[i] = cells / (sum * (2 * REACH / NODES));
  });
}

// Writes the `slices` of `out`, which has `size`.
__global__ void unpack(float *out, int2 size, Span slices, const Value *grids, int2 cells,
                       const float *along_x, const float *along_y) {
  const Size all = {size.x, size.y, slices.stop()};
  for_each_voxel({size.x, size.y, divide_up(slices.count, 2)}, [&](int x, int y, int pair, i64) {
    const int i = wrapped(x - size.x / 2, cells.x), j = wrapped(y - size.y / 2, cells.y);
    const Value z = grids[(i64(pair) * cells.y + j) * cells.x + i].scaled(along_x[x] * along_y[y]);
    const int slice = slices.first + 2 * pair;
    out[all.index(x, y, slice)] = z.re;
    if (slice + 1 < all.z)
      out[all.index(x, y, slice + 1)] = z.im;
  });
}
