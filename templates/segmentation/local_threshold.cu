// Compares each voxel with a level from the mean and the spread of the box around it.
//
// The box's sums slide along z, then y, then x: each step adds what enters and takes off what
// leaves, so the time does not depend on the radius. Along z and y a thread has a line. Along x a
// warp has a row, and scans its steps. Values are summed in fixed point, so nothing drifts, and the
// result does not depend on where a line, a slab or a device starts.
//
// %param T       dtype
// %param SQUARES integer 0..1 = 1 -- whether the level needs the spread
// %param GAPS    integer 0..1 = 0 -- whether some voxels do not count
// %block 256
// %option one_thread
// %precompile SQUARES=1,0
#include "block.cuh"
#include "border.cuh"
#include "loops.cuh"

using T = %(T)s;
using Real = Choose<sizeof(T) == 8 || (sizeof(T) == 4 && !is_float<T>), f64, f32>;
constexpr bool SQUARES = %(SQUARES)s, GAPS = %(GAPS)s;
constexpr int WORDS = 1 + SQUARES + GAPS;
constexpr int ROWS = 8; // of a block along x, as in lib/local_levels.lua

// The values, then their squares, then their count.
struct alignas(WORDS == 2 ? 16 : 8) Sums {
  i64 at[WORDS];

  template <class F> __device__ Sums each(Sums other, F f) const {
#pragma unroll
    for (int k = 0; k < WORDS; k++)
      other.at[k] = f(at[k], other.at[k]);
    return other;
  }
  __device__ Sums operator+(Sums other) const {
    return each(other, [](i64 a, i64 b) { return a + b; });
  }
  __device__ Sums operator-(Sums other) const {
    return each(other, [](i64 a, i64 b) { return a - b; });
  }
};

struct FixedPoint {
  f64 centre, scale;

  __device__ int of(T value) const { return int(rint((f64(value) - centre) * scale)); }
};

struct Source {
  const T *values;
  const u8 *mask;
  FixedPoint fixed;

  __device__ bool counts(i64 i) const {
    return !GAPS || (!is_nan(__ldg(&values[i])) && (!mask || __ldg(&mask[i])));
  }
  __device__ Sums operator[](i64 i) const {
    Sums own = {};
    if (!counts(i))
      return own;
    const int value = fixed.of(__ldg(&values[i]));
    own.at[0] = value;
    if constexpr (SQUARES)
      own.at[1] = i64(value) * value;
    if constexpr (GAPS)
      own.at[WORDS - 1] = 1;
    return own;
  }
};

// A box's extent along an axis.
struct Window {
  int length, radius, border;

  __device__ int place(int at) const { return fold(at, length, border); }
};

// `inner` lines lie side by side. They are summed at `count` places from `first` on, in pieces.
struct Slide {
  Window window;
  i64 inner;
  int first, count, piece;
};

// A block has THREADS neighbouring lines, which a lone thread takes abreast.
template <class In> __device__ void slide(Sums *__restrict__ out, In in, const Slide &s) {
  constexpr int OWN = VK_ONE_THREAD ? THREADS : 1, AHEAD = VK_ONE_THREAD ? 1 : 4;
  const u32 strips = divide_up<i64>(s.inner, THREADS), pieces = divide_up(s.count, s.piece);
  const i64 across = i64(blockIdx.x % strips) * THREADS + threadIdx.x;
  const i64 outer = blockIdx.x / strips / pieces;
  const int begin = blockIdx.x / strips % pieces * s.piece, end = min(begin + s.piece, s.count);
  const int lines = min(i64(OWN), s.inner - across), radius = s.window.radius;
  if (lines <= 0)
    return;
  auto index = [&](int at) {
    return (outer * s.window.length + s.window.place(s.first + at)) * s.inner + across;
  };
  Sums held[OWN] = {}; // the window without its last place
#pragma unroll 4
  for (int at = begin - radius; at < begin + radius; at++)
    for (i64 k = 0, from = index(at); k < lines; k++)
      held[k] = held[k] + in[from + k];
  for (int at = begin; at < end; at += AHEAD) {
    i64 entering[AHEAD], leaving[AHEAD];
#pragma unroll
    for (int step = 0; step < AHEAD; step++)
      entering[step] = index(at + step + radius), leaving[step] = index(at + step - radius);
    for (int k = 0; k < lines; k++) {
      Sums sums[AHEAD]; // so that all their loads are in flight before any store
#pragma unroll
      for (int step = 0; step < AHEAD; step++)
        sums[step] = held[k] + in[entering[step] + k], held[k] = sums[step] - in[leaving[step] + k];
#pragma unroll
      for (int step = 0; step < AHEAD; step++)
        if (at + step < end)
          out[(outer * s.count + at + step) * s.inner + across + k] = sums[step];
    }
  }
}

__global__ void along_z(Sums *__restrict__ out, Source source, Slide along) {
  slide(out, source, along);
}

__global__ void along_y(Sums *__restrict__ out, const Sums *__restrict__ in, Slide along) {
  slide(out, in, along);
}

// In the fixed point's units. Sauvola's level moves from the mean `toward` black or white.
struct Rule {
  f64 voxels, offset, k, toward, per_spread;

  __device__ f64 level(Sums box) const {
    const f64 count = GAPS ? box.at[WORDS - 1] : voxels, sum = box.at[0];
    if constexpr (SQUARES) {
      const f64 share = 1 / count, mean = sum * share;
      const f64 spread = sqrt(max(box.at[1] * count - sum * sum, 1.0)) * share;
      return mean + k * (1 - spread * per_spread) * (toward - mean) - offset;
    }
    return sum / count - offset; // in an even region, exactly its value
  }
};

// One of the two is null. They are filled from the voxel `first` on.
struct Results {
  u8 *mask;
  Real *levels;
  i64 first;
};

// The sum over the lanes up to and including this one.
__device__ Sums warp_running_sum(Sums own) {
#if !VK_ONE_THREAD
#pragma unroll
  for (int step = 1; step < WARP; step *= 2) {
    Sums earlier =
        shuffle_words(own, [=](u64 word) { return __shfl_up_sync(ALL_LANES, word, step); });
    if (vk::lane() >= step)
      own = own + earlier;
  }
#endif
  return own;
}

__device__ Sums of_last_lane(Sums own) {
  return own.each(own, [](i64 word, i64) { return warp_read(word, WARP - 1); });
}

// Calls f(x, box) for each place of a row. The whole warp calls it.
template <class F> __device__ void for_each_box(const Sums *__restrict__ row, Window window, F f) {
  const int lane = threadIdx.x % WARP, radius = window.radius;
  Sums held = {};
  for (int x = lane - radius - 1; x < radius; x += WARP)
    held = held + row[window.place(x)];
  held = of_last_lane(warp_running_sum(held));
  auto change_at = [&](int x) {
    x = min(x, window.length - 1);
    return row[window.place(x + radius)] - row[window.place(x - radius - 1)];
  };
  Sums change = change_at(lane);
  for (int x = lane; x - lane < window.length; x += WARP) {
    const Sums next = change_at(x + WARP), box = held + warp_running_sum(change);
    if (x < window.length)
      f(x, box);
    held = of_last_lane(box), change = next;
  }
}

// The `rows` of `sheets` are those of the source from its voxel `first` on.
__global__ void along_x(Results out, const Sums *__restrict__ sheets, Source source, i64 first,
                        i64 rows, Window window, Rule rule) {
  const i64 end = min((i64(blockIdx.x) + 1) * ROWS, rows);
  for (i64 y = i64(blockIdx.x) * ROWS + threadIdx.x / WARP; y < end; y += blockDim.x / WARP)
    for_each_box(sheets + y * window.length, window, [&](int x, Sums box) {
      const i64 i = y * window.length + x;
      const bool counts = source.counts(first + i);
      const f64 level = counts ? rule.level(box) : NAN;
      if (out.mask)
        out.mask[out.first + i] = counts && source.fixed.of(source.values[first + i]) > level;
      else
        out.levels[out.first + i] = source.fixed.centre + level / source.fixed.scale;
    });
}

// Of some pairs of neighbours, counts those that differ, and those that the fixed point blurs.
__global__ void count_merged(u32 *counts, Source source, i64 voxels, i64 samples) {
  constexpr int FEW_STEPS = 4;
  u32 differing = 0, merged = 0;
  for_each_index(samples, [&](i64 sample) {
    const i64 stride = voxels / samples, i = sample * stride + sample * 7919 % stride;
    if (i + 1 >= voxels || !source.counts(i) || !source.counts(i + 1))
      return;
    const f64 steps = fabs(f64(source.values[i]) - source.values[i + 1]) * source.fixed.scale;
    differing += steps > 0, merged += steps > 0 && steps < FEW_STEPS;
  });
  atomicAdd(&counts[0], differing), atomicAdd(&counts[1], merged);
}
