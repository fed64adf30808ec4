// Bounds, area, volume and closedness in one pass over the faces. Each block leaves one Measures,
// and a single block merges those, in a fixed order.
//
// Closedness needs no table of edges. Each edge adds a hash of its ends' positions that changes
// sign with its direction, so the sum is zero when every edge is matched by one that runs back.
//
// %block 256
// %option one_thread
// %precompile
#include "block.cuh"
#include "geometry.cuh"
#include "loops.cuh"

// lib/measure.lua unpacks this.
struct Measures {
  Point low, high;
  f64 area, volume;
  u64 unmatched;
};

__device__ Measures nothing() {
  return {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, 0, 0, 0};
}

__device__ Measures merge(Measures a, Measures b) {
  return {lower(a.low, b.low), upper(a.high, b.high), a.area + b.area, a.volume + b.volume,
          a.unmatched + b.unmatched};
}

__device__ u64 edge_hash(u64 from, u64 to) {
  return mix(from + 2 * to) - mix(to + 2 * from);
}

// Its volume is that of the prism between it and the plane x = 0.
__device__ Measures of_triangle(Point a, Point b, Point c) {
  Exact corner = a.as<f64>(), normal = cross(b.as<f64>() - corner, c.as<f64>() - corner);
  u64 i = hash_of(a), j = hash_of(b), k = hash_of(c);
  return {lower(a, lower(b, c)), upper(a, upper(b, c)), length(normal) / 2,
          (corner.x + b.x + c.x) * normal.x * (1. / 6),
          edge_hash(i, j) + edge_hash(j, k) + edge_hash(k, i)};
}

__device__ void publish(Measures own, Measures *out) {
  own = block_reduce(own, [](Measures a, Measures b) { return merge(a, b); });
  if (threadIdx.x == 0)
    *out = own;
}

__global__ void measure(Measures *partial, const Point *vertices, const Face *faces, i64 count,
                        int stretch) {
  Measures own = nothing();
  i64 first = i64(blockIdx.x) * stretch;
  block_stride(min(i64(stretch), count - first), [&](int i) {
    Face face = faces[first + i];
    own = merge(own, of_triangle(vertices[face.x], vertices[face.y], vertices[face.z]));
  });
  publish(own, &partial[blockIdx.x]);
}

// The result replaces the first partial one.
__global__ void merge_measures(Measures *partial, int count) {
  Measures own = nothing();
  block_stride(count, [&](int i) { own = merge(own, partial[i]); });
  publish(own, partial);
}
