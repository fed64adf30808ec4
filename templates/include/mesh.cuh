// How the triangles of a mesh hang together: the faces around each vertex, and along each edge.
#pragma once

#include "vector.cuh"

using Point = Vec<f32>; // a mesh's `vertices` and `normals`
using Face = Vec<u32>;  // and its `faces`

// A vertex's fan has the far side of each face around it, in no fixed order.
struct Side {
  u32 from, to;
};

// Fans take two launches over the faces. The first has no `sides`, and counts in `ends`, which are
// zeros. After a prefix sum of those, the second writes three sides for each face.
__device__ inline void enter_fans(u32 *ends, Side *sides, Face face) {
  for (int k = 0; k < 3; k++) {
    u32 place = atomicAdd(&ends[face[k]], 1u);
    if (sides)
      sides[place] = {face[(k + 1) % 3], face[(k + 2) % 3]};
  }
}

template <class F>
__device__ void for_each_side(const u32 *ends, const Side *sides, u32 vertex, F f) {
  for (u32 k = vertex ? ends[vertex - 1] : 0; k < ends[vertex]; k++)
    f(sides[k]);
}

__device__ inline u64 mix(u64 bits) {
  bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
  return bits ^ bits >> 32;
}

// Adding zero gives both zeros one hash.
__device__ inline u64 hash_of(Point p) {
  u64 x = bit_cast<u32>(p.x + 0.f), y = bit_cast<u32>(p.y + 0.f), z = bit_cast<u32>(p.z + 0.f);
  return mix(mix(x << 32 | y) + z + 1);
}

// The first slot of a hash table at which found(slot) holds.
template <class Found> __device__ u64 probe(u64 hash, u64 slots, Found found) {
  u64 slot = __umul64hi(hash, slots);
  while (!found(slot))
    slot = slot + 1 < slots ? slot + 1 : 0;
  return slot;
}

// A slot of a hash table that starts as zeros. Four slots for each face are always enough.
struct Edge {
  u64 ends;      // the lower vertex's number above the higher one's
  u32 passes[2]; // faces that run along it upward, and downward
};

// Counts a face that runs between two different vertices, and returns the slot of their edge.
__device__ inline u64 enter_edge(Edge *table, u64 slots, u32 from, u32 to) {
  u64 ends = u64(min(from, to)) << 32 | max(from, to);
  u64 slot = probe(mix(ends), slots, [&](u64 at) {
    u64 held = atomicCAS(&table[at].ends, u64(0), ends);
    return !held || held == ends;
  });
  atomicAdd(&table[slot].passes[from > to], 1u);
  return slot;
}
