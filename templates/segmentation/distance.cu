// The exact Euclidean distance transform, one axis after another. Squared distances are in units
// of the shortest voxel side, so with cubic voxels they are whole numbers.
//
// Along x the distance comes from counting zeros in a packed mask. Along y and z there are three
// ways. `search` looks outwards until nothing nearer can come, eight voxels to a thread, so that
// each value read serves eight. That is the fastest way for the short distances of porous and
// granular matter, and it gives up beyond REACH. `bisect` works at any distance: it holds whole
// lines in shared memory, and narrows down where each run's nearest sites can lie. For lines too
// long for that, `envelope` takes one to a thread and builds the lower envelope of its parabolas.
//
// %block 256
// %block 64
// %option one_thread
// %precompile
#include "pinned.cuh"
#include "words.cuh"

constexpr int REACH = 40;     // in shortest sides; it costs about as much as an envelope
constexpr int RUN = 8;        // voxels of a thread along the line
constexpr int NONE = 1 << 30; // steps to a site that was not found

// The lines of a block in `search` and in `envelope`, as in lib/distance.lua.
constexpr int ACROSS = 32, LINES = 64;

// How far the nearest site lies before or after a row's word w, looking at `words` words at most.
template <int STEP> __device__ int beyond_word(const u64 *word, int words) {
  for (int k = 1; k <= words; k++)
    if (u64 sites = word[STEP * k])
      return 64 * (k - 1) + (STEP < 0 ? __clzll(sites) + 1 : __ffsll(sites));
  return NONE;
}

// The N voxels from that bit of a row's word w on. encode(steps) makes a voxel's value.
template <class T, int N, class Encode>
__device__ Pack<T, N> pack_along_x(const u64 *site_word, int w, int bit, int row_words,
                                   int reach_words, Encode encode) {
  u64 word = *site_word, earlier = word << (63 - bit) << 1, later = word >> bit >> N;
  int left = earlier ? __clzll(earlier) : bit - 1 + beyond_word<-1>(site_word, min(w, reach_words));
  int right = later ? __ffsll(later) - 1
                    : 63 - N - bit + beyond_word<1>(site_word, min(row_words - 1 - w, reach_words));
  u32 own = word >> bit;
  int steps[N];
#pragma unroll
  for (int k = 0; k < N; k++)
    steps[k] = left = own >> k & 1 ? 0 : left + 1;
  Pack<T, N> pack;
#pragma unroll
  for (int k = N - 1; k >= 0; k--)
    right = min(right + 1, steps[k]), pack.at[k] = encode(right);
  return pack;
}

template <class T, class Encode>
__device__ void along_x(T *out, const u64 *sites, int3 size, int reach_words, Encode encode) {
  const BitGrid grid = {{size.x, size.y, size.z}};
  unpack_words(grid, out, [&](int w, i64 i, int bit) {
    return pack_along_x<T, pack_length<T>()>(sites + i, w, bit, grid.words().x, reach_words,
                                             encode);
  });
}

// Sets `found` if a box seems to have no site, so that a search would be in vain. A box is one word
// by SAMPLES rows by SAMPLES planes, which lie `steps` apart. Launch a thread for each.
__global__ void find_void(u32 *found, const u64 *__restrict__ sites, int3 size, int3 boxes,
                          int2 steps) {
  constexpr int SAMPLES = 8; // as in lib/distance.lua
  const Size words = BitGrid{{size.x, size.y, size.z}}.words();
  for_each_word(BitGrid{{64 * boxes.x, boxes.y, boxes.z}}, [&](int w, int y, int z, i64) {
    u64 seen = 0;
    for (int k = 0; k < SAMPLES && !seen; k++)
#pragma unroll
      for (int j = 0; j < SAMPLES; j++)
        seen |= sites[words.index(w, min((y * SAMPLES + j) * steps.x, size.y - 1),
                                  min((z * SAMPLES + k) * steps.y, size.z - 1))];
    if (!seen)
      *found = 1;
  });
}

__global__ void steps_along_x(u8 *__restrict__ out, const u64 *__restrict__ sites, int3 size) {
  along_x(out, sites, size, 1, [](int steps) { return u8(min(steps, REACH)); });
}

// With a reach of 0 it only marks the sites, for an envelope along x.
__global__ void squares_along_x(f32 *__restrict__ out, const u64 *__restrict__ sites, int3 size,
                                int reach_words, f64 weight) {
  const int beyond = reach_words ? NONE / 2 : 1;
  along_x(out, sites, size, reach_words,
          [=](int steps) { return steps < beyond ? f32(weight * steps * steps) : INFINITY; });
}

// The volume as lines: `inner` of them lie side by side, with their voxels that far apart.
struct Lines {
  i64 inner, count;
  f64 weight; // the square of a step
  int length;
  f32 scale; // 0 keeps the square. A negative one is for the outside, and leaves the inside alone.

  __device__ void store(f32 *out, f32 square) const {
    f32 root = scale * sqrtf(max(square, 1.f)); // the root of 0 would take a slow path
    if (scale >= 0 || square > 0)
      *out = scale == 0 || square == 0 ? square : root;
  }
};

// Floats that are not negative sort as integers, and the GPU takes the least of three of those at
// once. A CPU is quicker with them as floats.
__device__ f32 least(f32 a, f32 b) {
  if constexpr (VK_ONE_THREAD)
    return a < b ? a : b;
  return __int_as_float(min(__float_as_int(a), __float_as_int(b)));
}

__device__ f64 least(f64 a, f64 b) {
  return a < b ? a : b;
}

// The square of each number of steps along a line, in both directions. As a kernel's argument, each
// is an instruction's operand.
struct Costs {
  f32 squares[2 * (REACH + RUN) + 1];

  __device__ f32 of(int steps) const { return squares[steps + REACH + RUN]; }
};

// The least squares found so far for a run of voxels along a line.
struct Run {
  const Costs &costs;
  f32 best[RUN];

  // Takes in the run that starts `offset` voxels from this one.
  __device__ void offer(const f32 (&squares)[RUN], int offset) {
#pragma unroll
    for (int k = 0; k < RUN; k++)
#pragma unroll
      for (int i = 0; i < RUN; i++)
        best[i] = least(best[i], squares[k] + costs.of(i - offset - k));
  }

  // Whether that run, or any beyond it, can be nearer to some voxel.
  __device__ bool can_gain(int offset) const {
    bool can = false;
#pragma unroll
    for (int i = 0; i < RUN; i++)
      can |= costs.of(i - offset - (offset < 0 ? RUN - 1 : 0)) < best[i];
    return can;
  }
};

// Without the loop of block_stride, whose invariants would crowd a GPU's registers.
template <class F> __device__ void for_each_thread(F f) {
  for (int turn = 0; turn < (VK_ONE_THREAD ? THREADS : 1); turn++)
    f(threadIdx.x + turn);
}

// Returns whether a result is beyond reach. decode(value) is a voxel's square.
template <class T, class Decode>
__device__ bool search(int thread, f32 *out, const T *in, const Lines &lines, const Costs &costs,
                       Decode decode) {
  const u32 strips = divide_up<i64>(lines.inner, ACROSS);
  const u32 bands = divide_up(lines.length, RUN * THREADS / ACROSS);
  const i64 across = i64(blockIdx.x / bands % strips) * ACROSS + thread % ACROSS;
  const int first = (blockIdx.x % bands * (THREADS / ACROSS) + thread / ACROSS) * RUN;
  const int left = lines.length - first;
  if (across >= lines.inner || left <= 0)
    return false;
  const i64 start =
      (i64(blockIdx.x / bands / strips) * lines.length + first) * lines.inner + across;
  Run run = {costs};
  auto look = [&](int offset) {
    const T *source = in + start + offset * lines.inner;
    f32 squares[RUN];
#pragma unroll
    for (int k = 0; k < RUN; k++, source += lines.inner) {
      source = pinned(source);
      squares[k] = decode(offset < 0 || offset + k < left ? __ldg(source) : highest<T>());
    }
    run.offer(squares, offset);
  };
#pragma unroll
  for (f32 &best : run.best)
    best = REACH * REACH;
  look(0);
  bool looks_back = true, looks_on = true;
#pragma unroll
  for (int offset = RUN; offset <= REACH; offset += RUN) {
    if ((looks_back &= (offset <= first) & run.can_gain(-offset)))
      look(-offset);
    if ((looks_on &= (offset < left) & run.can_gain(offset)))
      look(offset);
    if (!looks_back && !looks_on)
      break;
  }
  bool is_beyond = false;
  out += start;
#pragma unroll
  for (int i = 0; i < RUN; i++, out += lines.inner) {
    out = pinned(out);
    is_beyond |= (i < left) & (run.best[i] >= REACH * REACH);
    if (i < left)
      lines.store(out, run.best[i]);
  }
  return is_beyond;
}

__global__ void __launch_bounds__(THREADS, 4)
    search_steps(f32 *out, const u8 *steps, Lines lines, Costs costs, f32 x_weight) {
  auto decode = [&](u8 count) {
    f32 along = __int_as_float(0x4b000000 | count) - 0x1p23f; // quicker than a conversion
    return x_weight * along * along;
  };
  lines.scale = 0;
  for_each_thread([&](int thread) { search(thread, out, steps, lines, costs, decode); });
}

__global__ void __launch_bounds__(THREADS, 4)
    search_squares(f32 *out, const f32 *squares, Lines lines, Costs costs, u32 *gave_up) {
  for_each_thread([&](int thread) {
    if (*gave_up == 0 &&
        search(thread, out, squares, lines, costs, [](f32 square) { return square; }))
      *gave_up = 1;
  });
}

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

struct alignas(8) Parabola {
  int at;
  f32 square;

  __device__ f64 value(int x, f64 weight) const { return square + weight * (x - at) * (x - at); }
};

// A stack of parabolas whose top two are in registers.
struct Envelope {
  Parabola *stack, top, under;
  int stride, depth;

  __device__ void push(Parabola next) {
    stack[i64(depth++) * stride] = next;
    under = top, top = next;
  }
  __device__ void pop() {
    top = under;
    if (--depth >= 2)
      under = stack[i64(depth - 2) * stride];
  }
  // Whether the top is nowhere lower than both its neighbours.
  __device__ bool hides_top(Parabola next, f64 weight) const {
    f64 left = top.at - under.at, right = next.at - top.at;
    return (f64(top.square) - under.square) * right + (f64(top.square) - next.square) * left >=
           weight * left * right * (left + right);
  }
};

// `out` may be `squares`. `stacks` has room for a Parabola for each voxel.
__global__ void envelope(f32 *out, const f32 *squares, Parabola *stacks, Lines lines) {
  const i64 first = i64(blockIdx.x) * LINES;
  const int count = min(i64(LINES), lines.count - first);
  block_stride(count, [&](int thread) {
    i64 line = (first + thread) / lines.inner * lines.inner * lines.length +
               (first + thread) % lines.inner;
    Envelope lowest = {
        stacks + first * lines.length + threadIdx.x, {}, {}, VK_ONE_THREAD ? 1 : count};
    for (int start = 0; start < lines.length; start += RUN) {
      f32 ahead[RUN];
#pragma unroll
      for (int k = 0; k < RUN; k++)
        ahead[k] = start + k < lines.length ? squares[line + (start + k) * lines.inner] : INFINITY;
#pragma unroll
      for (int k = 0; k < RUN; k++) {
        Parabola next = {start + k, ahead[k]};
        if (next.square == INFINITY)
          continue;
        while (lowest.depth >= 2 && lowest.hides_top(next, lines.weight))
          lowest.pop();
        lowest.push(next);
      }
    }
    for (int x = lines.length - 1; x >= 0; x--) {
      while (lowest.depth >= 2 &&
             lowest.under.value(x, lines.weight) <= lowest.top.value(x, lines.weight))
        lowest.pop();
      lines.store(&out[line + x * lines.inner],
                  lowest.depth ? f32(lowest.top.value(x, lines.weight)) : INFINITY);
    }
  });
}
