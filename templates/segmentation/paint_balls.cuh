// The last step of thickness.cu: a warp paints a cell with the balls that were filed.
#pragma once

// A value for each of a lane's voxels, as a sum of two parts.
struct Terms {
  f32 across[COLUMNS], along[CELL];

  // `constant` plus, for each axis, f(its weight, its offset, the voxel's place along it).
  template <class F> __device__ Terms(float3 weights, float3 offset, f32 constant, F f) {
#pragma unroll
    for (int own = 0; own < COLUMNS; own++) {
      const int3 place = place_of(column(own));
      across[own] = constant + f(weights.x, offset.x, place.x) + f(weights.y, offset.y, place.y);
    }
#pragma unroll
    for (int z = 0; z < CELL; z++)
      along[z] = f(weights.z, offset.z, z);
  }

  __device__ f32 at(int own, int z) const {
    return across[own] + along[z];
  }
};

// Along one axis, take a ball in a cell at offset o and a voxel in the cell at 0, which lie b and v
// from their cells' middles. The square of the steps between them is
//   (o + b)^2 + (v^2 - 2 o v) - 2 b v,  where  2 b v <= 7 |v|.
// So it is at least a term of the ball plus a term of the voxel, and at most 49 more, which is a
// small part of a step when the ball is large. A constant moves from one term to the other, so that
// the voxel's is never negative.
constexpr f32 MIDDLE = (CELL - 1) / 2.f;

__device__ Terms ball_terms(float3 weights, float3 offset, f32 constant) {
  auto shared_part = [](f32 o) { return fmaf(fabsf(o), fabsf(o) - 2 * MIDDLE, -MIDDLE * MIDDLE); };
  constant += dot(weights,
                  make_float3(shared_part(offset.x), shared_part(offset.y), shared_part(offset.z)));
  return Terms(weights, offset, constant, [](f32 weight, f32 o, f32 place) {
    return fmaf(weight, place - MIDDLE, 2 * weight * o) * (place - MIDDLE);
  });
}

__device__ Terms voxel_terms(float3 weights, float3 offset, f32 constant) {
  constant +=
      2 * MIDDLE * dot(weights, make_float3(fabsf(offset.x), fabsf(offset.y), fabsf(offset.z)));
  return Terms(weights, offset, constant, [](f32 weight, f32 o, f32 place) {
    const f32 inset = MIDDLE - fabsf(place - MIDDLE);
    return fmaf(2 * weight * o, MIDDLE - place, weight * (inset * inset));
  });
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

// Whether a ball holds the voxel at these steps from its centre.
__device__ bool holds(f32 square, float3 weights, f32 x, f32 y, f32 z) {
  return weights.x * x * x + weights.y * y * y < square * OPEN - weights.z * z * z;
}

// Balls of the cell at `offset`. With IS_WHOLE the weights are whole and nothing is large enough to
// round, so `holds` may be multiplied out.
struct alignas(16) Batch {
  static constexpr int MOST = 32, STEP = VK_ONE_THREAD ? MOST : 4;
  f32 x[MOST], y[MOST], z[MOST], square[MOST], rest[MOST];

  template <bool IS_WHOLE>
  __device__ void set(int i, f32 own_square, float3 place, float3 offset, float3 weights) {
    const float3 stored = IS_WHOLE ? place * weights * 2.f : offset + place;
    x[i] = stored.x, y[i] = stored.y, z[i] = stored.z, square[i] = own_square;
    if constexpr (IS_WHOLE)
      rest[i] = own_square - dot(weights * place, place + offset * 2.f);
  }

  // The largest that holds a voxel, or else `best`.
  template <bool IS_WHOLE>
  __device__ int raise(int best, int count, float3 at, float3 offset, float3 weights) const {
    const f32 to_corner = dot(weights * (at - offset), at - offset);
#pragma unroll 2
    for (int first = 0; first < count; first += STEP)
#pragma unroll
      for (int k = 0; k < STEP; k++) {
        const int i = first + k;
        const bool is_inside =
            IS_WHOLE ? fmaf(at.x, x[i], fmaf(at.y, y[i], fmaf(at.z, z[i], rest[i]))) > to_corner
                     : holds(square[i], weights, at.x - x[i], at.y - y[i], at.z - z[i]);
        best = max(best, bits_if(is_inside, square[i]));
      }
    return best;
  }
};

__device__ float3 as_floats(int3 v) {
  return make_float3(v.x, v.y, v.z);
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
  const bool has_whole_weights;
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

  __device__ void paint_ball(int3 centre, f32 square) {
    const float3 at = as_floats(centre - home);
    for_each_own([&](int n, int own, int z) {
      const int3 place = place_of(column(own));
      const bool is_inside = holds(square, weights, place.x - at.x, place.y - at.y, z - at.z);
      shared.best[n] = __int_as_float(max(bits(shared.best[n]), bits_if(is_inside, square)));
    });
    find_floor();
  }

  // Tests each listed voxel against each listed ball of the cell at `corner`.
  template <bool IS_WHOLE>
  __device__ void paint_listed(int3 corner, int ball_count, int voxel_count) const {
    const f32 *const squares = balls.cell(corner);
    const Size cell = balls.cell_size(corner);
    const float3 offset = as_floats(corner - home);
    __syncthreads();
    for (int first = 0; first < ball_count; first += Batch::MOST) {
      for (int own = 0; own < Batch::MOST / WARP; own++) {
        // The last ball fills up the batch.
        const int3 place = place_of(shared.balls[min(first + column(own), ball_count - 1)]);
        const f32 square = __ldg(&squares[(place.z * cell.y + place.y) * cell.x + place.x]);
        shared.batch.set<IS_WHOLE>(column(own), square, as_floats(place), offset, weights);
      }
      __syncthreads();
      const int count = min(ball_count - first, Batch::MOST);
#pragma unroll 1
      for (int listed = column(0); listed < voxel_count; listed += WARP) {
        const int n = shared.voxels[listed], best = bits(shared.best[n]);
        shared.best[n] = __int_as_float(
            shared.batch.raise<IS_WHOLE>(best, count, as_floats(place_of(n)), offset, weights));
      }
      __syncthreads();
    }
  }

  // A lane's squares of the cell at `corner`.
  __device__ void load(f32 (&own_squares)[CELL][COLUMNS], int3 corner) const {
    const f32 *const squares = balls.cell(corner);
    const Size cell = balls.cell_size(corner);
    if (cell.x + cell.y + cell.z == 3 * CELL) {
      const f32 *const first = pinned(squares + column(0));
      return for_each_own([&](int, int own, int z) {
        own_squares[z][own] = __ldg(&first[z * CELL * CELL + own * WARP]);
      });
    }
    for_each_own([&](int, int own, int z) {
      const int3 place = place_of(column(own));
      own_squares[z][own] = cell.contains(place.x, place.y, z)
                                ? __ldg(&squares[u32((z * cell.y + place.y) * cell.x + place.x)])
                                : 0;
    });
  }

  // A ball can hold a voxel only if its lead, its square less its term, exceeds the voxel's term.
  __device__ void paint_all(int3 corner, f32 largest) {
    f32 squares[CELL][COLUMNS];
    load(squares, corner);
    const float3 offset = as_floats(corner - home);
    // No term is larger, as the cell is within reach.
    const f32 magnitude = 3 * largest + 8 * CELL * CELL * (weights.x + weights.y + weights.z);
    const f32 rounding = 0x1p-19f * magnitude;
    const Terms of_balls = ball_terms(weights, offset, -2 * rounding);
    auto lead = [&](int own, int z) { return squares[z][own] - of_balls.at(own, z); };
    int most_lead = 0;
    for_each_own([&](int, int own, int z) {
      most_lead = max(most_lead, bits_if(squares[z][own] > floor, lead(own, z)));
    });
    most_lead = warp_max(most_lead);
    if (most_lead == 0)
      return;

    const Terms of_voxels = voxel_terms(weights, offset, rounding);
    int least_term = most_lead;
    for_each_own([&](int n, int own, int z) {
      const int term = bits(of_voxels.at(own, z));
      least_term = min(least_term, term | bits_if(shared.best[n] >= largest, INFINITY));
    });
    least_term = -warp_max(-least_term);
    if (least_term == most_lead)
      return;

    // For a small ball, the gap to the cell is the better bound.
    const Terms gaps(weights, offset, -rounding, [](f32 weight, f32 o, f32 place) {
      return weight * gap(o + place, o + place) * gap(o + place, o + place);
    });
    const int ball_count = gather(shared.balls, [&](int, int own, int z) {
      const f32 square = squares[z][own];
      return (square > floor) & (bits(lead(own, z)) > least_term) & (square > gaps.at(own, z));
    });
    if (ball_count == 0)
      return;
    const int voxel_count = gather(shared.voxels, [&](int n, int own, int z) {
      return (shared.best[n] < largest) & (bits(of_voxels.at(own, z)) < most_lead);
    });
    if (has_whole_weights && magnitude < 0x1p21f)
      paint_listed<true>(corner, ball_count, voxel_count);
    else
      paint_listed<false>(corner, ball_count, voxel_count);
    find_floor();
  }

  // Visits the nodes whose corners are corner_of(0) to corner_of(CHILDREN - 1), if they matter.
  template <int LEVEL, class F> __device__ void visit(F corner_of, bool is_first_time) {
    const bool takes_one_ball = LEVEL == 0 && is_first_time;
    f32 largest[CHILDREN / WARP];
    int centres[CHILDREN / WARP];
    for (int own = 0; own < CHILDREN / WARP; own++) {
      const int3 corner = corner_of(column(own));
      largest[own] = centres[own] = 0;
      if (!balls.size().contains(corner.x, corner.y, corner.z))
        continue;
      const u32 node = balls.node(LEVEL, corner);
      const f32 square = __uint_as_float(__ldg(&balls.largest[node]));
      if (takes_one_ball)
        centres[own] = __ldg(&balls.centres[node]);
      const int3 sides = takes_one_ball ? make_int3(1, 1, 1) : node_sides(LEVEL);
      if (square > floor && is_reached(square, corner + place_of(centres[own]), sides))
        largest[own] = square;
    }
    while (true) {
      int key = 0; // a square, with the child's number for its last bits
      for (int own = 0; own < CHILDREN / WARP; own++)
        key = max(key, bits_if(largest[own] > floor, largest[own]) & -CHILDREN | column(own));
      key = warp_max(key);
      if (key < CHILDREN)
        return;
      const int child = key & CHILDREN - 1, own = VK_ONE_THREAD ? child : 0;
      const f32 square = warp_read(largest[own], child);
      if (column(own) == child)
        largest[own] = 0;
      if constexpr (LEVEL > 0)
        descend<LEVEL>(corner_of(child), is_first_time);
      else if (is_first_time)
        paint_ball(corner_of(child) + place_of(warp_read(centres[own], child)), square);
      else
        paint_all(corner_of(child), square);
    }
  }

  template <int LEVEL> __device__ void descend(int3 corner, bool is_first_time) {
    constexpr int3 whole = node_sides(LEVEL), part = node_sides(LEVEL - 1);
    constexpr u32 WIDE = whole.x / part.x, HIGH = whole.y / part.y;
    auto corner_of = [&](u32 child) {
      const int3 place = make_int3(child % WIDE, child / WIDE % HIGH, child / WIDE / HIGH);
      return corner + place * node_sides(LEVEL - 1);
    };
    visit<LEVEL - 1>(corner_of, is_first_time);
  }

  // `reach` bounds the steps of any ball along each axis.
  __device__ void paint(int3 reach) {
    constexpr u32 SIDE = node_sides(TOP).x;
    // The first node within reach, and their count.
    auto span = [](int at, int steps, int length) {
      const u32 first = max(at - steps, 0),
                last = max(min(at + CELL - 1, length - 1 - steps) + steps, 0);
      return make_uint2(first / SIDE, max(int(last / SIDE + 1 - first / SIDE), 0));
    };
    const uint2 xs = span(home.x, reach.x, balls.extent.x),
                ys = span(home.y, reach.y, balls.extent.y),
                zs = span(home.z, reach.z, balls.extent.z);
    const u32 count = xs.y * ys.y * zs.y;
#pragma unroll 1
    for (int time = 0; time < 2; time++)
      for (u32 first = 0; first < count; first += CHILDREN) {
        auto corner_of = [&](u32 child) {
          const u32 n = first + child, row = n / xs.y;
          const int3 node = make_int3(xs.x + n % xs.y, ys.x + row % ys.y, zs.x + row / ys.y);
          return n < count ? node * int(SIDE) : make_int3(-1, 0, 0);
        };
        visit<TOP>(corner_of, time == 0);
      }
  }
};

// Raises the squares in `voxels`, whose first plane is the balls' plane `first_plane`. Unless
// `unit` is 0 they become diameters, of which that is one shortest side. Launch a warp for each
// cell.
__global__ void __launch_bounds__(32, 32)
    paint_balls(f32 *voxels, int3 extent, Balls balls, int first_plane, int3 reach, float3 weights,
                f32 unit) {
#if VK_ONE_THREAD
  Workspace shared; // which is quicker to find than a thread-local one
#else
  __shared__ Workspace shared;
#endif
  const Size size = {extent.x, extent.y, extent.z};
  const int3 corner = own_corner(extent);
  // f(n, the voxel, whether there is one)
  auto for_each_stored = [&](auto f) {
    f32 *const first = pinned(&voxels[size.index(corner.x, corner.y, corner.z)]);
    const Size left = {size.x - corner.x, size.y - corner.y, size.z - corner.z};
    for_each_own([&](int n, int own, int z) {
      const int3 place = place_of(column(own));
      f(n, first + size.index(place.x, place.y, 0) + z * size.index(0, 0, 1),
        left.contains(place.x, place.y, z));
    });
  };
  for_each_stored([&](int n, const f32 *voxel, bool exists) {
    const f32 square = exists ? *voxel : 0;
    shared.best[n] = square > 0 ? square : INFINITY;
  });
  const bool is_whole = weights.x == floorf(weights.x) && weights.y == floorf(weights.y) &&
                        weights.z == floorf(weights.z);
  Canvas canvas = {shared, balls, weights, is_whole, corner + make_int3(0, 0, first_plane)};
  canvas.find_floor();
  if (canvas.floor == INFINITY)
    return;
  canvas.paint(reach);
  for_each_stored([&](int n, f32 *voxel, bool) {
    if (const f32 square = shared.best[n]; square < INFINITY)
      *voxel = unit == 0 ? square : 2 * unit * sqrtf(square);
  });
}
