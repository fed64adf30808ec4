// Local thickness, from the squared distance transform: each voxel takes the largest ball that has
// it inside. A voxel's ball has the voxels that are nearer than its distance.
//
// Most balls lie inside a neighbour's. A table says, for each radius and direction, how large that
// one must be to hold every voxel of this one, so dropping them changes nothing. The rest are filed
// by cells of 8 x 8 x 8 voxels. Then a warp takes a cell's voxels into registers. Its lanes test 32
// cells, and then 32 balls, at a time for whether they reach it, and all paint those that do. So no
// voxel is written twice, and there is no atomic in the painting.
//
// %block 256
// %block 32
// %option one_thread sliced
// %precompile
#include "block.cuh"
#include "neighbours.cuh"

constexpr int CELL = 8;   // as in lib/thickness.lua
constexpr int SLANTS = 7; // directions, as the set of axes that they step along, less one

constexpr int LAST_BAND = CELL * CELL / 2; // smaller squares are not worth a search of their own

// Shrinks a ball by more than rounding, so that voxels exactly on its surface are surely outside.
constexpr f32 OPEN = 1 - 0x1p-21f;

__device__ f32 square_of(float3 weights, f32 x, f32 y, f32 z) {
  return weights.x * x * x + weights.y * y * y + weights.z * z * z;
}

// The table has a row for each direction and a bin for each squared radius times `scale`. Its
// floats are kept as bits. Each offset in `octant` raises the first bin whose ball has it.
__global__ void tabulate(u32 *needed, int bins, f32 scale, int3 octant, float3 weights) {
  for_each_voxel({octant.x, octant.y, octant.z}, [&](int x, int y, int z, i64) {
    f32 bin = floorf(square_of(weights, x, y, z) * scale) + 1;
    for (int axes = 1; axes <= SLANTS && bin < bins; axes++) {
      u32 *entry = &needed[(axes - 1) * bins + int(bin)];
      u32 square =
          __float_as_uint(square_of(weights, x + axes % 2, y + axes / 2 % 2, z + axes / 4));
      if (square > *entry)
        atomicMax(entry, square);
    }
  });
}

// Makes each row a running maximum. Launch a block for each.
__global__ void accumulate(u32 *needed, int bins) {
  __shared__ u32 of_piece[THREADS];
  const int piece = divide_up(bins, THREADS);
  auto run_through = [&](int thread, u32 most) {
    for (int bin = thread * piece; bin < min((thread + 1) * piece, bins); bin++)
      needed[blockIdx.x * bins + bin] = most = max(most, needed[blockIdx.x * bins + bin]);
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

struct alignas(8) Cell {
  u32 count, largest; // of its balls; the second is a float's bits
};

struct alignas(8) Ball {
  f32 square;
  u8 x, y, z; // in its cell
};

__device__ Size cells_of(Size size) {
  return {divide_up(size.x, CELL), divide_up(size.y, CELL), divide_up(size.z, CELL)};
}

// A cell has room for as many balls as it has voxels.
__device__ i64 first_ball(Size size, int x, int y, int z) {
  int deep = min(CELL, size.z - z * CELL), high = min(CELL, size.y - y * CELL);
  return size.index(0, 0, z * CELL) + i64(deep) * (i64(y) * CELL * size.x + i64(high) * x * CELL);
}

__global__ void file_balls(Cell *cells, Ball *balls, const f32 *__restrict__ squares, int3 extent,
                           const u32 *__restrict__ needed, int bins, f32 scale) {
  const Size size = {extent.x, extent.y, extent.z};
  for_each_voxel(size, [&](int x, int y, int z, i64 i) {
    const f32 own = squares[i];
    if (own == 0)
      return;
    f32 largest[SLANTS] = {};
    for_each_neighbour<3>(size, x, y, z, i, [&](int n, i64 j) {
      int3 step = neighbour_step(n);
      f32 &most = largest[step.x * step.x + 2 * step.y * step.y + 4 * step.z * step.z - 1];
      most = max(most, squares[j]);
    });
    bool is_held = false;
#pragma unroll
    for (int slant = 0; slant < SLANTS; slant++) {
      f32 enough = __uint_as_float(needed[slant * bins + int(ceilf(own * scale))]);
      is_held |= (largest[slant] > own) & (largest[slant] * OPEN > enough);
    }
    if (is_held)
      return;
    Cell &cell = cells[cells_of(size).index(x / CELL, y / CELL, z / CELL)];
    atomicMax(&cell.largest, __float_as_uint(own));
    balls[first_ball(size, x / CELL, y / CELL, z / CELL) + atomicAdd(&cell.count, 1u)] = {
        own, u8(x % CELL), u8(y % CELL), u8(z % CELL)};
  });
}

// A cell's voxels, shared out among a warp. Those that are not set hold infinity.
struct Canvas {
  static constexpr int COLUMNS = CELL * CELL / WARP;
  float3 weights;
  f32 best[CELL][COLUMNS];
  f32 floor; // the least of them all: no smaller ball can matter

  static __device__ int column(int own) { return own * WARP + threadIdx.x; }

  template <class F> __device__ void for_each(F f) {
#pragma unroll
    for (int k = 0; k < CELL; k++)
#pragma unroll
      for (int own = 0; own < COLUMNS; own++)
        f(best[k][own], column(own) % CELL, column(own) / CELL, k);
  }

  __device__ void find_floor() {
    u32 least = __float_as_uint(INFINITY);
    for_each([&](f32 value, int, int, int) { least = min(least, __float_as_uint(value)); });
    floor =
        __uint_as_float(warp_read(warp_reduce(least, [](u32 a, u32 b) { return min(a, b); }), 0));
  }

  // Whether a ball can matter whose centre is in the box from `low` on, with `extra` more a side.
  __device__ bool is_reached(f32 square, int3 low, int extra) const {
    auto gap = [&](int from) { return f32(max(max(from - (CELL - 1), -from - extra), 0)); };
    return square > floor && square_of(weights, gap(low.x), gap(low.y), gap(low.z)) < square;
  }

  __device__ void paint(f32 square, int3 centre) {
    const f32 x = centre.x, y = centre.y, z = centre.z;
    for_each([&](f32 &value, f32 i, f32 j, f32 k) {
      f32 across = weights.x * (i - x) * (i - x) + weights.y * (j - y) * (j - y);
      value =
          across < square * OPEN - weights.z * (k - z) * (k - z) && square > value ? square : value;
    });
  }

  // `corner` is that of the balls' cell, seen from this one's.
  __device__ void paint_all(const Ball *balls, u32 count, int3 corner) {
    auto centre = [&](Ball ball) {
      return make_int3(corner.x + ball.x, corner.y + ball.y, corner.z + ball.z);
    };
    bool has_painted = false;
    for (u32 first = 0; first < count; first += WARP) {
      Ball own = first + threadIdx.x < count ? balls[first + threadIdx.x] : Ball{};
      for (u32 hits = warp_vote(is_reached(own.square, centre(own), 0)); hits; hits &= hits - 1) {
        Ball ball = balls[first + __ffs(hits) - 1];
        paint(ball.square, centre(ball));
        has_painted = true;
      }
    }
    if (has_painted)
      find_floor();
  }
};

// Paints the balls of the cells whose largest square is above `least` and at most `most`.
__device__ void paint_band(Canvas &canvas, const Cell *cells, const Ball *balls, Size size,
                           int3 home, f32 least, f32 most) {
  const Size all = cells_of(size);
  auto span = [&](int at, int count, f32 weight) {
    int reach = divide_up(int(min(sqrtf(most / weight), 0x1p30f)), CELL);
    return make_int2(max(at - reach, 0), min(at + reach + 1, count));
  };
  const int2 xs = span(home.x, all.x, canvas.weights.x), ys = span(home.y, all.y, canvas.weights.y);
  const int2 zs = span(home.z, all.z, canvas.weights.z);
  const int width = xs.y - xs.x, area = width * (ys.y - ys.x);
  for (int first = 0; first < area; first += WARP) {
    const int own = first + threadIdx.x, own_x = xs.x + own % width, own_y = ys.x + own / width;
    for (int z = zs.x; z < zs.y; z++) {
      auto corner = [&](int x, int y) {
        return make_int3((x - home.x) * CELL, (y - home.y) * CELL, (z - home.z) * CELL);
      };
      Cell cell = own < area ? cells[all.index(own_x, own_y, z)] : Cell{};
      f32 largest = __uint_as_float(cell.largest);
      bool is_wanted = largest > least && largest <= most;
      u32 hits = warp_vote(is_wanted && canvas.is_reached(largest, corner(own_x, own_y), CELL - 1));
      for (; hits; hits &= hits - 1) {
        int lane = __ffs(hits) - 1, x = warp_read(own_x, lane), y = warp_read(own_y, lane);
        canvas.paint_all(balls + first_ball(size, x, y, z), warp_read(cell.count, lane),
                         corner(x, y));
      }
    }
  }
}

// Replaces the squared distances, up to `largest`, by diameters, of which `unit` is one shortest
// side. Launch a block of one warp for each cell.
__global__ void __launch_bounds__(32, 24)
    paint_balls(f32 *voxels, const Cell *__restrict__ cells, const Ball *__restrict__ balls,
                int3 extent, float3 weights, f32 largest, f32 unit) {
  const Size size = {extent.x, extent.y, extent.z}, all = cells_of(size);
  const int3 home =
      make_int3(blockIdx.x % all.x, blockIdx.x / all.x % all.y, blockIdx.x / all.x / all.y);
  auto voxel = [&](int i, int j, int k) {
    int x = home.x * CELL + i, y = home.y * CELL + j, z = home.z * CELL + k;
    return size.contains(x, y, z) ? &voxels[size.index(x, y, z)] : nullptr;
  };
  Canvas canvas = {weights};
  canvas.for_each([&](f32 &value, int i, int j, int k) {
    value = voxel(i, j, k) && *voxel(i, j, k) > 0 ? *voxel(i, j, k) : INFINITY;
  });
  canvas.find_floor();
  // Large balls go first: they raise the floor, and the small ones need a shorter search.
  for (f32 most = largest; most > canvas.floor;) {
    f32 least = most <= LAST_BAND ? 0 : most / 2;
    paint_band(canvas, cells, balls, size, home, least, most);
    most = least;
  }
  canvas.for_each([&](f32 value, int i, int j, int k) {
    if (value < INFINITY)
      *voxel(i, j, k) = 2 * unit * sqrtf(value);
  });
}
