// Reconstruction by dilation: raise each voxel's level to that of its highest neighbour, but not
// above its own limit, until nothing changes. Levels are keys (see types.cuh), so one code serves
// every type, and erosion is the same with the keys inverted. A voxel that is outside has the limit
// 0, and so passes nothing on.
//
// A block takes a tile into shared memory and converges it there. A thread holds a whole line in
// registers and sweeps it both ways, which carries a level across the tile in one step. Lines along
// x and y follow faces only, which is cheap. The lines along z look at all neighbours, so when they
// change nothing the tile is done. Then only the tiles that can gain from its border are woken.
//
// A first pass makes the levels from the seeds, on tiles that are shifted by half a tile. It
// carries levels across the faces of the real tiles before these start, which saves most second
// visits.
#pragma once

#include "worklist.cuh"

template <class Level, int CONN> struct Reconstruction {
  using Word = Choose<sizeof(Level) == 8, u64, u32>;

  // lib/reconstruction.lua counts tiles by these. Two arrays fit in 48 KiB.
  static constexpr int SIDE = 16, DEPTH = sizeof(Level) == 8 ? 6 : 16;
  // With these pitches and the order of line_at, no sweep has a bank conflict.
  static constexpr int ROW = SIDE + 2, PLANE = ROW * ROW + 2, CELLS = PLANE * (DEPTH + 2);

  static constexpr int FIRST_SWEEPS = 2; // a third costs what it saves

  struct alignas(16) Tile {
    Word level[CELLS], limit[CELLS]; // with a halo of one voxel
  };

  struct Cell {
    Level level, limit;
  };

  Size size;
  Level *levels;
  const u8 *mask; // or null

  static __device__ int cell(int x, int y, int z) { return z * PLANE + y * ROW + x; }

  // Lines are numbered over SIDE x count; the two halves of a warp lie count / 2 apart.
  static __device__ int2 line_at(int number, int count) {
    return make_int2(1 + number % SIDE, 1 + number / SIDE % 2 * (count / 2) + number / (2 * SIDE));
  }

  // Addresses are clamped, not guarded, so that all the loads of a column are in flight together.
  template <class Read> __device__ void load_columns(Tile &tile, int3 corner, Read read) const {
    block_stride(ROW * ROW, [&](int column) {
      int x = corner.x - 1 + column % ROW, y = corner.y - 1 + column / ROW;
      i64 first = size.index(clamp(x, 0, size.x - 1), clamp(y, 0, size.y - 1), 0);
#pragma unroll
      for (int k = 0; k < DEPTH + 2; k++) {
        int z = corner.z - 1 + k;
        Cell voxel =
            read(first + size.index(0, 0, clamp(z, 0, size.z - 1)), size.contains(x, y, z));
        tile.level[k * PLANE + column] = voxel.level;
        tile.limit[k * PLANE + column] = voxel.limit;
      }
    });
  }

  // read(index, is_inside) gives a voxel's Cell, which must be 0 for one that is outside.
  template <class Read> __device__ void load(Tile &tile, int3 corner, Read read) const {
    if (mask)
      load_columns(tile, corner,
                   [&](i64 i, bool exists) { return read(i, exists & (mask[i] != 0)); });
    else
      load_columns(tile, corner, read);
    __syncthreads();
  }

  __device__ void store(const Tile &tile, int3 corner) const {
    block_stride(SIDE * SIDE, [&](int number) {
      int2 at = line_at(number, SIDE);
      int x = corner.x - 1 + at.x, y = corner.y - 1 + at.y;
#pragma unroll
      for (int k = 1; k <= DEPTH; k++)
        if (size.contains(x, y, corner.z - 1 + k))
          levels[size.index(x, y, corner.z - 1 + k)] = tile.level[cell(at.x, at.y, k)];
    });
  }

  // Sweeps the line whose halo cell is `start` both ways. Returns whether it rose.
  template <int LENGTH, int STRIDE> static __device__ bool sweep_line(Tile &tile, int start) {
    constexpr int N = STRIDE == 1 ? 2 : 1; // rows move in pairs
    using Cells = Pack<Word, N>;
    alignas(16) Word level[LENGTH + 2], limit[LENGTH + 2];
#pragma unroll
    for (int i = 0; i < LENGTH + 2; i += N) {
      *(Cells *)&level[i] = *(const Cells *)&tile.level[start + i * STRIDE];
      *(Cells *)&limit[i] = *(const Cells *)&tile.limit[start + i * STRIDE];
    }
    Word differences = 0;
#pragma unroll
    for (int step = 1; step <= 2 * LENGTH; step++) {
      int i = step <= LENGTH ? step : 2 * LENGTH + 1 - step;
      Word raised = min(max(level[i], level[step <= LENGTH ? i - 1 : i + 1]), limit[i]);
      differences |= raised ^ level[i];
      level[i] = raised;
    }
    if (differences)
#pragma unroll
      for (int i = 2 - N; i <= LENGTH + N - 1; i += N)
        *(Cells *)&tile.level[start + i * STRIDE] = *(const Cells *)&level[i];
    return differences;
  }

  static __device__ bool sweep_x_and_y(Tile &tile) {
    bool rose = false;
    block_stride(SIDE * DEPTH, [&](int number) {
      int2 at = line_at(number, DEPTH);
      rose |= sweep_line<SIDE, 1>(tile, cell(0, at.x, at.y));
    });
    __syncthreads();
    block_stride(SIDE * DEPTH, [&](int number) {
      int2 at = line_at(number, DEPTH);
      rose |= sweep_line<SIDE, ROW>(tile, cell(at.x, 0, at.y));
    });
    __syncthreads();
    return rose;
  }

  // The highest levels about a cell in its own plane: of those that neighbour it, and of those that
  // neighbour the cells above and below it.
  struct Around {
    Word own, beside, across;
  };

  static __device__ Around look_around(const Word *at) {
    Word cross = max(max(max(at[-1], at[1]), max(at[-ROW], at[ROW])), *at);
    if constexpr (CONN == 1)
      return {*at, cross, *at};
    Word square = max(max(max(at[-ROW - 1], at[-ROW + 1]), max(at[ROW - 1], at[ROW + 1])), cross);
    return {*at, square, CONN == 3 ? square : cross};
  }

  // Every thread learns whether any level rose.
  static __device__ bool sweep_z_with_all_neighbours(Tile &tile) {
    bool any_rose = false;
    block_stride(SIDE * SIDE, [&](int number) {
      int2 at = line_at(number, SIDE);
      int start = cell(at.x, at.y, 0);
      Word level[DEPTH + 1], differences = 0;
      level[0] = 0;
      Around below = look_around(&tile.level[start]),
             here = look_around(&tile.level[start + PLANE]);
#pragma unroll
      for (int k = 1; k <= DEPTH; k++) {
        Around above = look_around(&tile.level[start + (k + 1) * PLANE]);
        Word highest = max(max(below.across, above.across), max(here.beside, level[k - 1]));
        level[k] = min(highest, tile.limit[start + k * PLANE]);
        differences |= level[k] ^ here.own;
        below = here, here = above;
      }
      any_rose |= __syncthreads_or(differences != 0); // and all have read before any writes
      if (!differences)
        return;
#pragma unroll
      for (int k = DEPTH; k >= 1; k--) {
        if (k < DEPTH)
          level[k] = min(max(level[k], level[k + 1]), tile.limit[start + k * PLANE]);
        tile.level[start + k * PLANE] = level[k];
      }
    });
    return any_rose;
  }

  // Returns whether anything rose.
  static __device__ bool converge(Tile &tile) {
    bool rose = sweep_x_and_y(tile);
    while (sweep_z_with_all_neighbours(tile)) {
      __syncthreads();
      sweep_x_and_y(tile);
      rose = true;
    }
    return __syncthreads_or(rose);
  }

  // The neighbours behind the two faces across AXIS that have a voxel which this tile can raise.
  template <int AXIS> static __device__ u32 gaining_neighbours(const Tile &tile) {
    constexpr int U = AXIS == 0 ? 1 : 0, V = AXIS == 2 ? 1 : 2;
    constexpr int STRIDES[] = {1, ROW, PLANE}, LENGTHS[] = {SIDE, SIDE, DEPTH}, BITS[] = {1, 3, 9};
    constexpr int WIDTH = LENGTHS[U] + 2, FACE = WIDTH * (LENGTHS[V] + 2);
    u32 gaining = 0;
    block_stride(2 * FACE, [&](int i) {
      int far = i >= FACE, u = (i - far * FACE) % WIDTH, v = (i - far * FACE) / WIDTH;
      int at = u * STRIDES[U] + v * STRIDES[V] + far * (LENGTHS[AXIS] + 1) * STRIDES[AXIS];
      if (tile.level[at] >= tile.limit[at])
        return;
      const Word *inner = &tile.level[at + (far ? -STRIDES[AXIS] : STRIDES[AXIS])];
      Word highest = 0;
#pragma unroll
      for (int n = 0; n < 9; n++) {
        int du = n % 3 - 1, dv = n / 3 - 1;
        if (du * du + dv * dv < CONN && u32(u + du - 1) < LENGTHS[U] &&
            u32(v + dv - 1) < LENGTHS[V])
          highest = max(highest, inner[du * STRIDES[U] + dv * STRIDES[V]]);
      }
      int side_u = (u > 0) + (u > LENGTHS[U]), side_v = (v > 0) + (v > LENGTHS[V]);
      if (highest > tile.level[at])
        gaining |= 1u << 2 * far * BITS[AXIS] + side_u * BITS[U] + side_v * BITS[V];
    });
    return gaining;
  }

  // The first pass, with a block for each shifted tile. read gives the seed and the limit.
  template <class Read> __device__ void begin(Read read) const {
    __shared__ Tile tile;
    int across = divide_up(size.x + SIDE / 2, SIDE), down = divide_up(size.y + SIDE / 2, SIDE);
    int3 corner = make_int3(int(blockIdx.x % across) * SIDE - SIDE / 2,
                            int(blockIdx.x / across % down) * SIDE - SIDE / 2,
                            int(blockIdx.x / across / down) * DEPTH - DEPTH / 2);
    load(tile, corner, read);
    for (int pass = 0; pass < FIRST_SWEEPS; pass++) {
      sweep_x_and_y(tile);
      block_stride(SIDE * SIDE, [&](int number) {
        int2 at = line_at(number, SIDE);
        sweep_line<DEPTH, PLANE>(tile, cell(at.x, at.y, 0));
      });
      __syncthreads();
    }
    store(tile, corner);
  }

  // One round. limit(index, is_inside) gives a voxel's limit.
  template <class Limit> __device__ void spread(Rounds *rounds, int round, Limit limit) const {
    __shared__ Tile tile;
    Size tiles = {divide_up(size.x, SIDE), divide_up(size.y, SIDE), divide_up(size.z, DEPTH)};
    Worklist work = {rounds, round, tiles};
    work.for_each_tile([&](int3 at) {
      int3 corner = make_int3(at.x * SIDE, at.y * SIDE, at.z * DEPTH);
      load(tile, corner, [&](i64 i, bool is_inside) {
        Level level = __ldcg(&levels[i]);
        return Cell{is_inside ? level : Level(0), limit(i, is_inside)};
      });
      if (!converge(tile))
        return;
      store(tile, corner);
      work.wake(at, gaining_neighbours<0>(tile) | gaining_neighbours<1>(tile) |
                        gaining_neighbours<2>(tile));
    });
  }
};
