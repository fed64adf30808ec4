// The faces between voxels of different labels, summed for each pair of labels.
//
// A thread looks at the three faces after each of its voxels. The first pass lists the pairs, but
// only at the few faces that do not go on from an earlier one, so there is little to sort. The
// second finds each face's row among the sorted pairs. A thread keeps its sums while the pair stays
// the same. They are integers, which makes them independent of the order and of the slabs.
//
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"
#include "vector.cuh"

// The faces across one axis. A rising one has the lower label before it.
struct Faces {
  u64 rising, falling;
  u64 sums[3]; // of the voxels before them
};

struct Contact {
  Faces across[3];
  u64 saddle; // a key of f32, and 0 for none
};

// The lower label above the higher one, so pairs sort by both. 0 stands for no contact.
__device__ u64 pair_of(u32 a, u32 b, bool with_background) {
  return a != b && (with_background || (a && b)) ? u64(min(a, b)) << 32 | max(a, b) : 0;
}

// `extent` may have one plane more than the `depth` that counts.
struct Labels {
  const u32 *voxels;
  int3 extent;
  int depth;
  bool with_background;

  __device__ i64 step(int axis) const {
    return axis == 0 ? 1 : axis == 1 ? extent.x : i64(extent.x) * extent.y;
  }

  // f(axis, pair, the voxel before the face, its index, whether the face is a rising one)
  template <class F> __device__ void for_each_face(F f) const {
    for_each_voxel({extent.x, extent.y, depth}, [&](int x, int y, int z, i64 i) {
      const u32 own = __ldg(&voxels[i]);
      if (!own && !with_background)
        return;
      const u32 after[3] = {x + 1 < extent.x ? __ldg(&voxels[i + step(0)]) : own,
                            y + 1 < extent.y ? __ldg(&voxels[i + step(1)]) : own,
                            z + 1 < extent.z ? __ldg(&voxels[i + step(2)]) : own};
#pragma unroll
      for (int axis = 0; axis < 3; axis++)
        if (u64 pair = pair_of(own, after[axis], with_background))
          f(axis, pair, Vec<int>{x, y, z}, i, own < after[axis]);
    });
  }
};

// Lists each pair at least once. `count` goes on counting when there is no more room.
__global__ void list_pairs(u64 *pairs, u64 room, u64 *count, Labels labels) {
  labels.for_each_face([&](int axis, u64 pair, Vec<int> at, i64 i, bool) {
#pragma unroll
    for (int along = 0; along < 3; along++) {
      const u32 *earlier = &labels.voxels[i - (at[along] > 0 ? labels.step(along) : 0)];
      if (at[along] > 0 && pair_of(earlier[0], earlier[labels.step(axis)], true) == pair)
        return;
    }
    if (u64 place = atomicAdd(count, u64(1)); place < room)
      pairs[place] = pair;
  });
}

__global__ void mark_distinct(u8 *is_first, const u64 *sorted, i64 count) {
  for_each_index(count, [&](i64 i) { is_first[i] = i == 0 || sorted[i] != sorted[i - 1]; });
}

struct Table {
  Contact *rows;
  const u64 *pairs;
  i64 count;

  __device__ Contact &row_of(u64 pair) const {
    i64 low = 0;
    for (i64 left = count; left > 1; left -= left / 2)
      low += __ldg(&pairs[low + left / 2]) <= pair ? left / 2 : 0;
    return rows[low];
  }
};

__device__ void add_faces(Faces &total, const Faces &more) {
  if (more.rising)
    atomicAdd(&total.rising, more.rising);
  if (more.falling)
    atomicAdd(&total.falling, more.falling);
#pragma unroll
  for (int k = 0; k < 3; k++)
    atomicAdd(&total.sums[k], more.sums[k]);
}

// What a thread has found across one axis, and not yet added to the table.
struct Held {
  u64 pair;
  Faces faces;
  u32 saddle;

  __device__ void change_to(u64 next, const Table &table, int axis) {
    if (pair) {
      Contact &row = table.row_of(pair);
      add_faces(row.across[axis], faces);
      if (saddle)
        atomicMax(&row.saddle, u64(saddle));
    }
    *this = {next};
  }
};

// The slab begins at `first_plane` of its volume. Launch kit.launch.reduction, whose threads take
// many voxels each.
__global__ void sum_faces(Table table, Labels labels, int first_plane, const f32 *intensity) {
  Held held[3] = {};
  labels.for_each_face([&](int axis, u64 pair, Vec<int> at, i64 i, bool is_rising) {
    Held &own = held[axis];
    if (own.pair != pair)
      own.change_to(pair, table, axis);
    own.faces.rising += is_rising, own.faces.falling += !is_rising;
    own.faces.sums[0] += at.x, own.faces.sums[1] += at.y, own.faces.sums[2] += at.z + first_plane;
    if (!intensity)
      return;
    const f32 before = intensity[i], after = intensity[i + labels.step(axis)];
    if (!is_nan(before) && !is_nan(after))
      own.saddle = max(own.saddle, min(to_key(before), to_key(after)));
  });
#pragma unroll
  for (int axis = 0; axis < 3; axis++)
    held[axis].change_to(0, table, axis);
}

// Adds a slab's table to that of its volume.
__global__ void merge(Table whole, Table part) {
  for_each_index(part.count, [&](i64 i) {
    Contact &row = whole.row_of(part.pairs[i]);
    for (int axis = 0; axis < 3; axis++)
      add_faces(row.across[axis], part.rows[i].across[axis]);
    atomicMax(&row.saddle, part.rows[i].saddle);
  });
}

// A voxel in the world. A face's vector is as long as its area, and points along its axis.
struct Placement {
  double3 origin, edges[3], faces[3];
};

// The columns, one after another, in the order of lib/contacts.lua.
__global__ void describe(f64 *cells, Table table, Placement placement) {
  for_each_index(table.count, [&](i64 i) {
    const Contact &row = table.rows[i];
    f64 faces = 0, area = 0;
    double3 through = {}, moment = {};
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
      const Faces &own = row.across[axis];
      const f64 count = own.rising + own.falling, each = length(placement.faces[axis]);
      faces += count, area += count * each;
      through = through + placement.faces[axis] * f64(i64(own.rising - own.falling));
#pragma unroll
      for (int k = 0; k < 3; k++)
        moment = moment + placement.edges[k] * (each * (own.sums[k] + (k == axis) * count / 2));
    }
    const double3 centroid =
        placement.origin + make_double3(moment.x / area, moment.y / area, moment.z / area);
    const double3 normal = normalized(through);
    const f64 columns[] = {f64(table.pairs[i] >> 32),
                           f64(u32(table.pairs[i])),
                           faces,
                           area,
                           length(through),
                           centroid.x,
                           centroid.y,
                           centroid.z,
                           normal.x,
                           normal.y,
                           normal.z,
                           from_key<f32>(u32(row.saddle))};
#pragma unroll
    for (int k = 0; k < sizeof columns / sizeof(f64); k++)
      cells[k * table.count + i] = columns[k];
  });
}
