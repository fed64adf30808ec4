// Which vertices coincide and how faces meet, by two hash tables with linear probing: one of
// positions and one of edges. A thread takes a vertex or a face. Where an entry lands depends on
// timing, but no result does. Both tables start as zeros and are at most three quarters full.
//
// %block 256
// %precompile
#include "geometry.cuh"

// A slot ends up with one more than the lowest number of the vertices at its position.
__global__ void enter_positions(u32 *table, u32 *slot_of, u64 slots, const Point *vertices,
                                i64 count) {
  i64 i = thread_number();
  if (i >= count)
    return;
  Point own = vertices[i];
  slot_of[i] = probe(hash_of(own), slots, [&](u64 slot) {
    u32 held = *(volatile u32 *)&table[slot];
    held = held ? held : atomicCAS(&table[slot], 0u, u32(i + 1));
    bool matches = held && vertices[held - 1] == own;
    if (matches && held > i + 1)
      atomicMin(&table[slot], u32(i + 1));
    return matches || !held;
  });
}

// Turns each vertex's slot into the first vertex at its position.
__global__ void find_firsts(u32 *firsts, const u32 *table, i64 count) {
  if (i64 i = thread_number(); i < count)
    firsts[i] = table[firsts[i]] - 1;
}

__global__ void mark_firsts(u32 *marks, const u32 *firsts, i64 count) {
  if (i64 i = thread_number(); i < count)
    marks[i] = firsts[i] == i;
}

__global__ void renumber(u32 *out, const u32 *corners, const u32 *firsts, const u32 *numbers,
                         i64 count) {
  if (i64 i = thread_number(); i < count)
    out[i] = numbers[firsts[corners[i]]];
}

struct Tally {
  u64 vertices, edges, faces, boundary, flipped, nonmanifold, unmatched;
};

// A face with two corners in one place has no part in the surface.
__global__ void enter_edges(Edge *table, u64 slots, u8 *is_used, const Face *faces,
                            const u32 *firsts, i64 count) {
  i64 i = thread_number();
  if (i >= count)
    return;
  Face face = {firsts[faces[i].x], firsts[faces[i].y], firsts[faces[i].z]};
  if (face.x == face.y || face.y == face.z || face.z == face.x)
    return;
  for (int k = 0; k < 3; k++) {
    enter_edge(table, slots, face[k], face[(k + 1) % 3]);
    is_used[face[k]] = 1;
  }
}

// Each thread goes over many slots, so that few atomics meet. `faces` gets three for each face.
__global__ void tally(Tally *total, const Edge *table, i64 slots, const u8 *is_used, i64 vertices) {
  Tally own = {};
  i64 threads = i64(gridDim.x) * blockDim.x;
  for (i64 i = thread_number(); i < vertices; i += threads)
    own.vertices += is_used[i];
  for (i64 i = thread_number(); i < slots; i += threads) {
    u64 up = table[i].passes[0], down = table[i].passes[1];
    own.edges += up + down > 0, own.faces += up + down, own.boundary += up + down == 1;
    own.flipped += up + down == 2 && up != down, own.nonmanifold += up + down > 2;
    own.unmatched += up != down;
  }
  for (int k = 0; k < sizeof own / sizeof(u64); k++)
    if (u64 count = ((u64 *)&own)[k])
      atomicAdd((u64 *)total + k, count);
}

__global__ void list_boundary(BoundaryEdge *list, u32 *length, const Edge *table, i64 slots) {
  if (i64 i = thread_number(); i < slots && table[i].passes[0] != table[i].passes[1])
    list[atomicAdd(length, 1u)] = {u32(table[i].ends >> 32), u32(table[i].ends),
                                   i32(table[i].passes[0] - table[i].passes[1])};
}
