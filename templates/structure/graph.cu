// The branches and junctions of a skeleton (see graph.cuh). Union-find groups the voxels, and each
// voxel then adds its share to its group's row. No thread walks a whole branch, so one long branch
// is as quick as many short ones. All sums are integers, and so the same in any order.
//
// %block 256
// %option one_thread
// %precompile
#include "graph.cuh"
#include "union_find.cuh"

// Finding the groups ------------------------------------------------------------------------------

// The voxels in the words before each, which give a voxel's place in the list.
struct Ranks {
  const void *mask;
  const u32 *before;
  int3 size;

  __device__ u32 of(Vec<int> at) const {
    const i64 index = Words(size).size.index(at.x / 32, at.y, at.z);
    return before[index] + __popc(((const u32 *)mask)[index] & ((1u << at.x % 32) - 1));
  }
};

__global__ void count_voxels(u32 *counts, const void *mask, int3 size) {
  Words(size).for_each([&](i64 index) { counts[index] = __popc(((const u32 *)mask)[index]); });
}

__global__ void list_voxels(Voxel *voxels, u32 *parents, Ranks ranks) {
  const Words words(ranks.size);
  words.for_each([&](i64 index) {
    const u32 word = ((const u32 *)ranks.mask)[index];
    if (!word)
      return;
    const int3 at = words.place(index);
    u32 i = ranks.before[index];
    for_each_bit(word, [&](int bit) {
      const Vec<int> voxel = {32 * at.x + bit, at.y, at.z};
      voxels[i] = {voxel, neighbours_of(ranks.mask, words.size, voxel), {NONE, NONE}};
      parents[i] = i, i++;
    });
  });
}

__global__ void join(Voxel *voxels, u32 *parents, i64 count, Ranks ranks) {
  for_each_item(count, [&](u32 i) {
    const Voxel own = voxels[i];
    int links = 0;
    for_each_bit(own.around, [&](int k) {
      const u32 other = ranks.of(neighbour(own.at, k));
      if (!own.is_junction())
        voxels[i].links[links++] = other;
      if (k < CENTRE && voxels[other].is_junction() == own.is_junction())
        unite(parents, i, other);
    });
  });
}

// Branches count in the low half, and junctions in the high, so one prefix sum numbers both.
__global__ void mark_roots(u64 *roots, u32 *parents, const Voxel *voxels, i64 count) {
  for_each_item(count, [&](u32 i) {
    roots[i] = u64(flatten_to_root(parents, i) == i) << 32 * voxels[i].is_junction();
  });
}

// The rows come in as the voxels' roots.
__global__ void number(Graph graph, const u64 *roots) {
  for_each_item(graph.count, [&](u32 i) {
    const Voxel own = graph.voxels[i];
    const u32 root = graph.rows[i], row = graph.rows[i] = roots[root] >> 32 * own.is_junction();
    if (!own.is_junction()) {
      if (root == i)
        graph.branches[row].any_voxel = i;
      return;
    }
    atomicAdd(&graph.junctions[row].voxels, 1u);
    for (int axis = 0; axis < 3; axis++)
      atomicAdd(&graph.junctions[row].sums[axis], u64(own.at[axis]));
  });
}

// Lengths -----------------------------------------------------------------------------------------

// A voxel's edges in the world, in units of the longest.
struct Ruler {
  float3 edges[3];

  __device__ float3 operator()(Vec<float> v) const {
    return edges[0] * v.x + edges[1] * v.y + edges[2] * v.z;
  }
};

// From a voxel to the one at a place in the list, or to where the branches meet there.
__device__ float3 offset(const Graph &graph, Ruler ruler, Vec<int> from, u32 to) {
  const Voxel &other = graph.voxels[to];
  return ruler(other.is_junction() ? (graph.meeting(to) - from.as<f64>()).as<float>()
                                   : (other.at - from).as<float>());
}

// A voxel's share of the step to a neighbour, which on a branch has the other half.
__device__ u64 share(const Graph &graph, u32 other, float3 step) {
  return u64(length(step) * (graph.voxels[other].is_junction() ? FIXED : FIXED / 2) + 0.5);
}

__global__ void find_ends(Graph graph, Ruler ruler) {
  for_each_item(graph.count, [&](u32 i) {
    const Voxel own = graph.voxels[i];
    if (own.is_junction())
      return;
    Branch &branch = graph.branches[graph.rows[i]];
    u64 steps = 0;
    for (int side = 0; side < 2; side++) {
      const u32 other = own.links[side], end = 1 + 2 * i + side;
      if (other != NONE)
        steps += share(graph, other, offset(graph, ruler, own.at, other));
      if (other != NONE && !graph.voxels[other].is_junction())
        continue;
      atomicMax(&branch.inverted_first, ~end), atomicMax(&branch.last, end);
      if (other != NONE)
        atomicAdd(&graph.junctions[graph.rows[other]].branches, 1u);
    }
    atomicAdd(&branch.voxels, 1u), atomicAdd(&branch.steps, steps);
  });
}

// f(offset, arc, step) for the points that follow voxel i on one side, until the arc is at least
// `reach`. Returns how far it came, up to that.
template <class F>
__device__ float walk(const Graph &graph, Ruler ruler, u32 i, int side, float reach, F f) {
  const Vec<int> start = graph.voxels[i].at;
  float3 before = {0, 0, 0};
  float arc = 0;
  for (u32 from = i, to = graph.voxels[i].links[side]; to != NONE && arc < reach;) {
    const float3 point = offset(graph, ruler, start, to);
    const float step = length(point - before);
    arc += step, before = point;
    f(point, arc, step);
    const Voxel &reached = graph.voxels[to]; // a junction has no links
    const u32 next = reached.links[reached.links[0] == from];
    from = to, to = next;
  }
  return min(arc, reach);
}

// A loop is smoothed over at most this part of it, or a small one would shrink to nothing.
constexpr float LOOP_PART = 1.f / 12;

__device__ bool is_loop(const Graph &graph, const Branch &branch) {
  const u32 a = graph.beyond(~branch.inverted_first), b = graph.beyond(branch.last);
  return !branch.last || (a != NONE && b != NONE && graph.rows[a] == graph.rows[b]);
}

// How far each voxel moves to the mean of its branch around it, under a tent of half-width `reach`.
// The tent narrows toward the ends, which stay where they are.
__global__ void smooth(float3 *shifts, Graph graph, Ruler ruler, float reach) {
  for_each_item(graph.count, [&](u32 i) {
    shifts[i] = {0, 0, 0};
    if (graph.voxels[i].is_junction())
      return;
    const Branch &branch = graph.branches[graph.rows[i]];
    float width =
        is_loop(graph, branch) ? min(reach, float(branch.steps / FIXED) * LOOP_PART) : reach;
    for (int side = 0; side < 2; side++)
      width = walk(graph, ruler, i, side, width, [](float3, float, float) {});
    float3 sum = {0, 0, 0};
    float total = 0;
    for (int side = 0; side < 2; side++) {
      float3 near = {0, 0, 0};
      walk(graph, ruler, i, side, width, [&](float3 far, float arc, float step) {
        // The part of this segment that is under the tent, at its middle.
        const float start = arc - step, part = min(step, width - start);
        const float weight = part * (width - start - part / 2);
        if (part > 0)
          sum = sum + (near + (far - near) * (part / step / 2)) * weight, total += weight;
        near = far;
      });
    }
    if (total > 0)
      shifts[i] = sum * (1 / total);
  });
}

__global__ void sum_lengths(Graph graph, Ruler ruler, const float3 *shifts) {
  for_each_item(graph.count, [&](u32 i) {
    const Voxel own = graph.voxels[i];
    u64 sum = 0;
    for (u32 other : own.links)
      if (other != NONE)
        sum += share(graph, other, offset(graph, ruler, own.at, other) + shifts[other] - shifts[i]);
    if (sum)
      atomicAdd(&graph.branches[graph.rows[i]].length, sum);
  });
}

// Pruning -----------------------------------------------------------------------------------------

// The spurs at a junction that are too short, and the keys of the longest two.
struct Spurs {
  u64 longest[2], count;
};

// f(spurs, junction, key) if a branch has one free end and is shorter than `least`.
template <class F>
__device__ void if_short_spur(const Graph &graph, u32 row, Spurs *spurs, f64 least, F f) {
  const Branch &branch = graph.branches[row];
  const u32 a = graph.beyond(~branch.inverted_first), b = graph.beyond(branch.last);
  if ((a == NONE) != (b == NONE) && branch.length / FIXED < least) {
    const u32 junction = graph.rows[min(a, b)];
    f(spurs[junction], graph.junctions[junction],
      u64(__float_as_uint(float(branch.length))) << 32 | (row + 1));
  }
}

// Launch it for the place 0, and then for 1.
__global__ void rank_spurs(Spurs *spurs, Graph graph, i64 branches, f64 least, int place) {
  for_each_item(branches, [&](u32 row) {
    if_short_spur(graph, row, spurs, least, [&](Spurs &own, const Junction &, u64 key) {
      if (place == 0)
        atomicAdd(&own.count, u64(1));
      if (place == 0 || key != own.longest[0])
        atomicMax(&own.longest[place], key);
    });
  });
}

// A fork keeps two branches, which become one, so that a curve with a forked tip is not shortened.
__global__ void cut_spurs(void *mask, int3 size, Spurs *spurs, Graph graph, f64 least, u32 *any) {
  for_each_item(graph.count, [&](u32 i) {
    const Voxel voxel = graph.voxels[i];
    if (voxel.is_junction())
      return;
    if_short_spur(graph, graph.rows[i], spurs, least, [&](Spurs &own, const Junction &at, u64 key) {
      const u32 longer = at.branches - own.count + (key < own.longest[0]) + (key < own.longest[1]);
      if (longer < 2 && at.branches > 2)
        return;
      const i64 word = Words(size).size.index(voxel.at.x / 32, voxel.at.y, voxel.at.z);
      atomicAnd((u32 *)mask + word, ~(1u << voxel.at.x % 32));
      *any = 1;
    });
  });
}

// The tables --------------------------------------------------------------------------------------

// f(its row's thickness, twice the distance) for each voxel. Anything but a positive one is 0.
template <class F>
__device__ void for_each_thickness(const Graph &graph, const float *distance, int3 size, F f) {
  for_each_item(graph.count, [&](u32 i) {
    const Voxel own = graph.voxels[i];
    const float found = distance[Size{size.x, size.y, size.z}.index(own.at.x, own.at.y, own.at.z)];
    const u32 row = graph.rows[i];
    f(own.is_junction() ? graph.junctions[row].thickness : graph.branches[row].thickness,
      found > 0 ? 2 * found : 0.f);
  });
}

__global__ void bound_thickness(Graph graph, const float *distance, int3 size, u32 *outside) {
  for_each_thickness(graph, distance, size, [&](Thickness &row, float found) {
    atomicMax(&row.inverted_least, ~__float_as_uint(found));
    atomicMax(&row.most, __float_as_uint(found));
    if (found == 0)
      atomicAdd(outside, 1u);
  });
}

__global__ void sum_thickness(Graph graph, const float *distance, int3 size) {
  for_each_thickness(graph, distance, size, [&](Thickness &row, float found) {
    const float most = __uint_as_float(row.most);
    atomicAdd(&row.sum, u64(found < most ? f64(found) / most * 0x1p32 + 0.5 : 0x1p32));
  });
}

// Writes a row of a table whose columns follow each other, as lib/branch_tables.lua lists them.
struct Cells {
  f64 *next;
  i64 rows;

  __device__ void put(f64 value) { *next = value, next += rows; }
  __device__ void put(Vec<f64> point) { put(point.x), put(point.y), put(point.z); }
  __device__ void put(Thickness of, u32 voxels) {
    put(of.sum * 0x1p-32 / voxels * __uint_as_float(of.most));
    put(__uint_as_float(~of.inverted_least)), put(__uint_as_float(of.most));
  }
};

struct World {
  Vec<f64> origin, edges[3];

  __device__ Vec<f64> operator()(Vec<f64> v) const {
    return origin + edges[0] * v.x + edges[1] * v.y + edges[2] * v.z;
  }
};

struct End {
  u32 junction; // from 1, or 0
  Vec<f64> at;
};

__device__ End end_of(const Graph &graph, const Branch &branch, u32 end) {
  if (const u32 voxel = graph.beyond(end); voxel != NONE)
    return {graph.rows[voxel] + 1, graph.meeting(voxel)};
  return {0, graph.voxels[branch.last ? (end - 1) / 2 : branch.any_voxel].at.as<f64>()};
}

__global__ void describe_branches(f64 *columns, i64 count, Graph graph, World world, f64 unit,
                                  bool has_thickness) {
  for_each_item(count, [&](u32 row) {
    const Branch &branch = graph.branches[row];
    const End a = end_of(graph, branch, ~branch.inverted_first);
    const End b = end_of(graph, branch, branch.last);
    const bool is_turned = b.junction && (!a.junction || b.junction < a.junction);
    const End from = is_turned ? b : a, to = is_turned ? a : b;
    const Vec<f64> chord = world(to.at) - world(from.at);
    Cells cells = {columns + row, count};
    cells.put(is_loop(graph, branch) ? 3 : (from.junction > 0) + (to.junction > 0));
    cells.put(from.junction), cells.put(to.junction), cells.put(branch.voxels);
    // Rounding must not make a straight branch shorter than its chord.
    const f64 straight = sqrt(dot(chord, chord));
    cells.put(max(branch.length / FIXED * unit, straight)), cells.put(straight);
    cells.put(world(from.at)), cells.put(world(to.at));
    if (has_thickness)
      cells.put(branch.thickness, branch.voxels);
  });
}

__global__ void describe_junctions(f64 *columns, i64 count, Graph graph, World world, u32 *largest,
                                   bool has_thickness) {
  for_each_item(count, [&](u32 row) {
    const Junction &junction = graph.junctions[row];
    Cells cells = {columns + row, count};
    cells.put(junction.branches), cells.put(junction.voxels), cells.put(world(junction.centre()));
    if (has_thickness)
      cells.put(junction.thickness, junction.voxels);
    if (junction.voxels > *largest)
      atomicMax(largest, junction.voxels);
  });
}

// `labels` is zero.
__global__ void paint_branches(u32 *labels, int3 size, Graph graph) {
  for_each_item(graph.count, [&](u32 i) {
    if (const Voxel own = graph.voxels[i]; !own.is_junction())
      labels[Size{size.x, size.y, size.z}.index(own.at.x, own.at.y, own.at.z)] = graph.rows[i] + 1;
  });
}
