// Reconstructs a seed volume by dilation under a limit, or by erosion above it, tile by tile in
// shared memory (see reconstruction.cuh).
//
// %param T       dtype
// %param CONN    integer 1..3 = 3
// %param NX      integer 1..1073741824 late
// %param NY      integer 1..1073741824 late
// %param NZ      integer 1..1073741824 late
// %param EROSION integer 0..1 late = 0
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

struct Inputs {
  const T *seeds, *limits;
  const u8 *mask;

  // Only a float volume has to be read to know whether it has a NaN.
  __device__ bool is_inside(i64 i) const {
    return !is_nan(seeds[i]) & !is_nan(limits[i]) & (!mask || mask[i]);
  }
  __device__ Level level(const T *values, i64 i) const {
    Level key = oriented(to_key(values[i]));
    return is_inside(i) ? key : 0;
  }
};

// `crossing` gets the inverted index of the first voxel whose seed lies beyond its limit.
__global__ void __launch_bounds__(THREADS, 4)
    begin(Level *levels, const T *__restrict__ seeds, const T *__restrict__ limits,
          const u8 *__restrict__ mask, u64 *crossing) {
  const Inputs in = {seeds, limits, mask};
  u64 own = 0;
  Method{size(), levels}.begin([&](i64 i) -> Method::Cell {
    Level seed = in.level(seeds, i), limit = in.level(limits, i);
    own = max(own, seed > limit ? ~u64(i) : 0);
    return {Level(min(seed, limit)), limit};
  });
  if (own)
    atomicMax(crossing, own);
}

__global__ void __launch_bounds__(THREADS, 4)
    spread(Rounds *rounds, int round, Level *levels, const T *__restrict__ seeds,
           const T *__restrict__ limits, const u8 *__restrict__ mask) {
  const Inputs in = {seeds, limits, mask};
  Method{size(), levels}.spread(rounds, round, [&](i64 i) { return in.level(limits, i); });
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
