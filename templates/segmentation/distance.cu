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

#include "bisect.cuh"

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
