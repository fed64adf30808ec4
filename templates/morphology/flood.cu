// Binary reconstruction on packed masks: spreads `reached` through `open`. A block converges a tile
// of 64 x 16 x 16 voxels in shared memory, a word to a thread, and one addition carries the flood
// along a whole run in x. Tiles are revisited through the worklist.
//
// %param CONN integer 1..3 = 3
// %param NX   integer 1..1073741824 late
// %param NY   integer 1..1073741824 late
// %param NZ   integer 1..1073741824 late
// %block 256
// %option one_thread
// %precompile CONN=1,2,3
#include "bits.cuh"
#include "worklist.cuh"

constexpr int CONN = %(CONN)s;
constexpr int SIDE = 16, ROW = SIDE + 2; // lib/regional.lua counts tiles by SIDE

__device__ BitGrid bit_grid() {
  return {{%(NX)s, %(NY)s, %(NZ)s}};
}

// Each array has a halo of one row.
struct Tile {
  u64 open[ROW * ROW], before[ROW * ROW], reached[ROW * ROW];
  u64 widened[ROW * ROW]; // what is reached or lies beside that in x, in the next word too
};

__device__ u64 widen(u64 word) {
  return word | word << 1 | word >> 1;
}

__device__ int cell_of(int thread) {
  return (1 + thread / SIDE) * ROW + 1 + thread % SIDE;
}

// Returns whether the tile has anything left to reach.
__device__ bool load(Tile &tile, int3 at, const u64 *reached, const u64 *open) {
  const Size words = bit_grid().words();
  bool has_room = false;
  block_stride(ROW * ROW, [&](int cell) {
    int y = at.y * SIDE - 1 + cell % ROW, z = at.z * SIDE - 1 + cell / ROW;
    auto read = [&](const u64 *bits, int w) {
      return words.contains(w, y, z) ? __ldcg(&bits[words.index(w, y, z)]) : 0;
    };
    u64 own = read(reached, at.x), left = read(reached, at.x - 1), right = read(reached, at.x + 1);
    tile.open[cell] = read(open, at.x);
    tile.before[cell] = tile.reached[cell] = own;
    tile.widened[cell] = widen(own) | left >> 63 | right << 63;
    has_room |= tile.open[cell] != own;
  });
  return __syncthreads_or(has_room);
}

__device__ bool step(Tile &tile) {
  bool any_grew = false;
  block_stride(SIDE * SIDE, [&](int thread) {
    int cell = cell_of(thread);
    u64 touched = 0;
    if (tile.reached[cell] != tile.open[cell])
#pragma unroll
      for (int n = 0; n < 9; n++) {
        int dy = n % 3 - 1, dz = n / 3 - 1, order = dy * dy + dz * dz;
        if (order <= CONN)
          touched |= (order < CONN ? tile.widened : tile.reached)[cell + dz * ROW + dy];
      }
    bool grows = touched & tile.open[cell] & ~tile.reached[cell];
    any_grew |= __syncthreads_or(grows); // and all have read before any writes
    if (grows) {
      tile.reached[cell] = fill_runs(touched, tile.open[cell]);
      tile.widened[cell] |= widen(tile.reached[cell]);
    }
  });
  __syncthreads();
  return any_grew;
}

// Returns the neighbours that this thread's gains touch.
__device__ u32 store(const Tile &tile, int3 at, u64 *reached) {
  u32 touched = 0;
  block_stride(SIDE * SIDE, [&](int thread) {
    int cell = cell_of(thread), y = thread % SIDE, z = thread / SIDE;
    u64 gained = tile.reached[cell] & ~tile.before[cell];
    if (!gained)
      return;
    reached[bit_grid().words().index(at.x, at.y * SIDE + y, at.z * SIDE + z)] = tile.reached[cell];
    for (int dz = -(z == 0); dz <= (z == SIDE - 1); dz++)
      for (int dy = -(y == 0); dy <= (y == SIDE - 1); dy++)
        for (int dx = -int(gained & 1); dx <= int(gained >> 63); dx++)
          touched |= dx * dx + dy * dy + dz * dz <= CONN ? neighbour_bit(dx, dy, dz) : 0;
  });
  return touched & ~neighbour_bit(0, 0, 0);
}

__global__ void __launch_bounds__(THREADS)
    spread(Rounds *rounds, int round, u64 *reached, const u64 *open) {
  __shared__ Tile tile;
  const Size words = bit_grid().words();
  Worklist work = {rounds, round, {words.x, divide_up(words.y, SIDE), divide_up(words.z, SIDE)}};
  work.for_each_tile([&](int3 at) {
    if (!load(tile, at, reached, open) || !step(tile))
      return;
    while (step(tile))
      continue;
    work.wake(at, store(tile, at, reached));
  });
}

// A mask of what is open and was not reached. Where rows allow, a thread writes 16 voxels at once.
__global__ void unreached(u8 *out, const u64 *__restrict__ reached, const u64 *__restrict__ open) {
  const BitGrid bits = bit_grid();
  const Size size = bits.voxels;
  auto from = [=](int x, int y, int z) {
    i64 word = bits.words().index(x / 64, y, z);
    return u32((open[word] & ~reached[word]) >> x % 64);
  };
  if (size.x % 16 != 0)
    return for_each_voxel(size, [&](int x, int y, int z, i64 i) { out[i] = from(x, y, z) & 1; });
  for_each_voxel({size.x / 16, size.y, size.z}, [&](int x, int y, int z, i64 i) {
    u32 flags = from(16 * x, y, z);
    Pack<u32, 4> bytes;
    for (int k = 0; k < 4; k++) // the product puts each of four bits at the foot of a byte
      bytes.at[k] = (flags >> 4 * k & 15) * 0x00204081 & 0x01010101;
    ((Pack<u32, 4> *)out)[i] = bytes;
  });
}
