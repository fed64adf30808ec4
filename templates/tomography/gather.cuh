// What projection and backprojection have in common. Each thread owns a line of DEPTH sums: voxels
// along z, or pixels down a detector column. At each step the line falls on an image (a view, or a
// slice), and every sum takes one bilinear sample.
//
// The block copies the window that its lines fall on into shared memory, which serves more samples
// than the texture units do, and with exact weights. Its loads are what limits the speed:
//   SLOPES    A cell holds the straight line from one row to the next: two loads of 8 bytes a
//   sample. SLIDING   Samples at most a row apart reuse the row before: two loads of 4 bytes.
//   IN_PLACE  A window that is too large to pay is sampled where it lies.
// Where lines run straight down the image (UPRIGHT), their columns and those columns' weights are
// found once for all their sums.
#pragma once

#include "image.cuh"
#include "loops.cuh"

// Sum k samples at ((u + k du) / (w + k dw), (v + k dv) / (w + k dw)).
struct Line {
  float u, v, w, du, dv, dw;
};

enum Method : short { SKIP, IN_PLACE, SLOPES, SLIDING };

struct alignas(16) Window {
  int left, top;
  short width, strips, pitch;
  Method method;
};

// The extent of a block's lines.
struct Footprint : Extent {
  bool is_dense = true; // no line moves on by more than a row from one sum to the next

  __device__ void include_line(Line line, int depth) {
    include(line.u, line.v, line.w);
    include(fmaf(depth - 1, line.du, line.u), fmaf(depth - 1, line.dv, line.v),
            fmaf(depth - 1, line.dw, line.w));
    is_dense &= line.dv * line.w >= 0 && fabsf(line.dv) <= 1.000001f * fabsf(line.w);
  }
};

constexpr int OWN_LINES = VK_ONE_THREAD ? THREADS : 1;
constexpr int TILE_CELLS = 5632; // with the windows, just under 48 KiB
constexpr int STRIP = 8;         // rows that a thread copies at a time
constexpr int PLANNED = 128;     // steps whose windows are found together

// Where a line lies in a block that is WIDE lines across. A half-warp, which shared memory serves
// at once, takes a compact patch that is PATCH across.
template <int WIDE, int PATCH> __device__ int2 place_line(int own) {
  u32 line = threadIdx.x + own, patch = line / 16;
  return {int(patch % (WIDE / PATCH) * PATCH + line % PATCH),
          int(patch / (WIDE / PATCH) * (16 / PATCH) + line % 16 / PATCH)};
}

// `samples` is how many the block will take from the window. A CPU does not slide, since each
// sample would wait for the last.
__device__ inline Window plan_window(Footprint f, Image image, int samples, bool may_slide) {
  constexpr Window in_place = {0, 0, 0, 0, 0, IN_PLACE};
  if (!f.is_bounded)
    return in_place;
  if (f.right <= -1 || f.left >= image.width || f.bottom <= image.held.first - 1 ||
      f.top >= image.held.stop())
    return {};
  bool slides = may_slide && f.is_dense;
  float slack = 0.03f + 2e-6f * (image.width + image.height); // for rounding
  float left = floorf(f.left - slack), top = floorf(f.top - slack);
  float width = floorf(f.right + slack) - left + 2;
  float strips = floorf((f.bottom + slack + slides - top) / STRIP) + 1;
  // An odd pitch puts the even columns of neighbouring rows in different banks, and 3 modulo 8 also
  // parts those of rows that are two apart.
  float pitch = floorf((width + 4) / 8) * 8 + 3;
  if (!(pitch * strips * STRIP <= min(2 * samples, slides ? 2 * TILE_CELLS : TILE_CELLS)))
    return in_place;
  return {int(left),     int(top),     short(width),
          short(strips), short(pitch), slides ? SLIDING : SLOPES};
}

// Part of one column of a window, and the value below it.
struct Strip {
  int cell, first_row;
  float values[STRIP + 1];
};

__device__ inline Strip load_strip(Window window, Image image, int item) {
  int first = STRIP * int(__fdividef(item + 0.5f, window.width));
  int column = item - first / STRIP * window.width;
  int x = window.left + column, y = window.top + first;
  Strip strip = {first * window.pitch + column, first, {}};
  if (u32(x) >= u32(image.width))
    return strip;
  if (int row = y - image.held.first; row >= 0 && row + STRIP < image.held.count) {
    const float *pixel = image.pixels + row * image.stride + x;
#pragma unroll
    for (int j = 0; j <= STRIP; j++)
      strip.values[j] = __ldg(pixel + j * image.stride);
  } else {
#pragma unroll
    for (int j = 0; j <= STRIP; j++)
      strip.values[j] = image.at(x, y + j);
  }
  return strip;
}

// For SLIDING the tile holds plain floats. For SLOPES, cell (column, j) gives the value between
// rows j and j + 1 as x + y t, where t is the row coordinate less a half, which rounds to j.
__device__ inline void store_strip(float2 *tile, Window window, const Strip &strip) {
  if (window.method == SLIDING) {
#pragma unroll
    for (int j = 0; j < STRIP; j++)
      ((float *)tile)[strip.cell + j * window.pitch] = strip.values[j];
    return;
  }
  float to_zero = 0.5f - strip.first_row;
#pragma unroll
  for (int j = 0; j < STRIP; j++) {
    float slope = strip.values[j + 1] - strip.values[j];
    tile[strip.cell + j * window.pitch] = {fmaf(to_zero - j, slope, strip.values[j]), slope};
  }
}

template <class T> __device__ T at_byte(const void *tile, u32 byte) {
  return *(const T *)((const char *)tile + byte);
}

__device__ inline float tile_value(const float2 *tile, u32 byte, float t) {
  float2 cell = at_byte<float2>(tile, byte);
  return fmaf(cell.y, t, cell.x);
}

// An upright line in a window. Of its two columns a thread reads the even one first: neighbours
// then share more addresses, and a warp meets no bank twice.
struct Track {
  int even, odd;
  float even_weight, odd_weight, first, step;
};

template <int DEPTH, bool UPRIGHT, bool WEIGHTED> struct Sums {
  float at[DEPTH] = {};

  __device__ void add_upright(const float2 *tile, Window window, Line line, int width) {
    float scale = __fdividef(1, line.w), u = line.u * scale;
    if (u <= -1 || u >= width)
      return;
    u -= window.left;
    int column = u, even = (column + 1) & ~1;
    float weight = WEIGHTED ? scale * scale : 1, odd_weight = fabsf(u - even) * weight;
    Track track = {even,
                   column | 1,
                   weight - odd_weight,
                   odd_weight,
                   fmaf(line.v, scale, -window.top),
                   line.dv * scale};
    if (window.method == SLIDING)
      slide(tile, window.pitch * sizeof(float), track);
    else
      add_slopes(tile, window.pitch * sizeof(float2), track);
  }

  __device__ void add_slopes(const float2 *tile, u32 pitch, Track track) {
#if VK_ONE_THREAD // signed indices of floats let the loop vectorise
    const float *even = &tile[track.even].x, *odd = &tile[track.odd].x;
    int floats = pitch / sizeof(float);
#pragma GCC ivdep
    for (int k = 0; k < DEPTH; k++) {
      float t = fmaf(k, track.step, track.first - 0.5f);
      int row = int(t + 0.5f) * floats;
      at[k] = fmaf(track.even_weight, fmaf(even[row + 1], t, even[row]), at[k]);
      at[k] = fmaf(track.odd_weight, fmaf(odd[row + 1], t, odd[row]), at[k]);
    }
#else
    u32 even = track.even * sizeof(float2) - ROUNDER_BITS * pitch;
    u32 odd = track.odd * sizeof(float2) - ROUNDER_BITS * pitch;
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
      float t = fmaf(k, track.step, track.first - 0.5f);
      u32 row = __float_as_uint(t + ROUNDER) * pitch;
      at[k] = fmaf(track.even_weight, tile_value(tile, row + even, t), at[k]);
      at[k] = fmaf(track.odd_weight, tile_value(tile, row + odd, t), at[k]);
    }
#endif
  }

  // The row above a sample is one of the last sample's two, so only the row below is read. The
  // addresses are held as subnormal floats, which add as integers do and at a GPU's full speed, so
  // one multiply-add moves each on, or not, with no branch.
  __device__ void slide(const void *tile, u32 pitch, Track track) {
    int row = track.first;
    float even = __uint_as_float(row * pitch + track.even * sizeof(float));
    float odd = __uint_as_float(row * pitch + track.odd * sizeof(float));
    auto row_less = [&](float base) {
      float first = at_byte<float>(tile, __float_as_uint(even));
      float second = at_byte<float>(tile, __float_as_uint(odd));
      return fmaf(track.even_weight, first, fmaf(track.odd_weight, second, -base));
    };
    float above = 0, rise = row_less(0), fraction = track.first - row + 1;
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
      float moves = k == 0 || fraction >= 1;
      above = fmaf(moves, rise, above), fraction -= moves;
      even = fmaf(moves, __uint_as_float(pitch), even);
      odd = fmaf(moves, __uint_as_float(pitch), odd);
      rise = row_less(above);
      at[k] += fmaf(fraction, rise, above);
      fraction += track.step;
    }
  }

  __device__ void add_slanted(const float2 *tile, Window window, Line line) {
    float left = -0.5f - window.left, top = -0.5f - window.top;
    u32 pitch = window.pitch * sizeof(float2);
    u32 origin = -ROUNDER_BITS * (pitch + u32(sizeof(float2)));
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
      float scale = __fdividef(1, fmaf(k, line.dw, line.w));
      float s = fmaf(fmaf(k, line.du, line.u), scale, left), column = s + ROUNDER;
      float t = fmaf(fmaf(k, line.dv, line.v), scale, top);
      u32 byte = __float_as_uint(t + ROUNDER) * pitch + origin +
                 __float_as_uint(column) * u32(sizeof(float2));
      float first = tile_value(tile, byte, t), second = tile_value(tile + 1, byte, t);
      float value = fmaf(s - (column - ROUNDER) + 0.5f, second - first, first);
      at[k] = WEIGHTED ? fmaf(scale * scale, value, at[k]) : at[k] + value;
    }
  }

  // With weights, what lies behind the source counts for nothing.
  __device__ static float sample_in_place(Image image, Line line, float k) {
    float w = UPRIGHT ? line.w : fmaf(k, line.dw, line.w), scale = __fdividef(1, w);
    float u = UPRIGHT ? line.u : fmaf(k, line.du, line.u);
    float value = image.sample(u * scale, fmaf(k, line.dv, line.v) * scale);
    return !WEIGHTED ? value : w > 0 ? scale * scale * value : 0;
  }

  // Registers cannot be indexed, and unrolling every sample would treble the time to compile. So a
  // GPU takes a few at a time and steers them to their sums.
  __device__ void add_in_place(Image image, Line line, int count) {
    constexpr int FEW = 4;
    if (VK_ONE_THREAD || count == 1) {
      for (int k = 0; k < (VK_ONE_THREAD ? count : 1); k++)
        at[k] += sample_in_place(image, line, k);
      return;
    }
#pragma unroll 1
    for (int first = 0; first < count; first += FEW) {
      float values[FEW];
#pragma unroll
      for (int i = 0; i < FEW; i++)
        values[i] = sample_in_place(image, line, first + i);
#pragma unroll
      for (int k = 0; k < DEPTH; k++)
        if (k / FEW * FEW == first)
          at[k] += values[k % FEW];
    }
  }
};

// `scan` has:
//   steps, and count: how many of a line's sums are wanted
//   image(step), and footprint(step): of all the block's lines, at their full depth
//   has_line(own), and line(own, step)
template <int DEPTH, bool UPRIGHT, bool WEIGHTED, class Scan>
__device__ void gather(const Scan &scan, Sums<DEPTH, UPRIGHT, WEIGHTED> (&sums)[OWN_LINES]) {
  __shared__ float2 tile[TILE_CELLS];
  __shared__ Window windows[PLANNED];
  for (int first = 0; first < scan.steps; first += PLANNED) {
    int planned = min(PLANNED, scan.steps - first);
    __syncthreads();
    block_stride(planned, [&](int i) {
      windows[i] = plan_window(scan.footprint(first + i), scan.image(first + i),
                               THREADS * scan.count, UPRIGHT && !VK_ONE_THREAD);
    });
    __syncthreads();
    // A thread's first strip of the next window is loaded while it samples this one.
    Strip strip;
    auto look_ahead = [&](int i) {
      while (i < planned && windows[i].method == SKIP)
        i++;
      if (i < planned && int(threadIdx.x) < windows[i].width * windows[i].strips)
        strip = load_strip(windows[i], scan.image(first + i), threadIdx.x);
      return i;
    };
    for (int i = look_ahead(0); i < planned;) {
      Window window = windows[i];
      Image image = scan.image(first + i);
      Line lines[OWN_LINES]; // found first, so that their loads overlap the tile's
      for (int own = 0; own < OWN_LINES; own++)
        lines[own] = scan.line(own, first + i);
      if (window.method != IN_PLACE) {
        __syncthreads();
        block_stride(window.width * window.strips, [&](int item) {
          if (item != threadIdx.x)
            strip = load_strip(window, image, item);
          store_strip(tile, window, strip);
        });
        __syncthreads();
      }
      i = look_ahead(i + 1);
      for (int own = 0; own < OWN_LINES; own++) {
        if (!scan.has_line(own))
          continue;
        if (window.method == IN_PLACE)
          sums[own].add_in_place(image, lines[own], scan.count);
        else if (UPRIGHT)
          sums[own].add_upright(tile, window, lines[own], image.width);
        else
          sums[own].add_slanted(tile, window, lines[own]);
      }
    }
  }
}
