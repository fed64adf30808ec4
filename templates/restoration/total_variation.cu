// Total variation denoising. `primal` and then `dual` make one iteration, in place.
//
// Those two are bound by memory, so a GPU runs `two_steps`, which gives the same bits for a third
// of the traffic. A block owns a tile of columns and climbs through the planes. Each iteration is a
// stage that holds one plane in registers, and passes the finished plane below it on to the next.
// A lane has neighbours along x by shuffles, and along y in its own rows or through shared memory.
// Each stage spoils one more cell at the tile's rim, so tiles overlap.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile T=f32,u8,u16
#include "block.cuh"
#include "loops.cuh"
#include "total_variation.cuh"

using T = %(T)s;
using Real = Choose<is_float<T>, T, Choose<sizeof(T) >= 4, f64, f32>>;

// A value further out, such as a mark for missing data, counts as infinite: squares could overflow.
constexpr float FARTHEST = 1e12f;

// Values are taken about a centre, so that an offset costs no digits.
struct Input {
  const T *voxels;
  Size size;
  Real centre, per_unit;

  __device__ float scaled(T value) const {
    const float x = (Real(value) - centre) * per_unit;
    return fabsf(x) < FARTHEST ? x : NAN;
  }
};

__device__ float3 field_before(const u64 *field, Size size, int x, int y, int z, i64 i) {
  return {unpacked(x > 0 ? field[i - 1] : 0).x, unpacked(y > 0 ? field[i - size.x] : 0).y,
          unpacked(z > 0 ? field[i - size.index(0, 0, 1)] : 0).z};
}

template <class Read>
__device__ float3 next_values(Size size, int x, int y, int z, i64 i, Read read) {
  return {x + 1 < size.x ? read(i + 1) : NAN, y + 1 < size.y ? read(i + size.x) : NAN,
          z + 1 < size.z ? read(i + size.index(0, 0, 1)) : NAN};
}

__global__ void primal(float *__restrict__ ahead, float *__restrict__ change, const u64 *field,
                       Input in, Problem problem, Step step) {
  for_each_voxel(in.size, [&](int x, int y, int z, i64 i) {
    const float3 before = field_before(field, in.size, x, y, z, i);
    const float pull = divergence(problem, unpacked(field[i]), before);
    ahead[i] = step_primal(problem, step, in.scaled(in.voxels[i]), change[i], pull);
  });
}

__global__ void dual(u64 *__restrict__ field, const float *ahead, Size size, Problem problem,
                     Step step) {
  for_each_voxel(size, [&](int x, int y, int z, i64 i) {
    const float3 next = next_values(size, x, y, z, i, [&](i64 at) { return ahead[at]; });
    field[i] = packed(step_dual(step, unpacked(field[i]), gradient(problem, ahead[i], next)));
  });
}

// Each block's part of the duality gap and of the objective, over the planes from `planes.x` up to
// `planes.y`. The gap is summed as terms that are each at least 0, so nothing cancels.
__global__ void measure(double2 *sums, const float *change, const u64 *field, Input in,
                        Problem problem, int2 planes) {
  double2 own = {0, 0};
  auto estimate = [&](i64 at) { return in.scaled(in.voxels[at]) + change[at]; };
  for_each_voxel({in.size.x, in.size.y, planes.y - planes.x}, [&](int x, int y, int z, i64 i) {
    z += planes.x, i += in.size.index(0, 0, planes.x);
    const float3 p = unpacked(field[i]);
    const float3 slope = gradient(problem, estimate(i), next_values(in.size, x, y, z, i, estimate));
    const float pull = divergence(problem, p, field_before(field, in.size, x, y, z, i));
    const float best = bounded(problem, in.scaled(in.voxels[i]), pull), made = change[i];
    const float variation = RADIUS * length(slope);
    own.x += variation - dot(p, slope) + (made - best) * (made + best - 2 * pull) / 2;
    own.y += variation + made * made / 2;
  });
  own = block_reduce(own, [](double2 a, double2 b) { return double2{a.x + b.x, a.y + b.y}; });
  if (threadIdx.x == 0)
    sums[blockIdx.x] = own;
}

__global__ void finish(Real *out, const T *in, const float *change, i64 count, Real unit, Real low,
                       Real high) {
  auto changed = [&](T value, float by) { return clamp<Real>(value + unit * by, low, high); };
  transform(count, out, changed, in, change);
}

#if !VK_ONE_THREAD
constexpr int STAGES = 2, ROWS = 4, WARPS = THREADS / WARP;
constexpr int SIDE = WARP - 2 * STAGES; // of a tile, as in lib/total_variation.lua
static_assert(ROWS * WARPS == WARP, "tiles are square");

struct Cell {
  float input, change;
  float3 p;
};

// What a warp's last and first rows tell the warps beside it. The two ends are spare.
struct Exchange {
  float field[WARPS + 1][WARP], ahead[WARPS + 1][WARP];
};

struct Stage {
  Cell held[ROWS] = {};
  float held_ahead[ROWS] = {};

  // Takes a plane, and puts in its place the one below, an iteration further on.
  __device__ void pass(Cell (&cells)[ROWS], Exchange &shared, const Problem &problem, Step step) {
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    shared.field[warp + 1][lane] = cells[ROWS - 1].p.y;
    shared.ahead[warp][lane] = held_ahead[0];
    __syncthreads(); // the other stage's barrier keeps the next plane's writes from these reads
    float y_before = warp > 0 ? shared.field[warp][lane] : 0;
    const float y_last = warp + 1 < WARPS ? shared.ahead[warp + 1][lane] : 0;
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
      Cell cell = cells[row], below = held[row];
      const float3 before = {__shfl_up_sync(ALL_LANES, cell.p.x, 1), y_before, below.p.z};
      const float pull = divergence(problem, cell.p, before), own = held_ahead[row];
      const float3 next = {__shfl_down_sync(ALL_LANES, own, 1),
                           row + 1 < ROWS ? held_ahead[row + 1] : y_last,
                           step_primal(problem, step, cell.input, cell.change, pull)};
      below.p = rounded(step_dual(step, below.p, gradient(problem, own, next)));
      y_before = cell.p.y, held_ahead[row] = next.z, held[row] = cell, cells[row] = below;
    }
  }
};

// A thread's rows of the next plane, which arrive while it works on this one.
struct Fetched {
  T input[ROWS];
  float change[ROWS];
  u64 field[ROWS];
  u32 present; // a bit for each row

  __device__ void fetch(const Input &in, const float *changes, const u64 *fields, i64 at,
                        u32 rows) {
    present = rows;
#pragma unroll
    for (int row = 0; row < ROWS; row++, at += in.size.x) {
      input[row] = 0, change[row] = 0, field[row] = 0;
      if (rows >> row & 1)
        input[row] = in.voxels[at], change[row] = changes[at], field[row] = fields[at];
    }
  }

  __device__ void deliver(Cell (&cells)[ROWS], const Input &in) const {
#pragma unroll
    for (int row = 0; row < ROWS; row++)
      cells[row] = {present >> row & 1 ? in.scaled(input[row]) : NAN, change[row],
                    unpacked(field[row])};
  }
};

__global__ void __launch_bounds__(THREADS, 2)
    two_steps(float *new_change, u64 *new_field, const float *change, const u64 *field, Input in,
              Problem problem, Step first, Step second, int depth) {
  __shared__ Exchange exchanges[STAGES];
  const Size size = in.size;
  const u32 across = divide_up(size.x, SIDE), down = divide_up(size.y, SIDE);
  const int column = threadIdx.x % WARP - STAGES, top = threadIdx.x / WARP * ROWS - STAGES;
  const int x = blockIdx.x % across * SIDE + column, y = blockIdx.x / across % down * SIDE + top;
  const int z0 = blockIdx.x / across / down * depth, end = min(z0 + depth, size.z) + STAGES;
  u32 inside = 0, owned = 0;
  for (int row = 0; row < ROWS; row++) {
    inside |= u32(size.contains(x, y + row, 0)) << row;
    owned |= u32(u32(column) < SIDE && u32(top + row) < SIDE) << row;
  }
  owned &= inside;

  Stage stages[STAGES];
  Fetched fetched;
  auto fetch = [&](int z) {
    const bool is_wanted = z >= 0 && z < min(end, size.z);
    fetched.fetch(in, change, field, size.index(x, y, z), is_wanted ? inside : 0);
  };
  fetch(z0 - STAGES);
  for (int z = z0 - STAGES; z < end; z++) {
    Cell cells[ROWS];
    fetched.deliver(cells, in);
    fetch(z + 1);
    stages[0].pass(cells, exchanges[0], problem, first);
    stages[1].pass(cells, exchanges[1], problem, second);
    i64 at = size.index(x, y, z - STAGES);
#pragma unroll
    for (int row = 0; row < ROWS; row++, at += size.x)
      if (z - STAGES >= z0 && owned >> row & 1)
        new_change[at] = cells[row].change, new_field[at] = packed(cells[row].p);
  }
}
#endif
