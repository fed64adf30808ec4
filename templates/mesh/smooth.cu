// Taubin's smoothing, and a push along the normals that gives each closed part its volume back. A
// thread takes a vertex and gathers from its fan: the far side of each face around it. Vertices at
// one position share the fan of the first. Fans are in no fixed order, so sums are in fixed point.
//
// %block 256
// %precompile
#include "geometry.cuh"
#include "union_find.cuh"

__global__ void list_fans(u32 *ends, Side *sides, const Face *faces, const u32 *firsts, i64 count) {
  if (i64 i = thread_number(); i < count)
    enter_fans(ends, sides, {firsts[faces[i].x], firsts[faces[i].y], firsts[faces[i].z]});
}

// `parents` starts as a copy of `firsts`.
__global__ void join_parts(u32 *parents, const Face *faces, i64 count) {
  i64 i = thread_number();
  for (int k = 1; i < count && k < 3; k++)
    unite(parents, faces[i].x, faces[i][k]);
}

enum Flags : u32 { ON_BOUNDARY = 1, HAS_BOUNDARY = 2 }; // the second is of a part's root

// A fan is whole if each side starts where another ends.
__global__ void find_boundary(u32 *flags, u32 *parents, const u32 *ends, const Side *sides,
                              i64 count) {
  i64 i = thread_number();
  if (i >= count)
    return;
  u32 root = flatten_to_root(parents, i);
  u64 unmatched = 0;
  for_each_side(ends, sides, i,
                [&](Side side) { unmatched += mix(side.from + 1) - mix(side.to + 1); });
  if (unmatched)
    atomicOr(&flags[i], ON_BOUNDARY), atomicOr(&flags[root], HAS_BOUNDARY);
}

// Lengths are taken as shares of the mesh's extent.
constexpr f64 LENGTH_ONE = 0x1p32, AREA_ONE = 0x1p48, VOLUME_ONE = 0x1p58;

// Moves each vertex by `factor` of the way to the mean of its neighbours.
__global__ void relax(Point *out, const Point *in, const u32 *firsts, const u32 *flags,
                      const u32 *ends, const Side *sides, i64 count, f64 extent, f64 factor) {
  i64 i = thread_number();
  if (i >= count)
    return;
  Exact own = in[i].as<f64>();
  Vec<i64> sum = {};
  i64 neighbours = 0;
  f64 scale = LENGTH_ONE / extent;
  if (!(flags[firsts[i]] & ON_BOUNDARY))
    for_each_side(ends, sides, firsts[i], [&](Side side) {
      sum = sum + ((in[side.from].as<f64>() - own) * scale).as<i64>(), neighbours++;
    });
  out[i] = (own + sum.as<f64>() * (neighbours ? factor / scale / neighbours : 0)).as<f32>();
}

struct Part {
  u64 volume, growth; // growth: of the volume, as all vertices move along their normals
};

// Finds the normals, and adds up each part. A thread takes a run of vertices, which mostly belong
// to one part, so that few atomics meet. Volumes are of pyramids from the part's root.
__global__ void measure_parts(Part *parts, Point *normals, const Point *in, const u32 *roots,
                              const u32 *ends, const Side *sides, i64 count, f64 extent, int run) {
  i64 first = thread_number() * run, end = min(first + run, count);
  Part own = {};
  for (i64 i = first; i < end; i++) {
    Exact p = in[i].as<f64>();
    Vec<i64> sum = {};
    f64 scale = AREA_ONE / extent / extent;
    for_each_side(ends, sides, i, [&](Side side) {
      sum = sum + (cross(in[side.from].as<f64>() - p, in[side.to].as<f64>() - p) * scale).as<i64>();
    });
    Exact gradient = sum.as<f64>() * (1 / AREA_ONE / 6);
    normals[i] = normalized(gradient).as<f32>();
    own.volume += i64(dot(gradient, p - in[roots[i]].as<f64>()) * (VOLUME_ONE / 3 / extent));
    own.growth += i64(length(gradient) * AREA_ONE);
    if (i + 1 == end || roots[i + 1] != roots[i]) {
      atomicAdd(&parts[roots[i]].volume, own.volume),
          atomicAdd(&parts[roots[i]].growth, own.growth);
      own = {};
    }
  }
}

// The step is exact for a ball, and tends to Newton's as the volumes come close.
__global__ void restore_volumes(Point *vertices, const Point *normals, const Part *parts,
                                const Part *original, const u32 *firsts, const u32 *roots,
                                const u32 *flags, i64 count, f64 extent) {
  i64 i = thread_number();
  if (i >= count || flags[roots[i]] & HAS_BOUNDARY)
    return;
  Part part = parts[roots[i]];
  f64 volume = i64(part.volume) / VOLUME_ONE, wanted = i64(original[roots[i]].volume) / VOLUME_ONE;
  if (volume * wanted > 0 && part.growth > 0) {
    f64 step = 3 * volume * (cbrt(wanted / volume) - 1) / (part.growth / AREA_ONE) * extent;
    vertices[i] = (vertices[i].as<f64>() + normals[firsts[i]].as<f64>() * step).as<f32>();
  }
}

__global__ void share_normals(Point *normals, const u32 *firsts, i64 count) {
  if (i64 i = thread_number(); i < count && firsts[i] != i)
    normals[i] = normals[firsts[i]];
}
