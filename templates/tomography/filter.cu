// The weighting and ramp filter of a filtered backprojection, in one pass over the projections.
// A block takes two detector rows as the real and imaginary parts of one FFT, which the filter,
// being real and even, keeps apart. The forward transform leaves its bins in bit-reversed order and
// the inverse takes them so, which saves both reorderings. It works in shared memory where a row
// fits.
//
// %block 256
// %block 128
// %block 64
// %block 32
// %option one_thread
// %option fmad
// %precompile
#include "loops.cuh"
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

__device__ float2 operator+(float2 a, float2 b) {
  return {a.x + b.x, a.y + b.y};
}
__device__ float2 operator-(float2 a, float2 b) {
  return {a.x - b.x, a.y - b.y};
}
__device__ float2 operator*(float2 a, float2 b) {
  return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}
__device__ float2 operator*(float2 a, float b) {
  return {a.x * b, a.y * b};
}

// A gap after every 16 values keeps the short strides of the last passes out of each other's banks.
struct Signal {
  float2 *values;
  int length;

  __device__ float2 &operator[](int i) const { return values[i + (i >> 4)]; }
  __device__ bool has_odd_pass() const { return length & 0x2aaaaaaa; }
};

// Two radix-2 passes at once. twiddles[half + j] is exp(-i pi j / half).
template <bool INVERSE> __device__ void pass(Signal x, int quarter, const float2 *twiddles) {
  __syncthreads();
  block_stride(x.length / 4, [&](int butterfly) {
    int j = butterfly & (quarter - 1), i = 4 * (butterfly - j) + j;
    float2 &a = x[i], &b = x[i + quarter], &c = x[i + 2 * quarter], &d = x[i + 3 * quarter];
    float2 w = twiddles[2 * quarter + j];
    w.y = INVERSE ? -w.y : w.y;
    float2 turned = INVERSE ? float2{-w.y, w.x} : float2{w.y, -w.x}, twice = w * w;
    if (INVERSE) {
      float2 p = b * twice, q = d * twice;
      float2 sum = a + p, difference = a - p, r = (c + q) * w, s = (c - q) * turned;
      a = sum + r, b = difference + s, c = sum - r, d = difference - s;
    } else {
      float2 p = a + c, q = b + d, r = (a - c) * w, s = (b - d) * turned;
      a = p + q, b = (p - q) * twice, c = r + s, d = (r - s) * twice;
    }
  });
}

// All but the last radix-2 pass, if their number is odd; bin() does that.
__device__ void forward(Signal x, const float2 *twiddles) {
  for (int quarter = x.length / 4; quarter >= 1; quarter /= 4)
    pass<false>(x, quarter, twiddles);
  __syncthreads();
}

__device__ float2 bin(Signal x, int i) {
  return !x.has_odd_pass() ? x[i] : i % 2 ? x[i - 1] - x[i] : x[i] + x[i + 1];
}

__device__ void convolve(Signal x, const float2 *twiddles, const float *response) {
  forward(x, twiddles);
  block_stride(x.length / 2, [&](int pair) {
    int i = 2 * pair;
    float2 a = bin(x, i) * response[i], b = bin(x, i + 1) * response[i + 1];
    x[i] = x.has_odd_pass() ? a + b : a, x[i + 1] = x.has_odd_pass() ? a - b : b;
  });
  for (int quarter = x.has_odd_pass() ? 2 : 1; quarter < x.length; quarter *= 4)
    pass<true>(x, quarter, twiddles);
  __syncthreads();
}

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
__global__ void prepare(float2 *twiddles, float *response, float2 *scratch, int length, int kind,
                        float cutoff, float scale) {
  Signal x = {scratch, length};
  block_stride(length, [&](int i) {
    int half = 1 << (31 - __clz(i | 1)), lag = min(i, length - i);
    float turn = float(i - half) / half;
    twiddles[i] = {cospif(turn), -sinpif(turn)};
    x[i] = {lag == 0 ? 0.25f : lag % 2 ? -1 / (PI * PI * lag * lag) : 0, 0};
  });
  forward(x, twiddles);
  block_stride(length, [&](int i) {
    int k = __brev(i) >> (__clz(length) + 1);
    float f = 2.f * min(k, length - k) / length;
    response[i] = bin(x, i).x * window(kind, f / cutoff) / length * scale;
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

__device__ void load_rows(Signal x, Image image, const View &view, Scan scan, int row) {
  block_stride(x.length, [&](int i) {
    int column = i - scan.margin;
    if (u32(column) >= u32(scan.columns)) {
      x[i] = {0, 0};
      return;
    }
    float across = view.across(column, 0),
          weight = view.gain * redundancy(scan, view.angle, across);
    auto weighted = [&](int j) {
      float value = scan.is_warped ? view.warp.sample(image, column, j) : image.at(column, j);
      float up = view.up(0, j);
      return value * weight * (scan.is_cone ? rsqrtf(1 + across * across + up * up) : 1);
    };
    x[i] = {weighted(row), weighted(row + 1)};
  });
}

// `out` has `rows` of the upright detector, and `projections` those that are `held` of the real
// one, for `count` views. `scratch` has room for a signal for each block, or is null where shared
// memory has.
__global__ void __launch_bounds__(THREADS)
    filter(float *out, Span rows, const float *projections, int2 detector, Span held, int count,
           const View *views, Scan scan, const float2 *twiddles, const float *response, int length,
           float2 *scratch) {
  extern __shared__ float2 nearby[];
  auto filter_rows = [&](Signal x) {
    int pairs = divide_up(rows.count, 2);
    for (i64 job = blockIdx.x; job < i64(pairs) * count; job += gridDim.x) {
      int view = job / pairs, row = 2 * (job - i64(view) * pairs);
      load_rows(x, view_of(projections, detector, held, view), views[view], scan, rows.first + row);
      convolve(x, twiddles, response);
      float *first = out + (i64(view) * rows.count + row) * scan.width;
      block_stride(scan.width, [&](int i) {
        first[i] = x[i].x;
        if (row + 1 < rows.count)
          first[scan.width + i] = x[i].y;
      });
    }
  };
  // Two calls, so that the compiler knows which memory each one uses.
  if (scratch)
    filter_rows({scratch + i64(blockIdx.x) * (length + length / 16), length});
  else
    filter_rows({nearby, length});
}
