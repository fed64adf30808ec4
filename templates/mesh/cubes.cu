// The faces of marching cubes, from the inside bits alone. `count` finds how many vertices and
// faces each tile has. After a scan every tile knows where to write, so the order is fixed and
// nothing is atomic. `emit_faces` goes from a thread for each word to one for each mixed cell to
// one for each corner, so that threads stay busy and their stores are neighbours however the
// surface lies.
//
// %block 256
// %option one_thread
// %precompile
#include "lattice.cuh"
#include "marching.cuh"

constexpr int MOST_TRIANGLES = 5; // in a cell

// The counts of vertices come first, and then those of faces.
__global__ void count(u64 *counts, u32 *active, const u32 *bits, Lattice lattice,
                      const Case *cases) {
  __shared__ u32 is_active[TILE / 32];
  block_stride(TILE / 32, [&](int i) { is_active[i] = 0; });
  __syncthreads();
  u32 vertices = 0, faces = 0, first = blockIdx.x * TILE;
  block_stride(min(u32(TILE), lattice.words - first), [&](int i) {
    Word word = lattice.word(bits, first + i);
    if (!(word.edges.x | word.edges.y | word.edges.z | word.cells))
      return;
    shared_add(&is_active[i / 32], 1u << i % 32);
    vertices += word.edges.count();
    while (word.cells)
      faces += cases[case_of(word.rows, take_lowest_bit(word.cells))].count;
  });
  u64 both = block_reduce(u64(faces) << 32 | vertices, [](u64 a, u64 b) { return a + b; });
  if (threadIdx.x == 0)
    counts[blockIdx.x] = u32(both), counts[gridDim.x + blockIdx.x] = both >> 32;
  block_stride(TILE / 32, [&](int i) { active[first / 32 + i] = is_active[i]; });
}

// A cell is 32 times its word's place in the tile, plus its bit.
__device__ u32 vertex_of(const Edges *tile, Lattice lattice, int cell, u32 edge) {
  cell += edge & 1;
  u32 word = (cell >> 5) +
             ((edge >> 1 & 1) + (edge >> 2 & 1) * lattice.rows.value) * lattice.row_words.value;
  Edges edges = tile[word];
  return edges.number(cell & 31, edge >> 3 & 3);
}

__global__ void __launch_bounds__(THREADS, RESIDENT)
    emit_faces(u32 *corners, const u64 *offsets, const u32 *active, const u32 *bits,
               const Edges *edges, Lattice lattice, const Case *cases) {
  __shared__ u64 rows[4][THREADS];
  __shared__ u16 places[THREADS], cells[WINDOW]; // here a cell is 32 times a thread, plus a bit
  __shared__ u32 triangles[MOST_TRIANGLES * THREADS];
  const u64 *own = offsets + gridDim.x + blockIdx.x;
  if (own[0] == own[1])
    return;
  corners += 3 * (own[0] - offsets[gridDim.x]);
  edges += i64(blockIdx.x) * TILE;

  auto write_triangles = [&](int count) {
    for_each_item(3 * count, [&](int i) {
      u32 triangle = triangles[u32(i) / 3];
      corners[i] = vertex_of(edges, lattice, triangle >> 16, triangle >> 5 * (u32(i) % 3));
    });
    corners += 3 * count;
  };
  auto triangulate_cells = [&](int count) {
    for (int i = threadIdx.x; i - int(threadIdx.x) < count; i += blockDim.x) {
      u32 cell = i < count ? cells[i] : 0, w = cell >> 5;
      int number =
          i < count ? case_of({rows[0][w], rows[1][w], rows[2][w], rows[3][w]}, cell & 31) : 0;
      cell = 32 * places[w] + (cell & 31);
      const u16 *next = cases[number].triangles;
      block_expand(
          triangles, cases[number].count, [&] { return cell << 16 | *next++; }, write_triangles);
    }
  };
  lattice.for_each_active(bits, active, [&](int place, Word word) {
    places[threadIdx.x] = place;
#pragma unroll
    for (int k = 0; k < 4; k++)
      rows[k][threadIdx.x] = word.rows[k];
    block_expand(
        cells, __popc(word.cells), [&] { return 32 * threadIdx.x + take_lowest_bit(word.cells); },
        triangulate_cells);
  });
}
