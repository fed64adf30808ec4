// Connected components, by union-find over the runs of a packed mask.
//
// Runs are numbered in memory order and a set's root is its lowest run, so counting the roots gives
// SciPy's numbers. A thread takes 64 voxels and finds with a few bit operations where their runs
// touch those of earlier rows. It skips the contacts that other contacts imply, which leaves about
// one union for each run. Only the last kernel touches a whole volume.
//
// %param CONN integer 1..3 = 3
// %block 256
// %option one_thread
// %precompile CONN=1,2,3
#include "union_find.cuh"
#include "words.cuh"

constexpr int CONN = %(CONN)s;

// One word of a row, and the two voxels beside it.
struct Word {
  u64 bits;
  bool has_left, has_right;
  i64 index;

  __device__ u64 lefts() const { return bits << 1 | has_left; } // voxels whose left one is set
  __device__ u64 rights() const { return bits >> 1 | u64(has_right) << 63; }
  __device__ u64 starts() const { return bits & ~lefts(); }
};

struct Runs {
  Size words;
  const u64 *bits;
  const u32 *before; // for each word, how many runs start in earlier ones

  __device__ Word word(int w, int y, int z) const {
    if (!words.contains(w, y, z))
      return {};
    i64 i = words.index(w, y, z);
    return {bits[i], w > 0 && bits[i - 1] >> 63, w + 1 < words.x && bits[i + 1] & 1, i};
  }

  // The run of a set voxel, from bit -1 to bit 64.
  __device__ u32 at(const Word &word, int bit) const {
    u64 through = bit < 0 ? 0 : ~0ull >> (63 - min(bit, 63));
    bool starts_next = bit == 64 && !(word.bits >> 63);
    return before[word.index] + __popcll(word.starts() & through) + starts_next - 1;
  }
};

// Unites the runs of `own` with those that they touch in another row. Where a bit of `bridged` is
// set, the two rows' voxels are joined through other rows. With `slants`, voxels that are one apart
// along x touch too.
__device__ void join_rows(const Runs &runs, u32 *parents, const Word &own, const Word &other,
                          u64 bridged, bool slants) {
  u64 overlap = own.bits & other.bits, settled = bridged | (own.has_left & other.has_left);
  overlap &= ~fill_runs(settled, overlap);
  u64 lone = slants ? own.bits & ~other.bits & ~bridged : 0;
  u64 straight = overlap & ~(overlap << 1);
  u64 leftward = lone & other.lefts() & ~own.lefts(),
      rightward = lone & other.rights() & ~own.rights();
  while (straight | leftward | rightward) {
    int step = straight ? 0 : leftward ? -1 : 1;
    u64 contacts = straight ? straight : leftward ? leftward : rightward;
    int bit = __ffsll(contacts) - 1;
    (step == 0 ? straight : step < 0 ? leftward : rightward) = contacts & (contacts - 1);
    unite(parents, runs.at(own, bit), runs.at(other, bit + step));
  }
}

__global__ void count_runs(u32 *counts, const u64 *bits, int3 size) {
  const BitGrid grid = {{size.x, size.y, size.z}};
  const Runs runs = {grid.words(), bits};
  for_each_word(
      grid, [&](int w, int y, int z, i64 i) { counts[i] = __popcll(runs.word(w, y, z).starts()); });
}

__global__ void separate(u32 *parents, i64 count) {
  for_each_index(count, [&](i64 run) { parents[run] = run; });
}

// With `is_planar` nothing is joined along z.
__global__ void join(u32 *parents, const u64 *__restrict__ bits, const u32 *__restrict__ before,
                     int3 size, bool is_planar) {
  const BitGrid grid = {{size.x, size.y, size.z}};
  const Runs runs = {grid.words(), bits, before};
  for_each_word(grid, [&](int w, int y, int z, i64 i) {
    if (!bits[i])
      return;
    Word own = runs.word(w, y, z), north = runs.word(w, y - 1, z);
    join_rows(runs, parents, own, north, 0, CONN > 1);
    if (is_planar)
      return;
    Word below = runs.word(w, y, z - 1), below_north = runs.word(w, y - 1, z - 1);
    join_rows(runs, parents, own, below, north.bits & below_north.bits, CONN > 1);
    if constexpr (CONN > 1) {
      u64 via_north = north.bits | below.bits, via_south = runs.word(w, y + 1, z).bits | below.bits;
      join_rows(runs, parents, own, below_north, via_north, CONN > 2);
      join_rows(runs, parents, own, runs.word(w, y + 1, z - 1), via_south, CONN > 2);
    }
  });
}

__global__ void mark_roots(u32 *is_root, const u32 *parents, i64 count) {
  for_each_index(count, [&](i64 run) { is_root[run] = parents[run] == run; });
}

// `numbers` comes with the count of roots before each run, and leaves with that of its root.
__global__ void number_runs(u32 *numbers, u32 *parents, i64 count) {
  block_stride(THREADS, [&](int thread) {
    i64 run = i64(blockIdx.x) * THREADS + thread;
    u32 root = run < count ? find_root(parents, run) : 0;
    if (run < count && root != run)
      numbers[run] = numbers[root];
  });
}

__global__ void write_labels(u32 *__restrict__ labels, const u32 *__restrict__ numbers,
                             const u64 *__restrict__ bits, const u32 *__restrict__ before,
                             int3 size) {
  unpack_words({{size.x, size.y, size.z}}, labels, [&](int w, i64 i, int bit) {
    Word word = {bits[i], w > 0 && bits[i - 1] >> 63};
    u32 set = word.bits >> bit, starts = word.starts() >> bit;
    u32 run = before[i] + __popcll(word.starts() & ((1ull << bit) - 1)) - 1;
    Pack<u32, 4> quad;
#pragma unroll
    for (int k = 0; k < 4; k++) {
      run += starts >> k & 1;
      quad.at[k] = set >> k & 1 ? numbers[run] + 1 : 0;
    }
    return quad;
  });
}
