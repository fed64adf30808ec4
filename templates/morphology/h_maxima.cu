// The h-maxima transform: f - h reconstructed by dilation under f, tile by tile in shared memory
// (see reconstruction.cuh). A peak is where the result has stayed at f - h. Seeds and limits are
// made from f as it is read, so the levels are the only scratch. Minima invert the keys.
//
// For integers f - h could wrap, so f is reconstructed under f + h, which gives the same result
// plus h. That sum may saturate without harm, as no level ever exceeds the greatest f.
//
// %param T      dtype
// %param CONN   integer 1..3 = 3
// %param NX     integer 1..1073741824 late
// %param NY     integer 1..1073741824 late
// %param NZ     integer 1..1073741824 late
// %param HVAL   double 0.. late -- a whole number, for an integer T
// %param MINIMA integer 0..1 late = 0
// %block 256
// %option one_thread
// %precompile CONN=1,2,3
#include "block.cuh"
#include "reconstruction.cuh"

using T = %(T)s;
using Level = Key<T>;
using Method = Reconstruction<Level, %(CONN)s>;

__device__ Size size() {
  return {%(NX)s, %(NY)s, %(NZ)s};
}

struct Terrain {
  const Level flip = %(MINIMA)s ? highest<Level>() : 0;
  const Level steps = saturate<Level>(%(HVAL)s);                 // h, for integers
  const T drop = saturate<T>(%(MINIMA)s ? -%(HVAL)s : %(HVAL)s); // and for floats

  __device__ Level key(T value) const { return to_key(value) ^ flip; }
  __device__ T value(Level level) const { return from_key<T>(level ^ flip); }

  __device__ Level limit(T f) const {
    if constexpr (is_float<T>)
      return key(f);
    else
      return min(key(f), Level(~steps)) + steps;
  }

  // Rounding may swallow a small h, and every voxel would then be a peak. `strict` prevents that.
  __device__ Level seed(T f, bool strict = true) const {
    if constexpr (is_float<T>)
      return min(key(f - drop), key(f) - strict);
    else
      return key(f);
  }
};

// The extreme keys inside the mask. The lowest is kept inverted, so that both start as 0.
struct Range {
  u64 top, inverted_bottom;

  // Whether the highest voxel stands h above the lowest.
  __device__ bool spans_h() const {
    Terrain terrain;
    Level bottom = ~inverted_bottom;
    if constexpr (is_float<T>)
      return terrain.seed(terrain.value(top)) >= bottom;
    else
      return top - bottom >= saturate<u64>(%(HVAL)s) && %(HVAL)s < 0x1p64;
  }
};

__global__ void __launch_bounds__(THREADS, 4)
    begin(Level *levels, const T *__restrict__ f, const u8 *__restrict__ mask, Range *range,
          bool strict) {
  const Terrain terrain;
  struct Extremes {
    Level top, inverted_bottom;
  } own = {0, 0};
  Method{size(), levels, mask}.begin([&](i64 i, bool is_inside) -> Method::Cell {
    T value = f[i];
    Level inside = is_inside & !is_nan(value) ? highest<Level>() : 0;
    own.top = max(own.top, Level(terrain.key(value) & inside));
    own.inverted_bottom = max(own.inverted_bottom, Level(~terrain.key(value) & inside));
    return {Level(terrain.seed(value, strict) & inside), Level(terrain.limit(value) & inside)};
  });
  own = block_reduce(own, [](Extremes a, Extremes b) -> Extremes {
    return {Level(max(a.top, b.top)), Level(max(a.inverted_bottom, b.inverted_bottom))};
  });
  if (threadIdx.x == 0) {
    atomicMax(&range->top, u64(own.top));
    atomicMax(&range->inverted_bottom, u64(own.inverted_bottom));
  }
}

__global__ void __launch_bounds__(THREADS, 4)
    spread(Rounds *rounds, int round, Level *levels, const T *__restrict__ f,
           const u8 *__restrict__ mask) {
  const Terrain terrain;
  Method{size(), levels, mask}.spread(rounds, round, [&](i64 i, bool is_inside) -> Level {
    T value = f[i];
    Level limit = terrain.limit(value);
    return is_inside & !is_nan(value) ? limit : 0;
  });
}

// out[i] = finish(level, f, is inside)
template <class Out, class F>
__device__ void finish_each(Out *out, const Level *levels, const T *f, const u8 *mask, F finish) {
  auto each = [=](Level level, T value, auto... masked) {
    return finish(level, value, (!is_nan(value) && ... && masked));
  };
  if (mask)
    transform(size().count(), out, each, levels, f, mask);
  else
    transform(size().count(), out, each, levels, f);
}

__global__ void mark_peaks(u8 *peaks, const Level *levels, const T *f, const u8 *mask,
                           const Range *range) {
  const Terrain terrain;
  const bool has_peaks = range->spans_h();
  finish_each(peaks, levels, f, mask, [=](Level level, T value, bool inside) {
    return u8(has_peaks & inside & (level == terrain.seed(value)));
  });
}

// Turns the levels into values of T, in place. Voxels outside keep their own. Without `exact`,
// integers stay h too high, which keeps apart the levels that saturating would merge.
__global__ void to_values(void *levels, const T *f, const u8 *mask, bool exact) {
  const Terrain terrain;
  const Level shift = exact && !is_float<T> ? terrain.steps : 0;
  const Level floor = min(terrain.key(lowest<T>()), terrain.key(highest<T>())) + shift;
  finish_each((T *)levels, (const Level *)levels, f, mask, [=](Level level, T value, bool inside) {
    return inside ? terrain.value(max(level, floor) - shift) : value;
  });
}
