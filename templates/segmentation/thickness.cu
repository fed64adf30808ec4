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

__device__ Size nodes_of(Size size, int level) {
  const int3 sides = node_sides(level);
  return {divide_up<int>(size.x, sides.x), divide_up<int>(size.y, sides.y),
          divide_up<int>(size.z, sides.z)};
}

// The first voxel of the cell that is this block's.
__device__ int3 own_corner(Size size) {
  const Size cells = nodes_of(size, 0);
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
  __device__ i64 node(int level, int3 at) const {
    i64 first = 0;
#pragma unroll
    for (int below = 0; below < level; below++)
      first += nodes_of(size(), below).count();
    const int3 sides = node_sides(level);
    return first + nodes_of(size(), level)
                       .index(u32(at.x) / sides.x, u32(at.y) / sides.y, u32(at.z) / sides.z);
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
  const int3 corner = own_corner(size);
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

// For each of a lane's voxels, the weighted sum over the axes of f(offset, its place in the cell).
struct Terms {
  f32 across[COLUMNS], along[CELL];

  template <class F> __device__ Terms(float3 weights, int3 offset, F f) {
#pragma unroll
    for (int own = 0; own < COLUMNS; own++) {
      const int3 place = place_of(column(own));
      across[own] = weights.x * f(offset.x, place.x) + weights.y * f(offset.y, place.y);
    }
#pragma unroll
    for (int z = 0; z < CELL; z++)
      along[z] = weights.z * f(offset.z, z);
  }

  __device__ f32 at(int own, int z) const {
    return across[own] + along[z];
  }
};

// Along one axis, take a ball in a cell at `offset`, and a voxel in the cell at 0. The square of
// the steps between them is at least the sum of these two terms, and at most 49 more. That is a
// small part of a step when the ball is large.
constexpr f32 MIDDLE = (CELL - 1) / 2.f;

__device__ f32 ball_term(f32 offset, f32 place) {
  const f32 centre = offset + (place - MIDDLE);
  return fmaf(centre, centre, -2 * MIDDLE * fabsf(offset) - MIDDLE * MIDDLE);
}

// It is never negative.
__device__ f32 voxel_term(f32 offset, f32 place) {
  const f32 inset = MIDDLE - fabsf(place - MIDDLE);
  return fmaf(-2 * (place - MIDDLE), offset, 2 * MIDDLE * fabsf(offset)) + inset * inset;
}

// The steps from the cell at 0 to what lies from `from` to `to`.
__device__ f32 gap(f32 from, f32 to) {
  return __int_as_float(max(max(bits(from - (CELL - 1)), bits(-to)), 0));
}

// Fills `list` with the numbers of the voxels that are wanted(n, own, z), and returns their count.
template <class F> __device__ int gather(u16 *list, F wanted) {
  int count = 0;
#if VK_ONE_THREAD
  for_each_own([&](int n, int own, int z) { list[n] = wanted(n, own, z); });
  for (int n = 0; n < CELL_VOXELS; n++) {
    const int is_wanted = list[n];
    list[count] = n, count += is_wanted;
  }
#else
  for_each_own([&](int n, int own, int z) {
    const bool is_wanted = wanted(n, own, z);
    const u32 votes = warp_vote(is_wanted);
    if (is_wanted)
      list[count + __popc(votes & (1u << vk::lane()) - 1)] = n;
    count += __popc(votes);
  });
#endif
  return count;
}

// Balls whose centres are seen from the corner of the cell that is painted.
struct alignas(16) Batch {
  static constexpr int MOST = 32, STEP = VK_ONE_THREAD ? MOST : 4;
  f32 x[MOST], y[MOST], z[MOST], square[MOST];
};

// With IS_WHOLE, voxels are cubes and squares are too small to round, so it is the same test.
template <bool IS_WHOLE> __device__ bool holds(f32 square, float3 weights, f32 x, f32 y, f32 z) {
  if constexpr (IS_WHOLE)
    return fmaf(x, x, fmaf(y, y, z * z)) < square;
  else
    return weights.x * x * x + weights.y * y * y < square * OPEN - weights.z * z * z;
}

struct Workspace {
  Batch batch;
  f32 best[CELL_VOXELS]; // infinity for a voxel that is not set
  u16 balls[CELL_VOXELS], voxels[CELL_VOXELS];
};

// The cell that a warp paints.
struct Canvas {
  Workspace &shared;
  const Balls &balls;
  const float3 weights;
  const int3 home; // its corner, among the balls
  f32 floor;       // its least value: no smaller ball can matter

  __device__ void find_floor() {
    int least = bits(INFINITY);
    for_each_own([&](int n, int, int) { least = min(least, bits(shared.best[n])); });
    floor = __int_as_float(-warp_max(-least));
  }

  // Whether a ball can reach it whose centre is in the box of those sides.
  __device__ bool is_reached(f32 square, int3 corner, int3 sides) const {
    const int3 from = corner - home, to = from + sides;
    return square_of(weights, gap(from.x, to.x - 1), gap(from.y, to.y - 1), gap(from.z, to.z - 1)) <
           square;
  }

  __device__ void paint_largest(int3 corner, f32 square) {
    const int3 centre = corner + place_of(balls.centres[balls.node(0, corner)]), at = centre - home;
    if (!is_reached(square, centre, {1, 1, 1}))
      return;
    for_each_own([&](int n, int own, int z) {
      const int3 place = place_of(column(own));
      const bool is_inside =
          holds<false>(square, weights, place.x - at.x, place.y - at.y, f32(at.z) - z);
      shared.best[n] = __int_as_float(max(bits(shared.best[n]), bits_if(is_inside, square)));
    });
    find_floor();
  }

  template <bool IS_WHOLE> __device__ void paint_batch(int ball_count, int voxel_count) const {
    const Batch &batch = shared.batch;
    block_stride(voxel_count, [&](int listed) {
      const int n = shared.voxels[listed];
      const f32 x = place_of(n).x, y = place_of(n).y, z = place_of(n).z;
      int best = bits(shared.best[n]);
#pragma unroll 2
      for (int first = 0; first < ball_count; first += Batch::STEP)
#pragma unroll
        for (int k = 0; k < Batch::STEP; k++) {
          const int i = first + k;
          const f32 square = batch.square[i];
          const bool is_inside =
              holds<IS_WHOLE>(square, weights, x - batch.x[i], y - batch.y[i], z - batch.z[i]);
          best = max(best, bits_if(is_inside, square));
        }
      shared.best[n] = __int_as_float(best);
    });
  }

  // Tests each listed voxel against each listed ball of the cell at `corner`.
  __device__ void paint_listed(int3 corner, int ball_count, int voxel_count, f32 largest) {
    const bool is_whole = weights.x == 1 && weights.y == 1 && weights.z == 1 && largest < 0x1p20f;
    const f32 *const squares = balls.cell(corner);
    const Size cell = balls.cell_size(corner);
    __syncthreads();
    for (int first = 0; first < ball_count; first += Batch::MOST) {
      block_stride(Batch::MOST, [&](int i) {
        // The last ball fills up the batch.
        const int3 place = place_of(shared.balls[min(first + i, ball_count - 1)]);
        const int3 centre = corner - home + place;
        shared.batch.x[i] = centre.x, shared.batch.y[i] = centre.y, shared.batch.z[i] = centre.z;
        shared.batch.square[i] = __ldg(&squares[int(cell.index(place.x, place.y, place.z))]);
      });
      __syncthreads();
      const int count = min(ball_count - first, Batch::MOST);
      is_whole ? paint_batch<true>(count, voxel_count) : paint_batch<false>(count, voxel_count);
      __syncthreads();
    }
    find_floor();
  }

  // A lane's squares of the cell at `corner`.
  __device__ void load(f32 (&own_squares)[CELL][COLUMNS], int3 corner) const {
    const f32 *const squares = balls.cell(corner);
    const Size cell = balls.cell_size(corner);
    if (cell.x + cell.y + cell.z == 3 * CELL)
      return for_each_own([&](int n, int own, int z) { own_squares[z][own] = __ldg(&squares[n]); });
    for_each_own([&](int, int own, int z) {
      const int3 place = place_of(column(own));
      own_squares[z][own] = cell.contains(place.x, place.y, z)
                                ? __ldg(&squares[(z * cell.y + place.y) * cell.x + place.x])
                                : 0;
    });
  }

  // A ball can hold a voxel only if its lead, its square less its term, exceeds the voxel's term.
  __device__ void paint_all(int3 corner, f32 largest) {
    f32 squares[CELL][COLUMNS];
    load(squares, corner);
    const int3 offset = corner - home;
    const f32 rounding =
        0x1p-18f * (largest + square_of(weights, abs(offset.x) + CELL, abs(offset.y) + CELL,
                                        abs(offset.z) + CELL));
    const Terms of_balls(weights, offset, ball_term);
    auto lead = [&](int own, int z) {
      return squares[z][own] - of_balls.along[z] + (rounding - of_balls.across[own]);
    };
    int most_lead = 0;
    for_each_own([&](int, int own, int z) {
      most_lead = max(most_lead, bits_if(squares[z][own] > floor, lead(own, z)));
    });
    most_lead = warp_max(most_lead);
    if (most_lead == 0)
      return;

    const Terms of_voxels(weights, offset, voxel_term);
    int least_term = most_lead;
    for_each_own([&](int n, int own, int z) {
      const int term = bits(of_voxels.at(own, z));
      least_term = min(least_term, term | bits_if(shared.best[n] >= largest, INFINITY));
    });
    least_term = -warp_max(-least_term);
    if (least_term == most_lead)
      return;

    // For a small ball, the gap to the cell is the better bound.
    const Terms gaps(weights, offset, [](f32 from, f32 place) {
      return gap(from + place, from + place) * gap(from + place, from + place);
    });
    int top = most_lead = 0;
    const int ball_count = gather(shared.balls, [&](int, int own, int z) {
      const f32 square = squares[z][own];
      const bool is_wanted = (square > floor) & (bits(lead(own, z)) > least_term) &
                             (gaps.at(own, z) < square + rounding);
      top = max(top, bits_if(is_wanted, square));
      most_lead = max(most_lead, bits_if(is_wanted, lead(own, z)));
      return is_wanted;
    });
    if (ball_count == 0)
      return;
    top = warp_max(top), most_lead = warp_max(most_lead);
    const int voxel_count = gather(shared.voxels, [&](int n, int own, int z) {
      return (bits(shared.best[n]) < top) & (bits(of_voxels.at(own, z)) < most_lead);
    });
    paint_listed(corner, ball_count, voxel_count, largest);
  }

  // Visits the nodes whose corners are corner_of(0) to corner_of(CHILDREN - 1), if they matter.
  template <int LEVEL, class F> __device__ void visit(F corner_of, bool is_first_time) {
    f32 largest[CHILDREN / WARP];
    for (int own = 0; own < CHILDREN / WARP; own++) {
      const int3 corner = corner_of(column(own));
      const bool exists = balls.size().contains(corner.x, corner.y, corner.z);
      const f32 square =
          exists ? __uint_as_float(__ldg(&balls.largest[balls.node(LEVEL, corner)])) : 0;
      largest[own] = square > floor && is_reached(square, corner, node_sides(LEVEL)) ? square : 0;
    }
    while (true) {
      int key = 0; // a square, with the child's number for its last bits
      for (int own = 0; own < CHILDREN / WARP; own++)
        key = max(key, bits_if(largest[own] > floor, largest[own]) & -CHILDREN | column(own));
      key = warp_max(key);
      if (key < CHILDREN)
        return;
      const u32 child = key & CHILDREN - 1, own = VK_ONE_THREAD ? child : 0;
      const f32 square = warp_read(largest[own], child);
      if (column(own) == child)
        largest[own] = 0;
      descend<LEVEL>(corner_of(child), square, is_first_time);
    }
  }

  template <int LEVEL> __device__ void descend(int3 corner, f32 largest, bool is_first_time) {
    if constexpr (LEVEL > 0) {
      constexpr int3 whole = node_sides(LEVEL), part = node_sides(LEVEL - 1);
      constexpr u32 WIDE = whole.x / part.x, HIGH = whole.y / part.y;
      auto corner_of = [&](u32 child) {
        return corner + make_int3(child % WIDE, child / WIDE % HIGH, child / WIDE / HIGH) *
                            node_sides(LEVEL - 1);
      };
      visit<LEVEL - 1>(corner_of, is_first_time);
    } else if (is_first_time) {
      paint_largest(corner, largest);
    } else {
      paint_all(corner, largest);
    }
  }

  // `reach` bounds the steps of any ball along each axis.
  __device__ void paint(int3 reach) {
    constexpr int SIDE = node_sides(TOP).x;
    auto span = [](int at, int steps, int length) {
      const int first = max(i64(at) - steps, i64(0)) / SIDE;
      const i64 stop = clamp(i64(at) + steps + CELL, i64(0), i64(length));
      return make_int2(first, max(int(divide_up<i64>(stop, SIDE)) - first, 0));
    };
    const int2 xs = span(home.x, reach.x, balls.extent.x),
               ys = span(home.y, reach.y, balls.extent.y),
               zs = span(home.z, reach.z, balls.extent.z);
    const u32 count = xs.y * ys.y * zs.y;
#pragma unroll 1
    for (int time = 0; time < 2; time++)
      for (u32 first = 0; first < count; first += CHILDREN) {
        auto corner_of = [&](u32 child) {
          const u32 n = first + child;
          return n < count
                     ? make_int3(xs.x + n % xs.y, ys.x + n / xs.y % ys.y, zs.x + n / xs.y / ys.y) *
                           SIDE
                     : make_int3(-1, 0, 0);
        };
        visit<TOP>(corner_of, time == 0);
      }
  }
};

// Raises the squares in `voxels`, whose first plane is the balls' plane `first_plane`. Unless
// `unit` is 0 they become diameters, of which that is one shortest side. Launch a warp for each
// cell.
__global__ void __launch_bounds__(32, 20)
    paint_balls(f32 *voxels, int3 extent, Balls balls, int first_plane, int3 reach, float3 weights,
                f32 unit) {
#if VK_ONE_THREAD
  Workspace shared; // which is quicker to find than a thread-local one
#else
  __shared__ Workspace shared;
#endif
  const Size size = {extent.x, extent.y, extent.z};
  const int3 corner = own_corner(size);
  auto voxel = [&](int n) {
    const int3 at = corner + place_of(n);
    return size.contains(at.x, at.y, at.z) ? &voxels[size.index(at.x, at.y, at.z)] : nullptr;
  };
  for_each_own(
      [&](int n, int, int) { shared.best[n] = voxel(n) && *voxel(n) > 0 ? *voxel(n) : INFINITY; });
  Canvas canvas = {shared, balls, weights, corner + make_int3(0, 0, first_plane)};
  canvas.find_floor();
  if (canvas.floor == INFINITY)
    return;
  canvas.paint(reach);
#pragma unroll 1
  for (int n = vk::lane(); n < CELL_VOXELS; n += WARP)
    if (const f32 square = shared.best[n]; square < INFINITY)
      *voxel(n) = unit == 0 ? square : 2 * unit * sqrtf(square);
}
