// The voxels that triangles touch. They are first set as bits, where scattered writes cost less.
//
// `touch` takes any mesh, a strip for each thread (see raster.cuh), and its bits are as many as the
// voxels. Where triangles are small and none too many, writing the voxels takes longer than finding
// them. Then `list_faces` sorts the faces into tiles, and in `draw_tiles` a block keeps one tile's
// bits in shared memory, so that some blocks write while others still find.
//
// %block 256
// %block 128
// %precompile
#include "expand.cuh"
#include "raster.cuh"
#include "runs.cuh"

// A tile is the same run of voxels in each of some planes. lib/touched.lua has these numbers too.
constexpr int RUN = 8192, PLANES = 16;
constexpr int MOST_TILES = 64; // of a face
constexpr int RESIDENT = 3;    // blocks on a multiprocessor; more leave too few registers

// Half a voxel, and a margin that is more than any rounding and less than a fixed-point step.
constexpr f64 HALF = 0.5 + 0x1p-24;

// A limit on the voxels along one axis that depends linearly on the place along another. An upper
// limit is kept negated, so that both kinds round upward.
struct Limit {
  f64 slope, offset;
  bool is_upper;

  // The voxels within `reach` to one side of a line.
  __device__ static Limit beside(f64 slope, f64 offset, f64 reach, bool is_upper) {
    return {is_upper ? -slope : slope, (is_upper ? -offset : offset) - reach, is_upper};
  }
  __device__ Span narrow(Span span, f64 place) const {
    int whole = __double2int_ru(fma(slope, place, offset));
    return {is_upper ? span.first : max(span.first, whole),
            is_upper ? -max(-span.last, whole) : span.last};
  }
};

// The voxels whose squares meet a triangle's shadow on a plane. These are the separating-axis
// tests, solved for one axis. An edge along that axis sets no limit.
struct Shadow {
  Limit limits[3];

  // `is_clockwise` is seen with the given axis first. `per_run` is of the edges, along that axis.
  __device__ Shadow(Exact given, Exact per_run, Exact solved, bool is_clockwise) {
#pragma unroll
    for (int k = 0; k < 3; k++) {
      f64 slope = (solved[(k + 1) % 3] - solved[k]) * per_run[k];
      f64 reach = per_run[k] == 0 ? INFINITY : fma(HALF, fabs(slope), HALF);
      limits[k] = Limit::beside(slope, fma(-slope, given[k], solved[k]), reach,
                                (per_run[k] > 0) == is_clockwise);
    }
  }
  __device__ Span narrow(Span span, f64 place) const {
    return limits[2].narrow(limits[1].narrow(limits[0].narrow(span, place), place), place);
  }
};

__device__ f64 inverse_or_zero(f64 value) {
  return (value != 0) * (1 / (value != 0 ? value : 1));
}

__device__ Exact per_run(Exact at) {
  return {inverse_or_zero(at.y - at.x), inverse_or_zero(at.z - at.y), inverse_or_zero(at.x - at.z)};
}

// f(z, span of x) for each row of a strip in which the triangle touches voxels.
template <class F> __device__ void for_each_touched(Frame frame, Corners t, int y, Span zs, F f) {
  Vec<i64> normal = cross((t.b - t.a).as<i64>(), (t.c - t.a).as<i64>());
  Exact a = frame.in_voxels(t.a), b = frame.in_voxels(t.b), c = frame.in_voxels(t.c);
  Exact all_x = {a.x, b.x, c.x}, all_y = {a.y, b.y, c.y}, all_z = {a.z, b.z, c.z};
  Exact per_y = per_run(all_y);
  Span xs = frame.span(t.a.x, t.b.x, t.c.x, frame.size.x);
  xs = Shadow(all_y, per_y, all_x, normal.z > 0).narrow(xs, y);
  zs = Shadow(all_y, per_y, all_z, normal.x < 0).narrow(zs, y);
  Shadow from_above(all_z, per_run(all_z), all_x, normal.y < 0);

  // The triangle's plane. One that runs along x is already tested, by its shadow.
  Exact tilt = normal.as<f64>() * inverse_or_zero(normal.x);
  f64 reach = normal.x ? HALF * (1 + fabs(tilt.y) + fabs(tilt.z)) : INFINITY;
  f64 offset = a.x - tilt.y * (y - a.y) + tilt.z * a.z;
  Limit front = Limit::beside(-tilt.z, offset, reach, false);
  Limit back = Limit::beside(-tilt.z, offset, reach, true);
  for (int z = zs.first; z <= zs.last; z++) {
    Span touched = back.narrow(front.narrow(from_above.narrow(xs, z), z), z);
    if (touched.first <= touched.last)
      f(z, touched);
  }
}

__global__ void __launch_bounds__(THREADS, 4)
    touch(Frame frame, const Fixed *points, const Face *faces, const u64 *starts, u32 *bits) {
  for_each_strip(frame, points, faces, starts, [&](Corners t, int y, Span zs) {
    for_each_touched(frame, t, y, zs, [&](int z, Span xs) {
      i64 start = frame.row(y, z) * frame.size.x + xs.first;
      for_each_word_of_run(start & 31, (start & 31) + xs.count(),
                           [&](int word, u32 ones) { atomicOr(&bits[(start >> 5) + word], ones); });
    });
  });
}

// A plane has fewer than 2^31 voxels.
__device__ int runs_of_plane(Frame frame) {
  return divide_up<u32>(frame.size.x * frame.size.y, RUN);
}

// Each plane's bits begin at a multiple of 16 voxels, so that stores are aligned. An odd number of
// words puts the planes in different banks.
struct Tile {
  static constexpr int WORDS = RUN / 32 + 1;
  int first, length; // of the run, within a plane
  Span zs;
  i64 start, plane; // the first voxel's index, and the step to the next plane

  __device__ Tile(Frame frame, int run, int layer) {
    plane = frame.size.x * frame.size.y;
    first = run * RUN, length = min(i64(RUN), plane - first);
    int z = frame.zs.first + layer * PLANES;
    zs = {z, min(z + PLANES - 1, frame.zs.last)};
    start = layer * PLANES * plane + first;
  }

  // Until they are written, the voxels of the first plane hold the list of the tile's faces.
  __device__ u32 *list(u8 *out) const { return (u32 *)out + divide_up<i64>(start, 4); }
  __device__ int room() const { return (length - 3) / 4; }

  __device__ int lead(int k) const { return (u32(start) + k * u32(plane)) % 16; }

  __device__ void set(u32 *bits, int z, int from, int end) const {
    int k = z - zs.first;
    from = max(from - first, 0), end = min(end - first, length);
    if (from < end)
      for_each_word_of_run(from + lead(k), end + lead(k), [&](int word, u32 ones) {
        set_shared_bits(&bits[k * WORDS + word], ones);
      });
  }

  // A warp takes a plane. Fewer than 16 voxels may be left over at each end. The stores are marked
  // as streaming, so that the mesh and the lists stay in the cache.
  __device__ void write(u8 *out, const u32 *bits) const {
    for (int k = threadIdx.x / WARP; k < zs.count(); k += THREADS / WARP) {
      const u32 *own = bits + k * WORDS;
      u8 *to = out + start + k * plane - lead(k);
      const int end = lead(k) + length, head = min(lead(k) ? 16 : 0, end);
      const int tail = max(end / 16 * 16, head), lane = threadIdx.x % WARP;
#pragma unroll 4
      for (int i = head / 16 + lane; i < end / 16; i += WARP)
        __stcs((uint4 *)to + i, bit_cast<uint4>(voxels_of(own[i >> 1] >> 16 * (i & 1))));
      const int i = lane < 16 ? lead(k) + lane : tail + lane - 16;
      if (i < (lane < 16 ? head : end))
        to[i] = own[i / 32] >> i % 32 & 1;
    }
  }
};

// `counts` has one for each tile, after a first that is set if some face found no room.
__global__ void list_faces(Frame frame, const Fixed *points, const Face *faces, u32 *counts,
                           u8 *out) {
  i64 face = thread_number();
  if (face >= frame.faces)
    return;
  Corners t = corners_of(points, faces[face]);
  Span xs = frame.span(t.a.x, t.b.x, t.c.x, frame.size.x);
  Span ys = frame.along_y(t), zs = frame.along_z(t);
  if (xs.count() == 0 || ys.count() == 0 || zs.count() == 0)
    return;
  const int width = frame.size.x;
  Span runs = {(ys.first * width + xs.first) / RUN, (ys.last * width + xs.last) / RUN};
  Span layers = {(zs.first - frame.zs.first) / PLANES, (zs.last - frame.zs.first) / PLANES};
  bool fits = i64(runs.count()) * layers.count() <= MOST_TILES;
  for (int layer = layers.first; fits && layer <= layers.last; layer++)
    for (int run = runs.first; fits && run <= runs.last; run++) {
      const Tile tile(frame, run, layer);
      int place = atomicAdd(&counts[1 + i64(layer) * runs_of_plane(frame) + run], 1u);
      fits = place < tile.room();
      if (fits)
        tile.list(out)[place] = face;
    }
  if (!fits)
    counts[0] = 1;
}

__global__ void __launch_bounds__(THREADS, RESIDENT)
    draw_tiles(Frame frame, const Fixed *points, const Face *faces, const u32 *counts, u8 *out) {
  __shared__ u32 bits[PLANES * Tile::WORDS];
  __shared__ Corners corners[THREADS];
  __shared__ u32 strips[4 * THREADS]; // a row of the tile, and in the low byte a thread
  if (counts[0])
    return;
  const Tile tile(frame, blockIdx.x % runs_of_plane(frame), blockIdx.x / runs_of_plane(frame));
  const Span rows = {tile.first / frame.size.x, (tile.first + tile.length - 1) / frame.size.x};
  const int count = counts[1 + blockIdx.x];
  block_stride(PLANES * Tile::WORDS, [&](int i) { bits[i] = 0; });
  auto draw_strip = [&](int i) {
    Corners t = corners[strips[i] & 255];
    int y = rows.first + (strips[i] >> 8), row = y * frame.size.x;
    for_each_touched(frame, t, y, frame.along_z(t).within(tile.zs),
                     [&](int z, Span xs) { tile.set(bits, z, row + xs.first, row + xs.last + 1); });
  };
  for (int i = threadIdx.x; i - int(threadIdx.x) < count; i += blockDim.x) {
    Span ys = {0, -1};
    if (i < count) {
      corners[threadIdx.x] = corners_of(points, faces[tile.list(out)[i]]);
      ys = frame.along_y(corners[threadIdx.x]).within(rows);
    }
    block_expand(
        strips, ys.count(), [&] { return (ys.first++ - rows.first) << 8 | threadIdx.x; },
        [&](int listed) { for_each_item(listed, draw_strip); });
    __syncthreads();
  }
  __syncthreads();
  tile.write(out, bits);
}
