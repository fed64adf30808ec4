// Sorts a mesh into its connected parts. A thread takes a face or a vertex.
//
// %block 256
// %precompile
#include "geometry.cuh"
#include "union_find.cuh"

// Each root counts its part's vertices, and then in a second launch its faces.
__global__ void count_vertices(u32 *counts, u32 *parents, i64 count) {
  if (i64 i = thread_number(); i < count)
    atomicAdd(&counts[flatten_to_root(parents, i)], 1u);
}

__global__ void count_faces(u32 *counts, const u32 *roots, const Face *faces, i64 count) {
  if (i64 i = thread_number(); i < count)
    atomicAdd(&counts[roots[faces[i].x]], 1u);
}

// The key of an item is its part's place in the list. `corners` is null for vertices.
__global__ void find_keys(u32 *keys, const u32 *places, const u32 *roots, const Face *corners,
                          i64 count) {
  if (i64 i = thread_number(); i < count)
    keys[i] = places[roots[corners ? corners[i].x : i]];
}

__global__ void set_places(u32 *places, const u32 *listed_roots, i64 count) {
  if (i64 i = thread_number(); i < count)
    places[listed_roots[i]] = i;
}

__global__ void count_up(u32 *numbers, i64 count) {
  if (i64 i = thread_number(); i < count)
    numbers[i] = i;
}

// `order` has the old number of each sorted vertex. The new ones start again in each part.
__global__ void number_anew(u32 *numbers, const u32 *order, const u32 *keys, const u32 *starts,
                            i64 count) {
  if (i64 i = thread_number(); i < count)
    numbers[order[i]] = i - starts[keys[i]];
}

__global__ void renumber(u32 *corners, const u32 *numbers, i64 count) {
  if (i64 i = thread_number(); i < count)
    corners[i] = numbers[corners[i]];
}
