// The first half of a Hessian or a structure tensor: the filters along z, for a box of the volume.
// With PRODUCTS it smooths the six products of a gradient's components. Otherwise it makes the
// first COUNT orders of the derivative.
//
// The box includes what derivatives_xy.cu reads around each plane, so that no border is left for
// that kernel. A thread makes RUN planes of one column, and a block has several such runs on top of
// each other, which find each other's loads in the cache.
//
// %param T     dtype
// %param MAKES choice SLOPES,CURVATURES,PRODUCTS
// %block 256
// %option sliced
// %precompile T=f32,u8,u16,i16 MAKES=SLOPES,CURVATURES
// %precompile T=f32 MAKES=PRODUCTS
#include "border.cuh"
#include "combine.cuh"
#include "derivatives.cuh"
#include "pinned.cuh"

enum Makes { SLOPES = 2, CURVATURES = 3, PRODUCTS = 6 }; // the number of results

using T = %(T)s;
using Real = Combine<T, SUM>::Real;
constexpr int COUNT = %(MAKES)s, RUN = 8; // as in lib/derivatives.lua

struct Source {
  const T *parts[3]; // a volume, or a gradient's x, y and z
  int3 size;
  int3 from; // the first tap of the box's first voxel, which may lie outside
  int pitch;
  int border;
};

// The products are in the order of Symmetric in eigen.cuh.
template <int N> __device__ Values<Real, N> values_at(const T *const (&column)[3], i64 at) {
  const Real x = __ldg(column[0] + at);
  if constexpr (N == PRODUCTS) {
    const Real y = __ldg(column[1] + at), z = __ldg(column[2] + at);
    return {x * x, x * z, z * z, x * y, y * z, y * y};
  } else if constexpr (N == CURVATURES) {
    return {x, x, x};
  } else {
    return {x, x};
  }
}

template <int N, class Read>
__device__ void filter(Real (&sums)[RUN][N], Gaussian<Real> g, Read read) {
  if constexpr (N == PRODUCTS)
    slide<0, 0, 0, 0, 0, 0>(sums, g, read);
  else if constexpr (N == CURVATURES)
    slide<0, 1, 2>(sums, g, read);
  else
    slide<0, 1>(sums, g, read);
}

// The offset of each plane that the box reads. Looking it up keeps the border out of the taps'
// loop.
__global__ void find_planes(i64 *planes, Source in, int count) {
  for_each_index(count, [&](i64 i) {
    planes[i] = i64(fold(in.from.z + i, in.size.z, in.border)) * in.size.y * in.pitch;
  });
}

// `stack` is the number of runs in a block. `out` holds the COUNT results of each plane in turn.
__global__ void __launch_bounds__(THREADS, 2)
    along_z(Real *__restrict__ out, Source in, const i64 *__restrict__ planes, int3 box,
            Gaussian<Real> g, int stack) {
  const u32 width = THREADS / stack, layers = divide_up(box.z, RUN * stack);
  const u32 area = box.x * box.y, cell = blockIdx.x / layers * width + threadIdx.x % width;
  const int z = (blockIdx.x % layers * stack + threadIdx.x / width) * RUN;
  if (cell >= area || z >= box.z)
    return;
  const i64 place = i64(fold(in.from.y + cell / box.x, in.size.y, in.border)) * in.pitch +
                    fold(in.from.x + cell % box.x, in.size.x, in.border);
  const T *column[3] = {};
  for (int k = 0; k < (COUNT == PRODUCTS ? 3 : 1); k++)
    column[k] = pinned(in.parts[k] + place);
  Real sums[RUN][COUNT];
  filter(sums, g, [&](int at, int k) { return values_at<COUNT>(column, planes[z + at + k]); });
  out += i64(z) * COUNT * area + cell;
#pragma unroll
  for (int i = 0; i < RUN; i++)
#pragma unroll
    for (int c = 0; c < COUNT; c++, out += area)
      if (z + i < box.z)
        *out = sums[i][c];
}
