// Lowers each voxel's value to the lowest among the neighbours that it is linked to, plus a step,
// until nothing changes. 0 stands for no value yet. Values only fall, so the end does not depend on
// the order, and a thread may read a cell while another lowers it atomically.
//
// A block converges a tile in shared memory. A thread sweeps its column up and down, and looks only
// at the voxels that have links. Then the tiles that can gain from the border are woken.
//
// %block 256
// %option one_thread
// %precompile
#include "worklist.cuh"

constexpr int SIDE = 16; // as in lib/inherit.lua
constexpr int ROW = SIDE + 2, PLANE = ROW * ROW, CELLS = PLANE * ROW;

// Here values are one less, so that none is the highest. Both arrays have a halo of one voxel.
struct Tile {
  u32 values[CELLS], links[CELLS];
  int offsets[27];
  u16 linked[SIDE * SIDE]; // a bit for each voxel of a column

  __device__ u32 offered(int cell, u32 step) const {
    u32 lowest = ~0u;
    for (u32 left = links[cell]; left; left &= left - 1)
      lowest = min(lowest, values[cell + offsets[__ffs(left) - 1]]);
    return max(lowest, lowest + step);
  }

  __device__ void lower(int cell, u32 value) {
    if constexpr (VK_ONE_THREAD)
      values[cell] = value;
    else
      atomicMin(&values[cell], value);
  }
};

// The links of a cell that stay inside the arrays along one axis. `lower` are those that lead down.
__device__ u32 staying(int at, u32 lower, int shift) {
  return at == 0 ? ~lower : at == ROW - 1 ? ~(lower << 2 * shift) : ~0u;
}

__device__ int foot_of(int column) {
  return PLANE + (1 + column / SIDE) * ROW + 1 + column % SIDE;
}

// Returns whether any voxel has links.
__device__ bool load(Tile &tile, int3 corner, Size size, const u32 *values, const u32 *links) {
  bool any_linked = false;
  block_stride(PLANE, [&](int column) {
    int i = column % ROW, j = column / ROW, x = corner.x - 1 + i, y = corner.y - 1 + j;
    i64 first = size.index(clamp(x, 0, size.x - 1), clamp(y, 0, size.y - 1), 0);
    u32 allowed = staying(i, 0111111111, 1) & staying(j, 0007007007, 3), linked = 0;
#pragma unroll
    for (int k = 0; k < ROW; k++) {
      i64 index = first + size.index(0, 0, clamp(corner.z - 1 + k, 0, size.z - 1));
      u32 own = links[index] & allowed & staying(k, 0777, 9);
      u32 value = __ldcg(&values[index]);
      if (!size.contains(x, y, corner.z - 1 + k)) // where the links of a slab may lead
        own = value = 0;
      tile.values[k * PLANE + column] = value - 1;
      tile.links[k * PLANE + column] = own;
      linked |= u32(own != 0) << k;
    }
    if (u32(i - 1) < SIDE && u32(j - 1) < SIDE)
      any_linked |= (tile.linked[(j - 1) * SIDE + i - 1] = linked >> 1) != 0;
  });
  return __syncthreads_or(any_linked);
}

// Every thread learns whether any value fell.
__device__ bool sweep(Tile &tile, u32 step, bool is_upward) {
  bool any_fell = false;
  block_stride(SIDE * SIDE, [&](int thread) {
    int column = is_upward ? thread : SIDE * SIDE - 1 - thread;
    for (u32 left = tile.linked[column]; left;) {
      int k = is_upward ? __ffs(left) - 1 : 31 - __clz(left), cell = foot_of(column) + k * PLANE;
      left ^= 1u << k;
      u32 value = tile.offered(cell, step);
      if (value < tile.values[cell])
        tile.lower(cell, value), any_fell = true;
    }
  });
  return __syncthreads_or(any_fell);
}

__device__ void store(const Tile &tile, int3 corner, Size size, u32 *values) {
  block_stride(SIDE * SIDE, [&](int column) {
#pragma unroll
    for (int k = 0; k < SIDE; k++)
      if (tile.linked[column] >> k & 1)
        values[size.index(corner.x + column % SIDE, corner.y + column / SIDE, corner.z + k)] =
            tile.values[foot_of(column) + k * PLANE] + 1;
  });
}

__device__ u32 gaining_neighbours(const Tile &tile, u32 step) {
  u32 gaining = 0;
  block_stride(6 * PLANE, [&](int number) {
    int face = number / PLANE, u = number % ROW, v = number / ROW % ROW, w = face % 2 * (ROW - 1);
    int x = face < 2 ? w : u, y = face < 2 ? u : face < 4 ? w : v, z = face < 4 ? v : w;
    int cell = z * PLANE + y * ROW + x;
    auto side = [](int at) { return (at > SIDE) - (at == 0); };
    if (tile.offered(cell, step) < tile.values[cell])
      gaining |= neighbour_bit(side(x), side(y), side(z));
  });
  return gaining;
}

__global__ void __launch_bounds__(THREADS, 4)
    inherit(Rounds *rounds, int round, u32 *values, const u32 *__restrict__ links, int3 extent,
            u32 step) {
  __shared__ Tile tile;
  const Size size = {extent.x, extent.y, extent.z};
  block_stride(27, [&](int n) {
    tile.offsets[n] = (n / 9 - 1) * PLANE + (n / 3 % 3 - 1) * ROW + n % 3 - 1;
  });
  Worklist work = {
      rounds, round, {divide_up(size.x, SIDE), divide_up(size.y, SIDE), divide_up(size.z, SIDE)}};
  work.for_each_tile([&](int3 at) {
    int3 corner = make_int3(at.x * SIDE, at.y * SIDE, at.z * SIDE);
    if (!load(tile, corner, size, values, links) || !sweep(tile, step, true))
      return;
    for (bool is_upward = false; sweep(tile, step, is_upward); is_upward = !is_upward)
      continue;
    store(tile, corner, size, values);
    work.wake(at, gaining_neighbours(tile, step));
  });
}
