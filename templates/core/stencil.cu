// vox.map with neighbours or several outputs. FUNCTION reads its inputs through a Voxel.
//
// A thread makes a brick of 4 voxels along x by DEPTH along z, in straight-line code that has no
// branch even at the border. The compiler then merges the reads that these voxels share into a few
// wide loads, which are all in flight before any store. What threads share, they share through the
// L1 cache, so there is no barrier and an offset may be of any size. Rows that packs do not divide,
// and the last planes, are read voxel by voxel. A lone thread takes whole rows, in a loop that
// vectorises.
//
// %param REAL      dtype f32,f64    -- what the expression computes in
// %param BORDER    integer 0..4
// %param REACH     integer 0..      -- along x
// %param DEPTH     integer 1..16
// %param LANES     choice 8,16,32,64,128 -- threads of a block along x
// %param ARGUMENTS code             -- , const u8 *in1, real s1, f32 *out1
// %param OUTPUTS   code             -- , output(out1)
// %param FUNCTION  code             -- (auto at, f32 &r1) { r1 = at(in1, 1, 0, 0) + s1; }
// %param NX integer 1..1073741824 late
// %param NY integer 1..1073741824 late
// %param NZ integer 1..1073741824 late -- of the inputs
// %block 256
// %option one_thread
#include "border.cuh"
#include "loops.cuh"

using real = %(REAL)s;

#include "expression.cuh"

constexpr int BORDER = %(BORDER)s, REACH = %(REACH)s, DEPTH = %(DEPTH)s, LANES = %(LANES)s;
constexpr int PACK = 4, WIDTH = LANES * PACK, ROWS = THREADS / LANES; // as in lib/run.lua

// The planes of the inputs that have a result, and the first one's z in the whole volume.
struct Planes {
  int first, count, z;
};

// An element of a pack, by a wide load. The compiler would split a plain one into its elements.
template <class T> __device__ T from_pack(const T *pack, int i) {
  constexpr int N = sizeof(T) == 8 ? PACK / 2 : PACK;
  using Word = Choose<sizeof(T) == 1, u32, Choose<sizeof(T) == 2, uint2, uint4>>;
  return bit_cast<Pack<T, N>>(__ldg((const Word *)pack + i / N)).at[i % N];
}

// A place in a brick of RUN x 1 x DEEP voxels, which lies within the volume. With IS_CLEAR, so do
// all its neighbours along x.
template <int RUN, int DEEP, bool IS_CLEAR = false> struct Voxel {
  Size size;
  int3 corner;
  int column, plane, z_shift;

  __device__ int x() const { return corner.x + column; }
  __device__ int y() const { return corner.y; }
  __device__ int z() const { return corner.z + plane + z_shift; }

  static __device__ int step(int start, int offset, int span, int length) {
    return u32(offset) < u32(span) ? start + offset : fold_always(start + offset, length, BORDER);
  }

  __device__ int3 neighbour(int dx, int dy, int dz) const {
    return {IS_CLEAR ? x() + dx : step(corner.x, column + dx, RUN, size.x),
            step(corner.y, dy, 1, size.y), step(corner.z, plane + dz, DEEP, size.z)};
  }

  __device__ bool is_inside(int dx, int dy, int dz) const {
    const int3 p = neighbour(dx, dy, dz);
    return (IS_CLEAR || p.x >= 0) & ((p.y | p.z) >= 0);
  }

  // Where a constant border stands for the neighbour, this gives some other voxel.
  template <class T> __device__ T operator()(const T *in, int dx, int dy, int dz) const {
    int3 p = neighbour(dx, dy, dz);
    if (BORDER == CONSTANT)
      p = {IS_CLEAR ? p.x : max(p.x, 0), max(p.y, 0), max(p.z, 0)};
    const T *row = in + size.index(0, p.y, p.z);
    if (RUN == 1 || u32(column + dx) >= RUN)
      return row[p.x];
    return from_pack(row + corner.x, column + dx);
  }
};

template <class T> struct Output {
  T *voxels;
  Pack<T, PACK> brick[DEPTH];
};

template <class T> __device__ Output<T> output(T *voxels) {
  return {voxels};
}

#if VK_ONE_THREAD

template <class F, class... Out>
__device__ void evaluate(Size size, Planes planes, F f, Output<Out>... out) {
  const i64 rows = i64(size.y) * planes.count, share = divide_up(rows, vk::blocks());
  const int left = min(REACH, size.x), right = max(size.x - REACH, left);
  for (i64 row = vk::block() * share; row < min((vk::block() + 1) * share, rows); row++) {
    const int y = row % size.y, z = planes.first + row / size.y, shift = planes.z - planes.first;
#pragma GCC ivdep
    for (int x = left; x < right; x++)
      f(Voxel<1, 1, true>{size, {x, y, z}, 0, 0, shift}, out.voxels[row * size.x + x]...);
    for (int end = 0; end < left + size.x - right; end++) {
      const int x = end < left ? end : end - left + right;
      f(Voxel<1, 1>{size, {x, y, z}, 0, 0, shift}, out.voxels[row * size.x + x]...);
    }
  }
}

#else

template <class F, class... Out>
__device__ void make_brick(Size size, Planes planes, int3 corner, F f, Output<Out> &...out) {
#pragma unroll
  for (int k = 0; k < DEPTH; k++)
#pragma unroll
    for (int i = 0; i < PACK; i++)
      f(Voxel<PACK, DEPTH>{size, corner, i, k, planes.z - planes.first}, out.brick[k].at[i]...);
#pragma unroll
  for (int k = 0; k < DEPTH; k++) {
    const i64 first = size.index(corner.x, corner.y, corner.z - planes.first + k);
    ((*(Pack<Out, PACK> *)(out.voxels + first) = out.brick[k]), ...);
  }
}

// A thread's voxels are LANES apart here, so that a warp's are side by side.
template <class F, class... Out>
__device__ void make_row(Size size, Planes planes, int3 start, F f, Output<Out> &...out) {
#pragma unroll
  for (int i = 0; i < PACK; i++) {
    const int3 place = {min(start.x + i * LANES, size.x - 1), start.y, start.z};
    f(Voxel<1, 1>{size, place, 0, 0, planes.z - planes.first}, out.brick[0].at[i]...);
  }
  const i64 first = size.index(start.x, start.y, start.z - planes.first);
#pragma unroll
  for (int i = 0; i < PACK; i++)
    if (start.x + i * LANES < size.x)
      ((out.voxels[first + i * LANES] = out.brick[0].at[i]), ...);
}

template <class F, class... Out>
__device__ void evaluate(Size size, Planes planes, F f, Output<Out>... out) {
  const u32 across = divide_up(size.x, WIDTH), down = divide_up(size.y, ROWS);
  const int x = blockIdx.x % across * WIDTH, lane = threadIdx.x % LANES;
  const int y = blockIdx.x / across % down * ROWS + threadIdx.x / LANES;
  const int z = planes.first + blockIdx.x / across / down * DEPTH;
  const int depth = min(planes.first + planes.count - z, DEPTH);
  if (y >= size.y)
    return;
  if (size.x % PACK != 0 || depth < DEPTH) {
#pragma unroll 1
    for (int k = 0; k < depth; k++)
      make_row(size, planes, {x + lane, y, z + k}, f, out...);
  } else if (x + lane * PACK < size.x) {
    make_brick(size, planes, {x + lane * PACK, y, z}, f, out...);
  }
}

#endif

__global__ void stencil(int first, int count, int first_z %(ARGUMENTS)s) {
  const Size size = {%(NX)s, %(NY)s, %(NZ)s};
  evaluate(size, {first, count, first_z}, [=] %(FUNCTION)s %(OUTPUTS)s);
}
