// The way of distance.cu for far distances, with whole lines in shared memory.
#pragma once

// What `bisect` reads in place of Costs: the square of each number of steps from -half to half.
struct Tables {
  f32 *single;
  f64 *twice; // if there is this one, the other's steps are a half more
};

__global__ void tabulate_costs(Tables tables, int half, f64 weight) {
  for_each_index(2 * half + 1, [&](i64 i) {
    const f64 steps = i - half, to_mark = tables.twice ? steps + 0.5 : steps;
    tables.single[i] = weight * to_mark * to_mark;
    if (tables.twice)
      tables.twice[i] = weight * steps * steps;
  });
}

constexpr int QUAD = 4;         // voxels along a line that are read at once
constexpr int FIRST_MARKS = 32; // at most so many of a line's marks are found without bounds
using Quad = Pack<f32, QUAD>;

// A block's 2^shift neighbouring lines, in shared memory. There is a mark at the start of each run,
// and one after the last. The nearest site never moves back as one goes along a line. So the quads
// that are nearest to two marks bound those of everything between them.
//
// Real is f32 where that holds every cost exactly. Otherwise the marks, which are always found in
// f32, lie half a step before their runs, so that their rounding cannot matter to any voxel.
template <class Real> struct Tile {
  const Lines &lines;
  const int shift, runs;
  const f32 *costs;       // for the marks, by the number of steps, of either sign
  const Real *true_costs; // for the voxels
  Quad *quads;
  u16 *nearest; // quad of each mark
  i64 outer, across;
  int width; // the lines that exist

  __device__ Tile(const Lines &lines, int shift, Tables tables)
      : lines(lines), shift(shift), runs(divide_up(lines.length, RUN)) {
    extern __shared__ Quad tile_memory[];
    const u32 strips = ((lines.inner - 1) >> shift) + 1;
    costs = tables.single + RUN * runs, quads = tile_memory;
    true_costs = (sizeof(Real) == 4 ? (Real *)tables.single : (Real *)tables.twice) + RUN * runs;
    nearest = (u16 *)(quads + (RUN / QUAD * runs << shift));
    outer = blockIdx.x / strips, across = i64(blockIdx.x % strips) << shift;
    width = min(lines.inner - across, i64(1) << shift);
  }

  __device__ int quad_count() const { return RUN / QUAD * runs; }
  __device__ Quad &quad(int line, int q) const { return quads[(q << shift) + line]; }
  __device__ u16 &nearest_to(int line, int mark) const { return nearest[(mark << shift) + line]; }
  __device__ i64 index(int line, int at) const {
    return (outer * lines.length + at) * lines.inner + across + line;
  }

  // f(line, k) for each k below `count`, shared out among the block.
  template <class F> __device__ void for_each(int count, F f) const {
    block_stride(count << shift, [&](int task) {
      if (int line = task & (1 << shift) - 1; line < width)
        f(line, task >> shift);
    });
  }

  struct Nearest {
    int quad;
    f32 square = INFINITY;
  };

  __device__ void offer(Nearest &best, int line, int mark, int q) const {
    const Quad own = quad(line, q), cost = *(const Quad *)&costs[QUAD * q - RUN * mark];
    f32 square = best.square;
#pragma unroll
    for (int k = 0; k < QUAD; k++)
      square = least(square, own.at[k] + cost.at[k]);
    best = {square < best.square ? q : best.quad, square};
  }

  __device__ void search_mark(int line, int mark) const {
    const int own = RUN / QUAD * mark, last = quad_count() - 1;
    Nearest best = {min(own, last)};
    for (int k = 0; k < max(own, last + 1 - own) && costs[QUAD * k] < best.square; k += 2)
#pragma unroll
      for (int step = k; step < k + 2; step++) {
        offer(best, line, mark, max(own - 1 - step, 0));
        offer(best, line, mark, min(own + step, last));
      }
    nearest_to(line, mark) = best.quad;
  }

  // Rounding could put the two in the wrong order, where either will do.
  __device__ int2 bounds(int line, int before, int after) const {
    const int a = nearest_to(line, before), b = nearest_to(line, min(after, runs));
    return make_int2(min(a, b), max(a, b));
  }

  __device__ void bisect_marks(int line, int mark, int step) const {
    const int2 range = bounds(line, mark - step, mark + step);
    Nearest best = {clamp(RUN / QUAD * mark, range.x, range.y)};
#pragma unroll 4
    for (int q = range.x; q <= range.y; q++)
      offer(best, line, mark, q);
    nearest_to(line, mark) = best.quad;
  }

  __device__ void finish_run(f32 *out, int line, int run) const {
    struct alignas(Quad) Window {
      Real at[QUAD + RUN];
    };
    const int2 range = bounds(line, run, run + 1);
    Real best[RUN];
#pragma unroll
    for (Real &square : best)
      square = INFINITY;
#pragma unroll 1
    for (int q = range.x; q <= range.y; q++) {
      const Quad own = quad(line, q);
      Choose<VK_ONE_THREAD, const Window &, Window> window =
          *(const Window *)&true_costs[RUN * run - QUAD * (q + 1)];
#pragma unroll
      for (int i = 0; i < RUN; i++)
#pragma unroll
        for (int k = 0; k < QUAD; k++)
          best[i] = least(best[i], own.at[k] + window.at[QUAD + i - k]);
    }
    out += index(line, RUN * run);
#pragma unroll
    for (int i = 0; i < RUN; i++, out += lines.inner)
      if (RUN * run + i < lines.length)
        lines.store(out, best[i]);
  }

  // Once the block has filled the quads.
  __device__ void bisect(f32 *out) const {
    int level = 0; // its marks are 2^level apart
    while (FIRST_MARKS << level < runs)
      level++;
    auto gaps = [&] { return ((runs - 1) >> level) + 1; };
    __syncthreads();
    for_each(gaps() + 1, [&](int line, int k) { search_mark(line, min(k << level, runs)); });
    __syncthreads();
    while (level-- > 0) {
      for_each(gaps() / 2,
               [&](int line, int k) { bisect_marks(line, (2 * k + 1) << level, 1 << level); });
      __syncthreads();
    }
    for_each(runs, [&](int line, int run) { finish_run(out, line, run); });
  }
};

// Along y, straight from the packed mask.
template <class Real>
__device__ void bisect_along_y(const Tile<Real> &tile, f32 *out, const u64 *sites, Real x_weight) {
  constexpr int N = 8;
  const Lines &lines = tile.lines;
  const int row_words = divide_up<int>(lines.inner, 64), pack_shift = max(tile.shift - 3, 0);
  block_stride(RUN * tile.runs << pack_shift, [&](int task) {
    const int y = task >> pack_shift, x = tile.across / N * N + (task & (1 << pack_shift) - 1) * N;
    if (x >= lines.inner)
      return;
    const u64 *word = sites + (tile.outer * lines.length + min(y, lines.length - 1)) * row_words;
    auto pack =
        pack_along_x<f32, N>(word + x / 64, x / 64, x % 64, row_words, row_words, [&](int steps) {
          return steps < NONE / 2 && y < lines.length ? f32(x_weight * steps * steps) : INFINITY;
        });
#pragma unroll
    for (int k = 0; k < N; k++)
      if (u32 line = x + k - tile.across; line < tile.width)
        tile.quad(line, y / QUAD).at[y % QUAD] = pack.at[k];
  });
  tile.bisect(out);
}

// `out` may be `squares`.
template <class Real>
__device__ void bisect_lines(const Tile<Real> &tile, f32 *out, const f32 *squares) {
  const Lines &lines = tile.lines;
  tile.for_each(tile.runs, [&](int line, int run) {
    const f32 *source = squares + tile.index(line, RUN * run);
    Quad own[RUN / QUAD];
#pragma unroll
    for (int k = 0; k < RUN; k++, source += lines.inner)
      own[k / QUAD].at[k % QUAD] = RUN * run + k < lines.length ? __ldcg(source) : INFINITY;
#pragma unroll
    for (int k = 0; k < RUN / QUAD; k++)
      tile.quad(line, RUN / QUAD * run + k) = own[k];
  });
  tile.bisect(out);
}

__global__ void __launch_bounds__(THREADS, 5)
    bisect_sites_f32(f32 *out, const u64 *sites, Lines lines, int shift, Tables tables,
                     f32 x_weight) {
  bisect_along_y(Tile<f32>(lines, shift, tables), out, sites, x_weight);
}

__global__ void __launch_bounds__(THREADS, 4)
    bisect_sites_f64(f32 *out, const u64 *sites, Lines lines, int shift, Tables tables,
                     f64 x_weight) {
  bisect_along_y(Tile<f64>(lines, shift, tables), out, sites, x_weight);
}

__global__ void __launch_bounds__(THREADS, 5)
    bisect_squares_f32(f32 *out, const f32 *squares, Lines lines, int shift, Tables tables) {
  bisect_lines(Tile<f32>(lines, shift, tables), out, squares);
}

__global__ void __launch_bounds__(THREADS, 4)
    bisect_squares_f64(f32 *out, const f32 *squares, Lines lines, int shift, Tables tables) {
  bisect_lines(Tile<f64>(lines, shift, tables), out, squares);
}
