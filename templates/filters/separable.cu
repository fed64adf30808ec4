// A separable filter along all three axes with one read and one write: a Gaussian, or the maximum
// or minimum over a box.
//
// A block owns a tile of 32 x 32 columns and climbs through the planes. It filters each plane along
// x and then y in shared memory, while the next plane is already on its way into registers. Along z
// a thread keeps the unfinished results of its four columns in registers: every plane moves each of
// them one place on, in the same instruction that adds to it, and the oldest is finished.
//
// The strides are arguments, so a wide filter along z can run as one along y. A sum that is too
// wide even for that is added up from pieces.
//
// %param T  dtype
// %param OP choice SUM,MAX,MIN
// %param RX integer 0..40
// %param RY integer 0..40
// %param RZ integer 0..8
// %block 256
// %precompile T=f32,u8,u16,i16 OP=SUM,MAX,MIN RX=1 RY=1 RZ=1
// %precompile T=f32,u8,u16,i16 OP=SUM,MAX,MIN RX=2 RY=2 RZ=2
// %precompile T=f32,u8,u16,i16 OP=SUM RX=4 RY=4 RZ=4
// %precompile T=f32,u8,u16,i16 OP=SUM RX=8 RY=8 RZ=8
#include "border.cuh"
#include "combine.cuh"
#include "loops.cuh"
#include "pinned.cuh"

using T = %(T)s;
using Filter = Combine<T, %(OP)s>;
using Real = Filter::Real;
using Value = Filter::Value;
constexpr int RX = %(RX)s, RY = %(RY)s, RZ = %(RZ)s;

constexpr int TILE = 32, HEIGHT = TILE + 2 * RY;
constexpr int RUN = 8;                         // results of a thread along x
constexpr int COLUMNS = TILE * TILE / THREADS; // and along y
constexpr int PACK = pack_length<Value>();

// An odd number of packs, so that threads on successive rows use different banks.
__device__ constexpr int pitch(int width) {
  return (divide_up(width, PACK) | 1) * PACK;
}
constexpr int PITCH = pitch(TILE + 2 * RX), LOADS = divide_up(HEIGHT * PITCH, THREADS);

struct Weights {
  Real x[2 * RX + 1], y[2 * RY + 1], z[2 * RZ + 1];
};

// results[i] is the filter over the values from read(i) on.
template <int COUNT, int TAPS, class Read>
__device__ void convolve(Value (&results)[COUNT], const Real (&weights)[TAPS], Read read) {
#pragma unroll
  for (int at = 0; at < COUNT + TAPS - 1; at++) {
    Value value = read(at);
#pragma unroll
    for (int i = 0; i < COUNT; i++)
      if (at == i)
        results[i] = Filter::first(value, weights[0]);
      else if (at > i && at - i < TAPS)
        results[i] = Filter::add(results[i], value, weights[at - i]);
  }
}

__device__ void filter_along_x(Value *rows, const Value *plane, const Weights &weights) {
  using Values = Pack<Value, PACK>;
#pragma unroll
  for (u32 first = 0; first < HEIGHT * TILE / RUN; first += THREADS) {
    u32 job = first + threadIdx.x;
    if (job >= HEIGHT * TILE / RUN)
      return;
    int row = job % HEIGHT, x = job / HEIGHT * RUN;
    alignas(16) Value results[RUN];
    Values pack;
    convolve(results, weights.x, [&](int at) {
      if (at % PACK == 0)
        pack = *(const Values *)&plane[row * PITCH + x + at];
      return pack.at[at % PACK];
    });
#pragma unroll
    for (int i = 0; i < RUN; i += PACK)
      *(Values *)&rows[row * pitch(TILE) + x + i] = *(Values *)&results[i];
  }
}

struct Pass {
  i64 y_stride, z_stride;
  int2 shift; // of the window from its voxel
  int3 size;
  int depth;      // planes that a block makes
  bool keeps_out; // whether to add to what is there
};

// With RZ above 0, a plane must have fewer than 2^31 voxels.
using Offset = Choose<RZ == 0, i64, u32>;

// A thread's share of each plane of the tile and its halo.
struct Loader {
  Offset offsets[LOADS];
  T ahead[LOADS];
  u32 constants; // a bit for each that the constant stands for
  bool is_outside;

  __device__ Loader(const Pass &pass, int x0, int y0, int border) : constants(0) {
#pragma unroll
    for (int k = 0; k < LOADS; k++) {
      int cell = k * THREADS + threadIdx.x;
      int x =
          fold(x0 + pass.shift.x - RX + min(cell % PITCH, TILE + 2 * RX - 1), pass.size.x, border);
      int y = fold(y0 + pass.shift.y - RY + min(cell / PITCH, HEIGHT - 1), pass.size.y, border);
      offsets[k] = max(y, 0) * pass.y_stride + max(x, 0);
      constants |= u32((x | y) < 0) << k;
    }
  }

  __device__ void fetch(const T *in, const Pass &pass, int z, int border) {
    z = fold(z, pass.size.z, border);
    is_outside = z < 0;
    const T *source = pinned(in + max(z, 0) * pass.z_stride);
#pragma unroll
    for (int k = 0; k < LOADS; k++)
      ahead[k] = __ldg(source + offsets[k]);
  }

  __device__ void deliver(Value *plane, Value outside) const {
#pragma unroll
    for (int k = 0; k < LOADS; k++)
      plane[k * THREADS + threadIdx.x] = ahead[k];
#pragma unroll 1
    for (u32 left = is_outside ? (1u << LOADS) - 1 : constants; left; left &= left - 1)
      plane[(__ffs(left) - 1) * THREADS + threadIdx.x] = outside;
  }
};

__global__ void __launch_bounds__(THREADS, RZ <= 2 && RX <= 8 && RY <= 8 && PACK == 4 ? 4 : 2)
    separable(Filter::Out *out, const T *in, Pass pass, Weights weights, int border,
              Filter::Out outside) {
  __shared__ Pack<Value, PACK> plane_packs[LOADS * THREADS / PACK];
  __shared__ Pack<Value, PACK> row_packs[HEIGHT * pitch(TILE) / PACK];
  Value *plane = (Value *)plane_packs, *rows = (Value *)row_packs;
  const int3 size = pass.size;
  const u32 across = divide_up(size.x, TILE), down = divide_up(size.y, TILE);
  const int x0 = blockIdx.x % across * TILE, y0 = blockIdx.x / across % down * TILE;
  const int z0 = blockIdx.x / across / down * pass.depth, end = min(z0 + pass.depth, size.z) + RZ;
  const int column = threadIdx.x % TILE, row = threadIdx.x / TILE * COLUMNS;
  const int own_rows = x0 + column < size.x ? size.y - (y0 + row) : 0;
  out += z0 * pass.z_stride + (y0 + row) * pass.y_stride + x0 + column;

  Value unfinished[COLUMNS][2 * RZ + 1] = {};
  Loader loader(pass, x0, y0, border);
  loader.fetch(in, pass, z0 - RZ, border);
  for (int z = z0 - RZ; z < end; z++) {
    loader.deliver(plane, outside);
    if (z + 1 < end)
      loader.fetch(in, pass, z + 1, border);
    __syncthreads();
    filter_along_x(rows, plane, weights);
    __syncthreads();
    Value flat[COLUMNS];
    convolve(flat, weights.y, [&](int at) { return rows[(row + at) * pitch(TILE) + column]; });
#pragma unroll
    for (int i = 0; i < COLUMNS; i++) {
#pragma unroll
      for (int k = 2 * RZ; k > 0; k--)
        unfinished[i][k] = Filter::add(unfinished[i][k - 1], flat[i], weights.z[k]);
      unfinished[i][0] = Filter::first(flat[i], weights.z[0]);
    }
    if (z < z0 + RZ)
      continue;
    Filter::Out *target = out;
#pragma unroll
    for (int i = 0; i < COLUMNS; i++, target += pass.y_stride) {
      Value result = unfinished[i][2 * RZ];
      target = pinned(target);
      if (i < own_rows)
        *target = RZ == 0 && pass.keeps_out ? Filter::add(*target, result, 1) : result;
    }
    out += pass.z_stride;
  }
}
