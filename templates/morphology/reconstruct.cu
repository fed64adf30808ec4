// Reconstructs a seed volume by dilation under a limit, or by erosion above it, tile by tile in
// shared memory (see reconstruction.cuh).
//
// %param T       dtype
// %param CONN    integer 1..3 = 3
// %param NX      integer 1..1073741824 late
// %param NY      integer 1..1073741824 late
// %param NZ      integer 1..1073741824 late
// %param EROSION integer 0..1 late = 0
// %block 256
// %option one_thread
// %precompile CONN=1,2,3
#include "reconstruction.cuh"

using T = %(T)s;
using Level = Key<T>;
using Method = Reconstruction<Level, %(CONN)s>;

__device__ Size size() {
  return {%(NX)s, %(NY)s, %(NZ)s};
}

__device__ Level oriented(Level key) {
  return %(EROSION)s ? ~key : key;
}

__device__ Method::Cell cell_of(T seed, T limit, bool is_inside) {
  Level kept = is_inside & !is_nan(seed) & !is_nan(limit) ? highest<Level>() : 0;
  return {Level(oriented(to_key(seed)) & kept), Level(oriented(to_key(limit)) & kept)};
}

// `crossing` gets the inverted index of the first voxel whose seed lies beyond its limit.
__global__ void __launch_bounds__(THREADS, 4)
    begin(Level *levels, const T *__restrict__ seeds, const T *__restrict__ limits,
          const u8 *__restrict__ mask, u64 *crossing) {
  u64 own = 0;
  Method{size(), levels, mask}.begin([&](i64 i, bool is_inside) {
    Method::Cell cell = cell_of(seeds[i], limits[i], is_inside);
    own = max(own, cell.level > cell.limit ? ~u64(i) : 0);
    return cell;
  });
  if (own)
    atomicMax(crossing, own);
}

// Only float seeds are really read again, for their NaN.
__global__ void __launch_bounds__(THREADS, 4)
    spread(Rounds *rounds, int round, Level *levels, const T *__restrict__ seeds,
           const T *__restrict__ limits, const u8 *__restrict__ mask) {
  Method{size(), levels, mask}.spread(rounds, round, [&](i64 i, bool is_inside) {
    return cell_of(seeds[i], limits[i], is_inside).limit;
  });
}

// Turns the levels into values of T, in place. Voxels outside keep the seed, or the limit's NaN.
__global__ void to_values(void *levels, const T *seeds, const T *limits, const u8 *mask) {
  auto each = [](Level level, T seed, T limit, auto... masked) {
    bool inside = (!is_nan(seed) && ... && masked);
    return !inside ? seed : is_nan(limit) ? limit : from_key<T>(oriented(level));
  };
  if (mask)
    transform(size().count(), (T *)levels, each, (const Level *)levels, seeds, limits, mask);
  else
    transform(size().count(), (T *)levels, each, (const Level *)levels, seeds, limits);
}
