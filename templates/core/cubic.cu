// Samples a cubic B-spline, whose coefficients come from prefilter.cu, at the voxel centres of
// another grid. A voxel blends 64 coefficients, and the three kernels differ in how they get them.
// All give the same bits.
//
// `upright` is for columns that run along the source's z too, as in scaling, shifting or turning
// about z. A thread climbs one, and keeps the values of four planes from one voxel to the next.
// `oblique` copies the box about a tile to shared memory, where a slanting warp costs little more
// than a straight one. `sparse` is for steps so long that no box would hold a tile.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile T=f32,u8,u16,i16
#include "resampling.cuh"
#include "spline.cuh"
#include "vector.cuh"

using T = %(T)s;
using real = RealFor<T>;

// lua/voxkiln/ops/grids/lib/spline.lua has the same tile of columns, and the same box.
constexpr int WIDTH = 32, HEIGHT = THREADS / WIDTH, DEPTH = 32;
// A warp makes a patch of 8 x 4 voxels. Rows of 24 put those of a slight turn in different banks.
constexpr int SIDE = 24, PLANES = 80 / sizeof(real), PATCH_X = 8, PATCH_Y = 4;

struct Source {
  const real *coefficients;
  const T *voxels;
  real outside;
};

__device__ Vec<f64> place_of(const Work &work, int3 v) {
  return {work.map.along(0, v.x, v.y, v.z), work.map.along(1, v.x, v.y, v.z),
          work.map.along(2, v.x, v.y, v.z)};
}

__device__ bool is_inside(const Work &work, Vec<f64> p) {
  return within(p.x, work.whole.x) & within(p.y, work.whole.y) & within(p.z, work.whole.z);
}

// Of a voxel of the result, in `out`.
__device__ i64 index_of(const Work &work, int3 voxel) {
  const int3 at = voxel - work.stored.from;
  return work.stored.extent().index(at.x, at.y, at.z);
}

// The first voxel of this block's tile, from the corner of what is made.
__device__ int3 corner_of(const Work &work, int3 tile) {
  const u32 across = divide_up(work.made.size.x, tile.x),
            down = divide_up(work.made.size.y, tile.y);
  return make_int3(blockIdx.x % across, blockIdx.x / across % down, blockIdx.x / across / down) *
         tile;
}

__device__ __noinline__ real linear(const T *voxels, Box held, Vec<f64> p) {
  return sample_linear<real>(voxels, held.extent(), p.x - held.from.x, p.y - held.from.y,
                             p.z - held.from.z);
}

// The prefilter spreads NaN and infinity far. Linear blending keeps them where they were.
__device__ real checked(real value, const Source &source, const Work &work, Vec<f64> p) {
  return fabs(value) < INFINITY ? value : linear(source.voxels, work.held, p);
}

// The spline's value at one x and y, in any plane.
struct Column {
  Spline<real> u, v;
  int xs[4];
  i64 rows[4];

  __device__ Column(const Work &work, f64 x, f64 y) : u(x), v(y) {
#pragma unroll
    for (int tap = 0; tap < 4; tap++) {
      xs[tap] = u.index(tap, work.whole.x) - work.held.from.x;
      rows[tap] = i64(v.index(tap, work.whole.y) - work.held.from.y) * work.held.size.x;
    }
  }

  __device__ real in_plane(const Source &source, const Work &work, int z) const {
    const int held = mirrored(z, work.whole.z) - work.held.from.z;
    const real *plane = source.coefficients + work.held.extent().index(0, 0, held);
    if (u.is_within(work.whole.x))
      return v.blend([&](int j) {
        const real *row = plane + (rows[j] + xs[0]);
        return u.blend([&](int i) { return __ldg(row + i); });
      });
    return v.blend(
        [&](int j) { return u.blend([&](int i) { return __ldg(plane + rows[j] + xs[i]); }); });
  }
};

// f(first, end) for each column of the block's tile: its first voxel, and the z after its last.
template <class F> __device__ void for_each_column(const Work &work, F f) {
  const int3 corner = corner_of(work, {WIDTH, HEIGHT, DEPTH});
  const int end = work.made.from.z + min(corner.z + DEPTH, work.made.size.z);
  block_stride(THREADS, [&](u32 column) {
    const int3 first = corner + make_int3(column % WIDTH, column / WIDTH, 0);
    if (work.made.extent().contains(first.x, first.y, first.z))
      f(first + work.made.from, end);
  });
}

__global__ void upright(real *out, Source source, Work work) {
  for_each_column(work, [&](int3 voxel, int end) {
    Vec<f64> p = place_of(work, voxel);
    const bool is_over = within(p.x, work.whole.x) & within(p.y, work.whole.y);
    const Column column(work, is_over ? p.x : 0, is_over ? p.y : 0);
    real a = 0, b = 0, c = 0, d = 0, *to = out + index_of(work, voxel);
    int next = lowest<int>(); // the plane after that of d
    for (; voxel.z < end; voxel.z++, to += work.stored.extent().index(0, 0, 1)) {
      p.z = work.map.along(2, voxel.x, voxel.y, voxel.z);
      if (!(is_over & within(p.z, work.whole.z))) {
        *to = source.outside;
        continue;
      }
      const Spline<real> w(p.z);
      if (next < w.first || next > w.first + 4)
        next = w.first;
#pragma unroll 1
      for (; next < w.first + 4; next++)
        a = b, b = c, c = d, d = column.in_plane(source, work, next);
      *to = checked(w.value(a, b, c, d), source, work, p);
    }
  });
}

__global__ void sparse(real *out, Source source, Work work) {
  for_each_column(work, [&](int3 voxel, int end) {
    for (; voxel.z < end; voxel.z++) {
      const Vec<f64> p = place_of(work, voxel);
      real value = source.outside;
      if (is_inside(work, p)) {
        const Column column(work, p.x, p.y);
        const Spline<real> w(p.z);
        value = w.blend([&](int tap) { return column.in_plane(source, work, w.first + tap); });
        value = checked(value, source, work, p);
      }
      out[index_of(work, voxel)] = value;
    }
  });
}

// What all tiles have alike. `least` is the lowest place in one, from that of its first voxel and
// less a margin for rounding. `span` coefficients from there on are enough.
struct Tiling {
  int3 tile, span;
  Vec<f64> least;
};

// Coefficients that are not held are not needed either, and any will do for them.
__device__ void load_box(real *box, int3 low, int3 span, const Source &source, const Work &work) {
  __shared__ i64 planes[PLANES];
  const Box &held = work.held;
  auto position = [](int at, int whole, int from, int size) {
    return clamp(mirrored(at, whole) - from, 0, size - 1);
  };
  block_stride(span.z, [&](int z) {
    planes[z] =
        held.extent().index(0, 0, position(low.z + z, work.whole.z, held.from.z, held.size.z));
  });
  __syncthreads();
  block_stride(span.x * span.y, [&](u32 cell) {
    const int x = cell % span.x, y = cell / span.x;
    const real *column =
        source.coefficients +
        held.extent().index(position(low.x + x, work.whole.x, held.from.x, held.size.x),
                            position(low.y + y, work.whole.y, held.from.y, held.size.y), 0);
#pragma unroll
    for (int z = 0; z < PLANES; z++)
      if (z < span.z)
        box[(z * SIDE + y) * SIDE + x] = __ldg(column + planes[z]);
  });
  __syncthreads();
}

__device__ real from_box(const real *box, int3 low, Vec<f64> p) {
  const Spline<real> u(p.x), v(p.y), w(p.z);
  box += ((w.first - low.z) * SIDE + v.first - low.y) * SIDE + u.first - low.x;
  return w.blend([&](int k) {
    return v.blend(
        [&](int j) { return u.blend([&](int i) { return box[(k * SIDE + j) * SIDE + i]; }); });
  });
}

__global__ void __launch_bounds__(THREADS, 4)
    oblique(real *out, Source source, Work work, Tiling tiling) {
  __shared__ real box[PLANES * SIDE * SIDE];
  const int3 tile = tiling.tile, corner = corner_of(work, tile);
  const Vec<f64> least = place_of(work, corner + work.made.from) + tiling.least;
  auto first_tap = [](f64 at, int length) { return int(floor(clamp<f64>(at, -SIDE, length))) - 1; };
  const int3 low = {first_tap(least.x, work.whole.x), first_tap(least.y, work.whole.y),
                    first_tap(least.z, work.whole.z)};
  load_box(box, low, tiling.span, source, work);
  const u32 area = tile.x * tile.y, layers = THREADS / area; // threads of a column take turns
  block_stride(THREADS, [&](u32 job) {
    const u32 patch = job % area / (PATCH_X * PATCH_Y), across = tile.x / PATCH_X;
    int3 at = corner + make_int3(patch % across * PATCH_X + job % PATCH_X,
                                 patch / across * PATCH_Y + job / PATCH_X % PATCH_Y, job / area);
    if (at.x >= work.made.size.x || at.y >= work.made.size.y)
      return;
    for (const int end = min(corner.z + tile.z, work.made.size.z); at.z < end; at.z += layers) {
      const Vec<f64> p = place_of(work, at + work.made.from);
      out[index_of(work, at + work.made.from)] =
          is_inside(work, p) ? checked(from_box(box, low, p), source, work, p) : source.outside;
    }
  });
}
