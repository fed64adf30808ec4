// Gathers through a copy of each window in which a cell holds the straight line from one row to the
// next, so that a sample takes two loads wherever it falls. This is a CPU's way, and a GPU's for
// slanted lines.
#pragma once

#include "lines.cuh"

constexpr int TILE_CELLS = 5632; // with the windows, just under 48 KiB
constexpr int STRIP = 8;         // rows that a thread copies at a time
constexpr int PLANNED = 128;     // steps whose windows are found together

enum Method : short { SKIP, IN_PLACE, SLOPES };

struct alignas(16) Window {
  int left, top;
  short width, strips, pitch;
  Method method;
};

// `samples` is how many the block will take from the window.
__device__ inline Window plan_window(Footprint f, Image image, int samples) {
  constexpr Window in_place = {0, 0, 0, 0, 0, IN_PLACE};
  if (!f.is_bounded)
    return in_place;
  if (f.misses(image))
    return {};
  float slack = image.slack();
  float left = floorf(f.left - slack), top = floorf(f.top - slack);
  float width = floorf(f.right + slack) - left + 2;
  float strips = floorf((f.bottom + slack - top) / STRIP) + 1;
  // An odd pitch puts the even columns of neighbouring rows in different banks, and 3 modulo 8 also
  // parts those of rows that are two apart.
  float pitch = floorf((width + 4) / 8) * 8 + 3;
  if (!(pitch * strips * STRIP <= min(2 * samples, TILE_CELLS)))
    return in_place;
  return {int(left), int(top), short(width), short(strips), short(pitch), SLOPES};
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

// Cell (column, j) gives the value between rows j and j + 1 as x + y t, where t is the row
// coordinate less a half, which rounds to j.
__device__ inline void store_strip(float2 *tile, Window window, const Strip &strip) {
  float to_zero = 0.5f - strip.first_row;
#pragma unroll
  for (int j = 0; j < STRIP; j++) {
    float slope = strip.values[j + 1] - strip.values[j];
    tile[strip.cell + j * window.pitch] = {fmaf(to_zero - j, slope, strip.values[j]), slope};
  }
}

__device__ inline float tile_value(const float2 *tile, u32 byte, float t) {
  float2 cell = at_byte<float2>(tile, byte);
  return fmaf(cell.y, t, cell.x);
}

// Signed indices of floats let a CPU vectorise the loop.
template <bool WEIGHTED, int DEPTH>
__device__ void add_upright(float (&at)[DEPTH], const float2 *tile, Window window, Line line,
                            int width) {
  float scale = __fdividef(1, line.w), u = line.u * scale;
  if (u <= -1 || u >= width)
    return;
  u -= window.left;
  int column = u, floats = 2 * window.pitch;
  float weight = WEIGHTED ? scale * scale : 1, right_weight = (u - column) * weight;
  float first = fmaf(line.v, scale, -window.top) - 0.5f, step = line.dv * scale;
  const float *left = &tile[column].x, *right = &tile[column + 1].x;
#if VK_ONE_THREAD
#pragma GCC ivdep
#endif
  for (int k = 0; k < DEPTH; k++) {
    float t = fmaf(k, step, first);
    int row = int(t + 0.5f) * floats;
    at[k] = fmaf(weight - right_weight, fmaf(left[row + 1], t, left[row]), at[k]);
    at[k] = fmaf(right_weight, fmaf(right[row + 1], t, right[row]), at[k]);
  }
}

template <bool WEIGHTED, int DEPTH>
__device__ void add_slanted(float (&at)[DEPTH], const float2 *tile, Window window, Line line) {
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

template <int DEPTH, bool UPRIGHT, bool WEIGHTED, class Scan>
__device__ void gather_slopes(const Scan &scan, Sums<DEPTH, UPRIGHT, WEIGHTED> (&sums)[OWN_LINES]) {
  __shared__ float2 tile[TILE_CELLS];
  __shared__ Window windows[PLANNED];
  for (int first = 0; first < scan.steps; first += PLANNED) {
    int planned = min(PLANNED, scan.steps - first);
    __syncthreads();
    block_stride(planned, [&](int i) {
      windows[i] =
          plan_window(scan.footprint(first + i), scan.image(first + i), THREADS * scan.count);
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
        lines[own] = scan.line(own, scan.stage(first + i));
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
          add_upright<WEIGHTED>(sums[own].at, tile, window, lines[own], image.width);
        else
          add_slanted<WEIGHTED>(sums[own].at, tile, window, lines[own]);
      }
    }
  }
}
