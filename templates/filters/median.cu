// The median over a small box, by sorting networks that neighbours share.
//
// A thread climbs one column. It sorts each plane of its window once, and keeps it in registers for
// every result that needs it. Two successive results have all planes but one in common, so those
// are merged once for both, and each result is then picked out of two sorted lists. The compiler
// drops the comparisons that no result depends on. A 3 x 3 x 3 median takes about 95 minima and
// maxima.
//
// %param T  dtype
// %param RX integer 0..24
// %param RY integer 0..24
// %param RZ integer 0..4
// %block 256
// %option one_thread
// %precompile T=f32,u8,u16,i16 RX=1 RY=1 RZ=1,0
#include "border.cuh"
#include "loops.cuh"
#include "pinned.cuh"
#include "ranks.cuh"

using T = %(T)s;
constexpr int RX = %(RX)s, RY = %(RY)s, RZ = %(RZ)s;
constexpr int WIDTH = 2 * RX + 1, AREA = WIDTH * (2 * RY + 1);
constexpr int TILE_X = 32, TILE_Y = 8; // as in lib/medians.lua

template <int N> struct List { Rank<T> at[N > 0 ? N : 1]; };
using Plane = List<AREA>;

template <int COUNT, int FIRST, int STEP, int N>
__device__ __forceinline__ List<COUNT> take(const List<N> &list) {
  List<COUNT> taken = {};
#pragma unroll
  for (int i = 0; i < COUNT; i++)
    taken.at[i] = list.at[FIRST + i * STEP];
  return taken;
}

// Batcher's odd-even merge, for sorted lists of any lengths.
template <int A, int B>
__device__ __forceinline__ List<A + B> merge(const List<A> &a, const List<B> &b) {
  if constexpr (A == 0) {
    return b;
  } else if constexpr (B == 0) {
    return a;
  } else if constexpr (A + B == 2) {
    return {{min(a.at[0], b.at[0]), max(a.at[0], b.at[0])}};
  } else {
    constexpr int ODDS = A / 2 + B / 2, EVENS = A + B - ODDS;
    auto even = merge(take<A - A / 2, 0, 2>(a), take<B - B / 2, 0, 2>(b));
    auto odd = merge(take<A / 2, 1, 2>(a), take<B / 2, 1, 2>(b));
    List<A + B> both;
    both.at[0] = even.at[0];
    both.at[A + B - 1] = EVENS > ODDS ? even.at[EVENS - 1] : odd.at[ODDS - 1];
#pragma unroll
    for (int i = 0; i < (A + B - 1) / 2; i++) {
      both.at[2 * i + 1] = min(odd.at[i], even.at[i + 1]);
      both.at[2 * i + 2] = max(odd.at[i], even.at[i + 1]);
    }
    return both;
  }
}

template <int N> __device__ __forceinline__ List<N> sort(const List<N> &list) {
  if constexpr (N == 1)
    return list;
  else
    return merge(sort(take<N / 2, 0, 1>(list)), sort(take<N - N / 2, N / 2, 1>(list)));
}

template <int COUNT>
__device__ __forceinline__ List<COUNT * AREA> merge_planes(const Plane *planes) {
  if constexpr (COUNT == 0)
    return {};
  else if constexpr (COUNT == 1)
    return *planes;
  else
    return merge(merge_planes<COUNT / 2>(planes),
                 merge_planes<COUNT - COUNT / 2>(planes + COUNT / 2));
}

// Of all ways to take the lower half from the fronts of two lists, the right one ends lowest.
template <int N> __device__ T middle(const List<N> &common, const Plane &own) {
  constexpr int MIDDLE = (N + AREA) / 2;
  if constexpr (N == 0) {
    return from_key<T>(own.at[MIDDLE]);
  } else {
    Rank<T> least = common.at[MIDDLE];
#pragma unroll
    for (int i = 0; i < AREA; i++)
      least = min(least, max(own.at[i], common.at[MIDDLE - 1 - i]));
    return from_key<T>(least);
  }
}

// Reads the planes of one column's window. A plane of the volume must have fewer than 2^31 voxels.
struct Window {
  const T *in;
  Size size;
  int border;
  u32 offsets[AREA];
  u64 constants = 0; // a bit for each that the constant stands for

  __device__ Window(const T *in, Size size, int border, int x, int y)
      : in(in), size(size), border(border) {
    int columns[WIDTH];
#pragma unroll
    for (int k = 0; k < WIDTH; k++)
      columns[k] = fold(x - RX + k, size.x, border);
#pragma unroll
    for (int k = 0, row = 0; k < AREA; k++) {
      row = k % WIDTH ? row : fold(y - RY + k / WIDTH, size.y, border);
      offsets[k] = max(row, 0) * size.x + max(columns[k % WIDTH], 0);
      constants |= u64((row | columns[k % WIDTH]) < 0) << k;
    }
  }

  // Planes z and z + 1, sorted. All their loads are in flight together.
  __device__ void read_pair(Plane *planes, int z, T outside) const {
    const int at[] = {fold(z, size.z, border), fold(z + 1, size.z, border)};
#pragma unroll
    for (int p = 0; p < 2; p++) {
      const T *source = pinned(in + size.index(0, 0, max(at[p], 0)));
#pragma unroll
      for (int k = 0; k < AREA; k++)
        planes[p].at[k] = to_rank(__ldg(source + offsets[k]));
    }
    if (constants || (at[0] | at[1]) < 0)
#pragma unroll
      for (int k = 0; k < 2 * AREA; k++)
        if (at[k / AREA] < 0 || constants >> k % AREA & 1)
          planes[k / AREA].at[k % AREA] = to_rank(outside);
    planes[0] = sort(planes[0]), planes[1] = sort(planes[1]);
  }
};

// A block climbs `depth` planes.
__global__ void __launch_bounds__(THREADS) median(T *__restrict__ out, const T *__restrict__ in,
                                                  int3 extent, int depth, int border, T outside) {
  const Size size = {extent.x, extent.y, extent.z};
  const u32 across = divide_up(size.x, TILE_X), down = divide_up(size.y, TILE_Y);
  const int z0 = blockIdx.x / across / down * depth, end = min(z0 + depth, size.z);
  block_stride(TILE_X * TILE_Y, [&](int column) {
    int x = blockIdx.x % across * TILE_X + column % TILE_X;
    int y = blockIdx.x / across % down * TILE_Y + column / TILE_X;
    if (x >= size.x || y >= size.y)
      return;
    const Window window(in, size, border, x, y);
    Plane planes[2 * RZ + 2] = {}; // from z - RZ on
#pragma unroll 1
    for (int z = z0 - 2 * RZ; z < end; z += 2) {
#pragma unroll
      for (int k = 0; k < 2 * RZ; k++)
        planes[k] = planes[k + 2];
      window.read_pair(planes + 2 * RZ, z + RZ, outside);
      if (z < z0)
        continue;
      auto common = merge_planes<2 * RZ>(planes + 1);
      out[size.index(x, y, z)] = middle(common, planes[0]);
      if (z + 1 < end)
        out[size.index(x, y, z + 1)] = middle(common, planes[2 * RZ + 1]);
    }
  });
}
