// Local thickness, from the squared distance transform: each voxel takes the largest ball that has
// it inside. A voxel's ball has the voxels that are nearer than its distance.
//
// Many balls lie inside a neighbour's. A table says, for each radius and direction, how large that
// one must be to hold every voxel of this one, so dropping them changes nothing. The rest are filed
// by cells of 8 x 8 x 8 voxels, under a pyramid of each region's largest.
//
// Then a warp paints a cell. It descends the pyramid twice, larger balls first, to the cells whose
// balls may reach it. The first time it paints only the largest ball of each, which leaves little
// to change. The second time a bound picks the few balls that may still raise a voxel, and the few
// voxels that they may raise, and only those are tested against each other.
//
// %block 256
// %block 32
// %option one_thread sliced
// %precompile
#include "block.cuh"
#include "loops.cuh"
#include "pinned.cuh"
#include "vector.cuh"

constexpr int CELL = 8;   // as in lib/thickness.lua
constexpr int SLANTS = 7; // directions, as the set of axes that they step along, less one

constexpr int CELL_VOXELS = CELL * CELL * CELL;
constexpr int COLUMNS = CELL * CELL / WARP; // that a lane has of a cell

// Shrinks a ball by more than rounding, so that voxels exactly on its surface are surely outside.
constexpr f32 OPEN = 1 - 0x1p-21f;

__device__ f32 square_of(float3 weights, f32 x, f32 y, f32 z) {
  return weights.x * x * x + weights.y * y * y + weights.z * z * z;
}

// The table has a bin for each squared radius times `scale`, with a float's bits for each
// direction.
struct alignas(16) Bin {
  u32 needed[SLANTS + 1];
};

// Each offset in `octant` raises the first bin whose ball has it.
__global__ void tabulate(Bin *table, int bins, f32 scale, int3 octant, float3 weights) {
  for_each_voxel({octant.x, octant.y, octant.z}, [&](int x, int y, int z, i64) {
    f32 bin = floorf(square_of(weights, x, y, z) * scale) + 1;
    for (int axes = 1; axes <= SLANTS && bin < bins; axes++) {
      u32 *entry = &table[int(bin)].needed[axes - 1];
      u32 square =
          __float_as_uint(square_of(weights, x + axes % 2, y + axes / 2 % 2, z + axes / 4));
      if (square > *entry)
        atomicMax(entry, square);
    }
  });
}

// Makes each direction's entries a running maximum. Launch a block for each.
__global__ void accumulate(Bin *table, int bins) {
  __shared__ u32 of_piece[THREADS];
  const int piece = divide_up(bins, THREADS);
  auto run_through = [&](int thread, u32 most) {
    for (int bin = thread * piece; bin < min((thread + 1) * piece, bins); bin++)
      table[bin].needed[blockIdx.x] = most = max(most, table[bin].needed[blockIdx.x]);
    return most;
  };
  block_stride(THREADS, [&](int thread) { of_piece[thread] = run_through(thread, 0); });
  __syncthreads();
  block_stride(THREADS, [&](int thread) {
    u32 most = 0;
    for (int earlier = 0; earlier < thread; earlier++)
      most = max(most, of_piece[earlier]);
    run_through(thread, most);
  });
}

__device__ int warp_max(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(ALL_LANES, value);
#else
  return warp_read(warp_reduce(value, [](int a, int b) { return max(a, b); }), 0);
#endif
}

// Positive floats sort as their bits do, and above all others. Compilers vectorise only the latter.
__device__ int bits(f32 value) {
  return __float_as_int(value);
}

// Or else 0. A lone thread's loop vectorises only without the choice.
__device__ int bits_if(bool is_wanted, f32 value) {
  return VK_ONE_THREAD ? bits(value) & -int(is_wanted) : is_wanted ? bits(value) : 0;
}

// Level 0 of the pyramid has the cells, and a node of any other has 32 of the level below.
constexpr int TOP = 3, CHILDREN = 32;

// A node's voxels along each axis, as in lib/thickness.lua.
__device__ constexpr int3 node_sides(int level) {
  return level == 0   ? int3{CELL, CELL, CELL}
         : level == 1 ? int3{32, 32, 16}
         : level == 2 ? int3{128, 64, 64}
                      : int3{256, 256, 256};
}

// There are fewer than 2^31 cells, as each takes a block.
__device__ uint3 nodes_of(int3 size, int level) {
  const int3 sides = node_sides(level);
  return make_uint3(divide_up<u32>(size.x, sides.x), divide_up<u32>(size.y, sides.y),
                    divide_up<u32>(size.z, sides.z));
}

// The first voxel of the cell that is this block's.
__device__ int3 own_corner(int3 size) {
  const uint3 cells = nodes_of(size, 0);
  return make_int3(blockIdx.x % cells.x * CELL, blockIdx.x / cells.x % cells.y * CELL,
                   blockIdx.x / cells.x / cells.y * CELL);
}

// A voxel of a cell, by its number.
__device__ int3 place_of(u32 n) {
  return make_int3(n % CELL, n / CELL % CELL, n / (CELL * CELL));
}

__device__ int column(int own) {
  return VK_ONE_THREAD ? own : own * WARP + threadIdx.x;
}

// f(n, own, z) for each of a lane's voxels in a cell.
template <class F> __device__ void for_each_own(F f) {
#pragma unroll
  for (int z = 0; z < CELL; z++)
#pragma unroll
    for (int own = 0; own < COLUMNS; own++)
      f(z * CELL * CELL + column(own), own, z);
}

struct Balls {
  f32 *squares; // of each cell in turn, and 0 where there is no ball
  u32 *largest; // of each node, level by level, as a float's bits
  u16 *centres; // of each cell's largest
  int3 extent;

  __device__ Size size() const { return {extent.x, extent.y, extent.z}; }

  // The node that has this voxel.
  __device__ u32 node(int level, int3 at) const {
    u32 first = 0;
#pragma unroll
    for (int below = 0; below < level; below++)
      first += nodes_of(extent, below).x * nodes_of(extent, below).y * nodes_of(extent, below).z;
    const uint3 all = nodes_of(extent, level);
    const int3 sides = node_sides(level);
    return first + (u32(at.z) / sides.z * all.y + u32(at.y) / sides.y) * all.x +
           u32(at.x) / sides.x;
  }

  // A cell at the volume's border is smaller.
  __device__ Size cell_size(int3 corner) const {
    return {min(CELL, extent.x - corner.x), min(CELL, extent.y - corner.y),
            min(CELL, extent.z - corner.z)};
  }

  __device__ f32 *cell(int3 corner) const {
    const Size own = cell_size(corner);
    return squares + size().index(0, 0, corner.z) +
           own.z * (i64(corner.y) * extent.x + i64(own.y) * corner.x);
  }
};

// Within one plane, the square at a column and the largest beside it along x, y and both, as bits.
struct Ring {
  int largest[4];

  Ring() = default;
  __device__ Ring(const int *at, int2 x, int2 y)
      : largest{at[0], max(at[x.x], at[x.y]), max(at[y.x], at[y.y]),
                max(max(at[y.x + x.x], at[y.x + x.y]), max(at[y.y + x.x], at[y.y + x.y]))} {}
};

__device__ bool is_held(const Bin bin, const Ring &before, const Ring &own, const Ring &after) {
  bool held = false;
#pragma unroll
  for (int axes = 1; axes <= SLANTS; axes++) {
    const int other =
        axes < 4 ? own.largest[axes] : max(before.largest[axes % 4], after.largest[axes % 4]);
    held |= (other > own.largest[0]) &
            (__int_as_float(other) * OPEN > __uint_as_float(bin.needed[axes - 1]));
  }
  return held;
}

// `squares` has `planes`, of which the balls' begin after `skip`. Launch a warp for each cell, with
// `balls.largest` zeroed.
__global__ void __launch_bounds__(32)
    file_balls(Balls balls, const f32 *__restrict__ squares, int skip, int planes,
               const Bin *__restrict__ table, f32 scale) {
  const Size size = balls.size();
  const int3 corner = own_corner(balls.extent);
  const Size cell = balls.cell_size(corner);
  f32 *const filed = balls.cell(corner);
  int largest = 0, centre = 0;
  for (int own = 0; own < COLUMNS; own++) {
    const int3 place = place_of(column(own)), at = corner + place;
    if (!cell.contains(place.x, place.y, 0))
      continue;
    // What stands in for a neighbour beyond the border is a nearer one, which holds no less.
    const int2 xs = make_int2(-(at.x > 0), at.x + 1 < size.x);
    const int2 ys = make_int2(at.y > 0 ? -size.x : 0, at.y + 1 < size.y ? size.x : 0);
    auto ring = [&](int z) {
      return Ring(
          (const int *)&squares[size.index(at.x, at.y, clamp(skip + at.z + z, 0, planes - 1))], xs,
          ys);
    };
    Ring before, middle = ring(-1), after = ring(0);
#pragma unroll 2
    for (int z = 0; z < cell.z; z++) {
      before = middle, middle = after, after = ring(z + 1);
      f32 square = __int_as_float(middle.largest[0]);
      if (square > 0 && is_held(table[int(ceilf(square * scale))], before, middle, after))
        square = 0;
      filed[int(cell.index(place.x, place.y, z))] = square;
      if (bits(square) > largest)
        largest = bits(square), centre = z * CELL * CELL + column(own);
    }
  }
  const int of_cell = warp_max(largest);
  centre = warp_max(largest == of_cell ? centre : 0);
  if (vk::lane() > 0)
    return;
  balls.centres[blockIdx.x] = centre;
#pragma unroll
  for (int level = 0; level <= TOP; level++)
    if (u32 *entry = &balls.largest[balls.node(level, corner)]; of_cell > __ldcg(entry))
      atomicMax(entry, u32(of_cell));
}

#include "paint_balls.cuh"
