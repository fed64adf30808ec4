// Marching cubes for many labels at once. `list_cells` makes an entry for each cell and each label
// that has some of its corners but not all. Sorted by label, a label's entries are in the order of
// its mesh, and each holds the vertices on the three edges from its first corner. A thread then
// takes an entry, and finds its faces' other vertices by searching for the neighbouring cells. So
// the work goes with the surfaces' area, however the labels lie.
//
// Each mesh is, bit for bit, the closed isosurface of the label's mask cut to its box.
//
// %block 256
// %precompile
#include "loops.cuh"
#include "marching.cuh"

// lib/all_labels.lua has these numbers too.
constexpr int RUN = 16;        // cells along x, for a thread
constexpr int ALIGNMENT = 256; // of each part of a mesh

// From its low bits up, an entry has the corners that are inside, the cell, and the label. Cell p
// lies between the voxels p - 1 and p.
struct Entries {
  u32 lowest, highest; // the labels that are listed
  int y_shift, z_shift, label_shift;

  __device__ u64 step(int x, int y, int z) const {
    return u64(x) << 8 | u64(y) << y_shift | u64(z) << z_shift;
  }
  __device__ u64 make(u32 label, int x, int y, int z) const {
    return u64(label - lowest) << label_shift | step(x, y, z);
  }
  __device__ Vec<int> cell(u64 entry) const {
    auto field = [=](int from, int end) { return int((entry & (u64(1) << end) - 1) >> from); };
    return {field(8, y_shift), field(y_shift, z_shift), field(z_shift, label_shift)};
  }
  __device__ u32 label(u64 entry) const { return lowest + u32(entry >> label_shift); }
};

// f(label, its corners) for each label of a cell.
template <class F> __device__ void for_each_label(const u32 (&corners)[8], F f) {
  for (u32 left = 255; left;) {
    u32 label = 0, own = 0;
#pragma unroll
    for (int k = 0; k < 8; k++)
      label = left >> k & 1 ? corners[k] : label;
#pragma unroll
    for (int k = 0; k < 8; k++)
      own |= u32(corners[k] == label) << k;
    left &= ~own;
    f(label, own);
  }
}

// The four rows of voxels around a row of cells. Those outside the volume are null.
struct Rows {
  const u32 *rows[4];
  int length;

  __device__ Rows(const u32 *labels, Size size, int y, int z) : length(size.x) {
#pragma unroll
    for (int k = 0; k < 4; k++) {
      int j = y - 1 + k % 2, l = z - 1 + k / 2;
      rows[k] = size.contains(0, j, l) ? labels + size.index(0, j, l) : nullptr;
    }
  }
  __device__ u32 at(int k, int x) const {
    return rows[k] && u32(x) < u32(length) ? rows[k][x] : 0;
  }

  // A bit for each cell of the run from `first` on whose corners differ.
  __device__ u32 mixed_cells(int first) const {
    u32 mixed = 0, before = 0;
    auto add = [&](int i, u32 a, u32 b, u32 c, u32 d) {
      u32 across = ((a ^ b) | (a ^ c) | (a ^ d)) != 0;
      mixed |= (3 * across | (a != before)) << i;
      before = a;
    };
    if (rows[0] && rows[3] && first > 0 && first + RUN <= length)
#pragma unroll
      for (int i = 0; i <= RUN; i++) {
        int x = first - 1 + i;
        add(i, rows[0][x], rows[1][x], rows[2][x], rows[3][x]);
      }
    else
      for (int i = 0, x = first - 1; i <= RUN; i++, x++)
        add(i, at(0, x), at(1, x), at(2, x), at(3, x));
    return mixed >> 1 & (1 << RUN) - 1;
  }
};

// It runs twice: without `list` it counts each run's entries, and after a scan it writes them.
__global__ void list_cells(u64 *list, u64 *starts, i64 runs, const u32 *labels, Size size,
                           Entries entries) {
  const i64 run = thread_number();
  if (run >= runs || (list && starts[run] == starts[run + 1]))
    return;
  const i64 row = run / (size.x / RUN + 1);
  const int first = (run - row * (size.x / RUN + 1)) * RUN;
  const int y = row % (size.y + 1), z = row / (size.y + 1);
  const Rows rows(labels, size, y, z);
  u64 at = list ? starts[run] : 0;
  for (u32 mixed = rows.mixed_cells(first); mixed;) {
    const int x = first + take_lowest_bit(mixed);
    u32 corners[8];
#pragma unroll
    for (int k = 0; k < 8; k++)
      corners[k] = rows.at(k / 2, x - 1 + k % 2);
    for_each_label(corners, [&](u32 label, u32 inside) {
      if (label < entries.lowest || label > entries.highest)
        return;
      if (list)
        list[at] = entries.make(label, x, y, z) | inside;
      at++;
    });
  }
  if (!list)
    starts[run] = at;
}

// A bit for each axis along which the edge from the first corner is crossed.
__device__ u32 crossed_edges(u64 entry) {
  u32 differing = entry & 1 ? ~u32(entry) : u32(entry);
  return (differing >> 1 & 3) | (differing >> 2 & 4);
}

// `counts` gets vertices in its low half and faces in its high one, and a spare 0 at the end.
__global__ void tally(u64 *counts, u32 *is_first, const u64 *list, i64 count, Entries entries,
                      const Case *cases) {
  i64 i = thread_number();
  if (i == count)
    counts[i] = 0;
  if (i >= count)
    return;
  counts[i] = u64(cases[list[i] & 255].count) << 32 | __popc(crossed_edges(list[i]));
  is_first[i] = i == 0 || entries.label(list[i]) != entries.label(list[i - 1]);
}

// How many of `count` sorted values are below `value`.
__device__ int count_below(const u64 *values, int count, u64 value) {
  int low = 0;
  for (; count > 1; count -= count / 2)
    low += values[low + count / 2] < value ? count / 2 : 0;
  return low + (count > 0 && values[low] < value);
}

// The same, and quicker, where they are likely to be few.
__device__ int count_few_below(const u64 *values, int count, u64 value) {
  int most = 8;
  while (most < count && values[most] < value)
    most *= 2;
  return count_below(values, min(most, count), value);
}

// A label's entries.
struct Region {
  u32 first, end;
  Vec<int> low, high; // its box of voxels
};

struct Extent {
  u32 label, vertices, faces;
};

__global__ void describe(Region *regions, Extent *extents, const u64 *firsts, int labels,
                         const u64 *offsets, const u64 *list, u32 count, Entries entries) {
  i64 i = thread_number();
  if (i >= labels)
    return;
  u32 first = firsts[i], end = i + 1 < labels ? firsts[i + 1] : count;
  u64 both = offsets[end] - offsets[first];
  regions[i] = {first, end, {INT_MAX, INT_MAX, INT_MAX}, {0, 0, 0}};
  extents[i] = {entries.label(list[first]), u32(both), u32(both >> 32)};
}

// On each side of the box is a voxel that is alone in a cell, as its last corner or as its first.
__global__ void find_boxes(Region *regions, const u64 *firsts, int labels, const u64 *list,
                           i64 count, Entries entries) {
  i64 i = thread_number();
  u32 inside = i < count ? list[i] & 255 : 0;
  if (inside != 1 && inside != 128)
    return;
  Region &own = regions[count_below(firsts, labels, i + 1) - 1];
  Vec<int> p = entries.cell(list[i]);
  if (inside == 128)
    atomicMin(&own.low.x, p.x), atomicMin(&own.low.y, p.y), atomicMin(&own.low.z, p.z);
  else
    atomicMax(&own.high.x, p.x - 1), atomicMax(&own.high.y, p.y - 1),
        atomicMax(&own.high.z, p.z - 1);
}

// Where a mesh is: its vertices, its faces, and then perhaps its normals.
struct Home {
  u32 block, offset;
};

struct Block {
  u8 *bytes;
};

__device__ i64 padded(u32 count) {
  return divide_up(i64(sizeof(Point)) * count, i64(ALIGNMENT)) * ALIGNMENT;
}

// All that the kernels above have found.
struct Found {
  const u64 *firsts;
  int labels;
  const Region *regions;
  const u64 *offsets, *list;
  i64 count;
  Entries entries;
};

// Where an entry's results go.
struct Parts {
  Region region;
  u32 base; // the vertices before its mesh
  Point *vertices, *normals;
  Face *faces;

  __device__ Parts(const Found &found, const Block *blocks, const Home *homes, i64 i) {
    const int own = count_below(found.firsts, found.labels, i + 1) - 1;
    region = found.regions[own];
    const u64 first = found.offsets[region.first];
    const u64 before = found.offsets[i] - first, all = found.offsets[region.end] - first;
    u8 *home = blocks[homes[own].block].bytes + homes[own].offset, *rest = home + padded(all);
    base = first;
    vertices = (Point *)home + u32(before);
    faces = (Face *)rest + (before >> 32);
    normals = (Point *)(rest + padded(all >> 32)) + u32(before);
  }
};

struct Placing {
  Affine to_world, of_normals;
  f64 spacing[3];
  Exact direction[3];

  // The map of a box's own grid, rounded as kit.grid.box rounds it.
  __device__ Affine from(Vec<int> first) const {
    Affine map = to_world;
#pragma unroll
    for (int axis = 0; axis < 3; axis++)
      map.shift = map.shift + direction[axis] * (first[axis] * spacing[axis]);
    return map;
  }
};

template <bool WithNormals>
__device__ void emit(const Found &found, const Block *blocks, const Home *homes, const u32 *labels,
                     Size size, const Placing &placing) {
  const i64 i = thread_number();
  const u64 entry = i < found.count ? found.list[i] : 0;
  if (!crossed_edges(entry))
    return;
  Parts parts(found, blocks, homes, i);
  const Vec<int> p = found.entries.cell(entry) - Vec<int>{1, 1, 1}, low = parts.region.low;
  const Affine to_world = placing.from(low);
  auto mask = [&](Vec<int> q) {
    bool is_in_box = lower(upper(q, low), parts.region.high) == q;
    return is_in_box ? f32(labels[size.index(q.x, q.y, q.z)] == found.entries.label(entry)) : NAN;
  };
  for (u32 left = crossed_edges(entry); left;) {
    int axis = take_lowest_bit(left);
    Vec<int> step = {axis == 0, axis == 1, axis == 2};
    Exact world = to_world((p - low).as<f64>() + step.as<f64>() * 0.5);
    *parts.vertices++ = world.as<f32>();
    if constexpr (WithNormals)
      *parts.normals++ = normal_at(mask, p, step, 0.5, entry & 1, placing.of_normals, -1);
  }
}

__global__ void emit_vertices(Found found, const Block *blocks, const Home *homes,
                              const u32 *labels, Size size, Placing placing) {
  emit<false>(found, blocks, homes, labels, size, placing);
}

__global__ void emit_with_normals(Found found, const Block *blocks, const Home *homes,
                                  const u32 *labels, Size size, Placing placing) {
  emit<true>(found, blocks, homes, labels, size, placing);
}

__global__ void emit_faces(Found found, const Block *blocks, const Home *homes, const Case *cases) {
  const i64 i = thread_number();
  if (i >= found.count)
    return;
  Parts parts(found, blocks, homes, i);
  const u64 *list = found.list + i, *offsets = found.offsets + i, cell = list[0] & ~u64(255);
  auto moved = [&](int x, int y, int z) { return cell + found.entries.step(x, y, z); };

  // Where the other three rows of the cell's corners begin. Any row may lack its first cell.
  const int count = parts.region.end - i;
  const int above = count_few_below(list, count, moved(0, 1, 0));
  const int behind = count_below(list, count, moved(0, 0, 1));
  const int both = behind + count_few_below(list + behind, count - behind, moved(0, 1, 1));
  auto vertex_of = [&](u32 edge) {
    int at = edge & 4 ? (edge & 2 ? both : behind) : edge & 2 ? above : 0;
    at += list[at] < moved(edge & 1, edge >> 1 & 1, edge >> 2 & 1);
    u32 earlier_axes = (1 << (edge >> 3 & 3)) - 1;
    return u32(offsets[at]) - parts.base + __popc(crossed_edges(list[at]) & earlier_axes);
  };
  const Case &own = cases[list[0] & 255];
  for (int k = 0, triangles = own.count; k < triangles; k++) {
    u32 edges = own.triangles[k];
    parts.faces[k] = {vertex_of(edges), vertex_of(edges >> 5), vertex_of(edges >> 10)};
  }
}
