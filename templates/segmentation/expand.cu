// The nearest label within a distance, one axis after another, as in a distance transform. Squares
// are whole numbers, and a candidate is its square followed by its label, so the least candidate is
// the same in any order.
//
// Along x the nearest site comes from counting zeros in a packed mask. Along y and z, `search`
// looks outwards until nothing nearer can come, eight voxels to a thread, so that each value read
// serves eight. For a long reach, `envelope` takes a line to a thread and builds the lower envelope
// of its parabolas, whose time does not depend on the distance.
//
// %block 256
// %block 64
// %option one_thread
// %precompile
#include "bits.cuh"

constexpr int RUN = 8, ACROSS = 32, LINES = 64; // as in lib/expansion.lua
constexpr u32 FAR = 1u << 31;                   // a square beyond every limit

using Candidate = u64;

__device__ Candidate candidate(u32 square, u32 label) {
  return u64(square) << 32 | label;
}

// The volume as lines: `inner` of them lie side by side, with their voxels that far apart.
struct Lines {
  i64 inner, count;
  int length, reach;
  u32 weight, limit; // the square of a step, and the largest that counts

  __device__ u32 cost(int steps) const {
    return abs(steps) <= reach ? weight * u32(steps) * u32(steps) : FAR - 1;
  }
};

// Each voxel's nearest label so far. Where there is none, the square is FAR, and only the last pass
// writes a label.
struct Nearest {
  u32 *labels, *squares;

  __device__ void store(i64 i, Candidate best, const Lines &lines, bool is_last = false) const {
    const bool counts = best >> 32 <= lines.limit;
    if (counts || is_last)
      labels[i] = counts ? u32(best) : 0;
    if (!is_last)
      squares[i] = counts ? best >> 32 : FAR;
  }
};

// The steps from x to the nearest site of its row in one direction, or more than `reach`.
template <int STEP> __device__ int steps_to_site(const u64 *row, int x, int reach) {
  auto zeros = [](u64 bits) { return STEP < 0 ? __clzll(bits) : __ffsll(bits) - 1; };
  const u64 *word = row + u32(x) / 64;
  const int behind = STEP < 0 ? 63 - (x & 63) : x & 63;
  if (u64 bits = STEP < 0 ? *word << behind : *word >> behind)
    return zeros(bits);
  for (int steps = 64 - behind; steps <= reach; steps += 64)
    if (u64 bits = *(word += STEP))
      return steps + zeros(bits);
  return 1 << 30;
}

__global__ void along_x(Nearest to, const u32 *__restrict__ labels, const u64 *__restrict__ sites,
                        int3 size, Lines lines) {
  const BitGrid grid = {{size.x, size.y, size.z}};
  for_each_voxel(grid.voxels, [&](int x, int y, int z, i64 i) {
    const u64 *row = sites + grid.words().index(0, y, z);
    const int left = steps_to_site<-1>(row, x, min(lines.reach, x));
    const int right = steps_to_site<1>(row, x, min(lines.reach, size.x - 1 - x));
    const int steps = min(left, right);
    u32 label = 0;
    if (steps <= lines.reach)
      label = min(labels[left == steps ? i - steps : i + steps],
                  labels[right == steps ? i + steps : i - steps]);
    to.store(i, candidate(lines.cost(steps), label), lines);
  });
}

// The best candidates so far for a run of voxels along a line.
struct Run {
  const Nearest &from;
  const Lines &lines;
  i64 start;
  int first; // its place along the line
  Candidate best[RUN];

  // Takes in the voxels of one label, from the run that starts `offset` voxels from this one. Few
  // runs have two labels, and within one the squares alone decide.
  __device__ void offer(const u32 (&squares)[RUN], u32 label, int offset) {
#pragma unroll
    for (int i = 0; i < RUN; i++) {
      u32 least = FAR;
#pragma unroll
      for (int k = 0; k < RUN; k++)
        least = min(least, squares[k] + lines.cost(offset + k - i));
      best[i] = min(best[i], candidate(least, label));
    }
  }

  // Takes in all of that run.
  __device__ void look(int offset) {
    const int from_k = -lines.reach - offset;
    const int to_k = min(lines.length - first, RUN + lines.reach) - offset;
    const i64 at = start + offset * lines.inner;
    u32 squares[RUN], labels[RUN], label = 0;
#pragma unroll
    for (int k = 0; k < RUN; k++)
      squares[k] = k >= from_k && k < to_k ? __ldg(&from.squares[at + k * lines.inner]) : FAR;
#pragma unroll
    for (int k = 0; k < RUN; k++)
      labels[k] = squares[k] < FAR ? __ldg(&from.labels[at + k * lines.inner]) : 0;
#pragma unroll
    for (int k = 0; k < RUN; k++)
      label = max(label, labels[k]);
    while (label) {
      u32 own[RUN], next = 0;
#pragma unroll
      for (int k = 0; k < RUN; k++) {
        own[k] = labels[k] == label ? squares[k] : FAR;
        next = labels[k] < label ? max(next, labels[k]) : next;
      }
      offer(own, label, offset);
      label = next;
    }
  }

  // Whether that run, or any beyond it, can be as near to some voxel.
  __device__ bool can_gain(int offset) const {
    bool can = false;
#pragma unroll
    for (int i = 0; i < RUN; i++)
      can |= lines.cost(offset + (offset < 0 ? RUN - 1 : 0) - i) <= best[i] >> 32;
    return can && first + offset >= 0 && first + offset < lines.length;
  }
};

__device__ void search_run(int thread, const Nearest &to, const Nearest &from, const Lines &lines,
                           bool is_last) {
  const u32 strips = divide_up<i64>(lines.inner, ACROSS);
  const u32 bands = divide_up(lines.length, RUN * THREADS / ACROSS);
  const i64 across = i64(blockIdx.x / bands % strips) * ACROSS + thread % ACROSS;
  const int first = (blockIdx.x % bands * (THREADS / ACROSS) + thread / ACROSS) * RUN;
  if (across >= lines.inner || first >= lines.length)
    return;
  const i64 outer = blockIdx.x / bands / strips;
  Run run = {from, lines, (outer * lines.length + first) * lines.inner + across, first};
#pragma unroll
  for (Candidate &best : run.best)
    best = candidate(lines.limit + 1, 0);
  run.look(0);
#pragma unroll 1
  for (int step = -RUN; step <= RUN; step += 2 * RUN)
    for (int offset = step; abs(offset) < RUN + lines.reach && run.can_gain(offset); offset += step)
      run.look(offset);
#pragma unroll
  for (int i = 0; i < RUN; i++)
    if (first + i < lines.length)
      to.store(run.start + i * lines.inner, run.best[i], lines, is_last);
}

__global__ void __launch_bounds__(THREADS, 4)
    search(Nearest to, Nearest from, Lines lines, bool is_last) {
  for (int turn = 0; turn < (VK_ONE_THREAD ? THREADS : 1); turn++)
    search_run(threadIdx.x + turn, to, from, lines, is_last);
}

struct Parabola {
  int at, since; // it is the lowest from `since` on
  u32 square, label;

  // The first place from which this one is within reach, and lower than an earlier one.
  __device__ i64 overtakes(const Parabola &earlier, const Lines &lines) const {
    const i64 apart = at - earlier.at, within_reach = at - lines.reach;
    if (apart > 2 * lines.reach)
      return within_reach;
    const i64 lead =
        i64(square) - earlier.square + lines.weight * apart * apart - (label < earlier.label);
    const i64 behind = floor(f64(lead) / f64(2 * apart * lines.weight)); // exact below 2^53
    return max(earlier.at + behind + 1, within_reach);
  }
};

// A stack of parabolas, whose top is in registers. The rest lie in the line's own results: each is
// the lowest somewhere, so filling the line from its end never overwrites one that is still needed.
struct Envelope {
  const Nearest &to, &from;
  const Lines &lines;
  i64 start;
  int depth;
  Parabola top;

  __device__ i64 index(int at) const { return start + at * lines.inner; }
  __device__ Parabola read(int at, int since) const {
    return {at, since, __ldg(&from.squares[index(at)]), __ldg(&from.labels[index(at)])};
  }
  __device__ void pop() {
    if (--depth > 0)
      top = read(to.labels[index(depth - 1)], to.squares[index(depth - 1)]);
  }
  __device__ void offer(Parabola next) {
    i64 since = 0;
    while (depth > 0 && (since = next.overtakes(top, lines)) <= top.since)
      pop();
    if (depth > 0 && since >= lines.length)
      return;
    top = next, top.since = depth > 0 ? since : 0;
    to.labels[index(depth)] = top.at, to.squares[index(depth)] = top.since;
    depth++;
  }
  __device__ void fill(bool is_last) {
    for (int x = lines.length - 1; x >= 0; x--) {
      if (depth > 0 && top.since > x)
        pop();
      const u32 square = depth > 0 ? top.square + lines.cost(x - top.at) : FAR;
      to.store(index(x), candidate(square, top.label), lines, is_last);
    }
  }
};

__global__ void envelope(Nearest to, Nearest from, Lines lines, bool is_last) {
  const i64 first = i64(blockIdx.x) * LINES;
  block_stride(min(i64(LINES), lines.count - first), [&](int thread) {
    const i64 line = first + thread;
    Envelope lowest = {to, from, lines,
                       line / lines.inner * lines.inner * lines.length + line % lines.inner};
    for (int at = 0; at < lines.length; at++)
      if (Parabola next = lowest.read(at, 0); next.square < FAR)
        lowest.offer(next);
    lowest.fill(is_last);
  });
}
