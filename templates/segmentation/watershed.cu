// The stages of the watershed that look at each voxel's neighbours once. The flood levels come from
// reconstruction, and inherit.cu passes steps and labels along the links that are made here.
//
// A voxel's place in the flood is its level, and then its steps across the plateau of that level. A
// marker has 1 step, a voxel beside a lower level has 2, and 0 stands for none yet. Links have a
// bit for each neighbour, by its number.
//
// %param LEVEL dtype u32,u64
// %param CONN  integer 1..3 = 1
// %block 256
// %option one_thread
// %precompile LEVEL=u32,u64 CONN=1,2,3
#include "neighbours.cuh"

using Level = %(LEVEL)s;
constexpr int CONN = %(CONN)s;
constexpr Level DRY = highest<Level>();

struct Place {
  Level level;
  u32 steps;

  __device__ bool operator<(Place other) const {
    return (level < other.level) | ((level == other.level) & (steps < other.steps));
  }
};

// Collects the neighbours whose place is the earliest.
struct Earliest {
  Place place = {DRY, 0};
  u32 links = 0;

  __device__ void offer(Place other, u32 link) {
    links = other < place ? link : place < other ? links : links | link;
    place = other < place ? other : place;
  }
};

// Links each voxel inside a plateau to its neighbours there.
__global__ void link_plateaus(u32 *__restrict__ links, u32 *__restrict__ steps,
                              const Level *__restrict__ levels, const u32 *__restrict__ markers,
                              int3 extent) {
  const Size size = {extent.x, extent.y, extent.z};
  for_each_voxel(size, [&](int x, int y, int z, i64 i) {
    Level own = levels[i];
    u32 level_with = 0, own_steps = 0;
    if (own != DRY) {
      bool has_lower = false;
      for_each_neighbour<CONN>(size, x, y, z, i, [&](int n, i64 j) {
        has_lower |= levels[j] < own;
        level_with |= levels[j] == own ? 1u << n : 0;
      });
      own_steps = markers[i] ? 1 : has_lower ? 2 : 0;
    }
    steps[i] = own_steps, links[i] = own_steps ? 0 : level_with;
  });
}

// Links each voxel to its earliest neighbours, and gives the markers their labels.
__global__ void link_parents(u32 *__restrict__ links, u32 *__restrict__ labels,
                             const Level *__restrict__ levels, const u32 *__restrict__ steps,
                             const u32 *__restrict__ markers, int3 extent) {
  const Size size = {extent.x, extent.y, extent.z};
  for_each_voxel(size, [&](int x, int y, int z, i64 i) {
    Earliest parents;
    if (steps[i] > 1)
      for_each_neighbour<CONN>(size, x, y, z, i, [&](int n, i64 j) {
        parents.offer({levels[j], steps[j]}, 1u << n);
      });
    links[i] = parents.links, labels[i] = steps[i] == 1 ? markers[i] : 0;
  });
}

// Of tied parents, keeps those whose ancestors, `generations` further up, are the earliest. Ties up
// to there are settled, so any link leads to the same places, even while another thread narrows it.
__global__ void break_ties(u32 *links, const Level *__restrict__ levels,
                           const u32 *__restrict__ steps, int3 extent, int generations) {
  const Size size = {extent.x, extent.y, extent.z};
  for_each_index(size.count(), [&](i64 i) {
    const u32 tied = links[i];
    if (!(tied & (tied - 1)))
      return;
    Earliest parents;
    for (u32 left = tied; left; left &= left - 1) {
      i64 ancestor = i + neighbour_offset(size, __ffs(left) - 1);
      for (int k = 0; k < generations; k++) {
        u32 onward = links[ancestor];
        if (!onward) // a marker, and then so are the other parents' ancestors
          return;
        ancestor += neighbour_offset(size, __ffs(onward) - 1);
      }
      parents.offer({levels[ancestor], steps[ancestor]}, left & -left);
    }
    if (parents.links != tied)
      links[i] = parents.links;
  });
}

// Of two neighbours with different labels, the later one becomes 0, unless it is a marker.
__global__ void draw_lines(u32 *__restrict__ out, const u32 *__restrict__ labels,
                           const Level *__restrict__ levels, const u32 *__restrict__ steps,
                           int3 extent) {
  const Size size = {extent.x, extent.y, extent.z};
  for_each_voxel(size, [&](int x, int y, int z, i64 i) {
    bool is_line = false;
    if (steps[i] > 1)
      for_each_neighbour<CONN>(size, x, y, z, i, [&](int, i64 j) {
        if (labels[j] && labels[j] != labels[i]) {
          Place own = {levels[i], steps[i]}, other = {levels[j], steps[j]};
          is_line |= steps[j] == 1 || other < own || (!(own < other) && labels[j] < labels[i]);
        }
      });
    out[i] = is_line ? 0 : labels[i];
  });
}
