// Makes the next coarser level of the multigrid solver. Nodes merge if they share a cell of a
// coarser grid and a strong link, so two pores with a wall between them stay apart on every level,
// as do phases of very different conductivity. A group's links and leak are its members' sums.
//
// %block 256
// %option one_thread
// %precompile
#include "graph.cuh"
#include "union_find.cuh"

constexpr float STRONG = 0.1f; // of the strongest link at either end
constexpr float GROUNDED = 2;  // a leak so many times the links leaves nothing for a coarser level
constexpr float DAMPING = 0.9f;

// `steps` are those of Jacobi's smoother. `strongest` is 0 for a node that no group takes.
__global__ void survey(float *steps, float *strongest, u32 *parents, Graph g) {
  for_each_item(g.nodes.count, [&](u32 i) {
    float sum = 0, most = 0;
    g.for_each_real_link(i, [&](Link link) { sum += link.weight, most = max(most, link.weight); });
    const float diagonal = g.leaks[i] + sum / DAMPING;
    steps[i] = diagonal > 0 ? 1 / diagonal : 0;
    strongest[i] = g.leaks[i] >= GROUNDED * sum ? 0 : most;
    parents[i] = i;
  });
}

__device__ bool share_cell(Place a, Place b, int3 shift) {
  return !((a.at[0] ^ b.at[0]) >> shift.x | (a.at[1] ^ b.at[1]) >> shift.y |
           (a.at[2] ^ b.at[2]) >> shift.z);
}

// A node with no partner follows its strongest link, wherever that leads, so every level halves.
__global__ void join(u32 *parents, Graph g, const float *strongest, int3 shift) {
  for_each_item(g.nodes.count, [&](u32 i) {
    const float own = strongest[i];
    if (own == 0)
      return;
    const Place place = g.nodes.place(i);
    u32 best = i;
    bool has_partner = false;
    g.for_each_real_link(i, [&](Link link) {
      const float other = strongest[link.to];
      if (other > 0 && link.weight == own)
        best = link.to;
      if (other > 0 && link.weight >= STRONG * max(own, other) &&
          share_cell(place, g.nodes.place(link.to), shift)) {
        unite(parents, i, link.to);
        has_partner = true;
      }
    });
    if (!has_partner)
      unite(parents, i, best);
  });
}

__global__ void mark_roots(u32 *is_root, u32 *parents, const float *strongest, u32 count) {
  for_each_item(count,
                [&](u32 i) { is_root[i] = flatten_to_root(parents, i) == i && strongest[i] > 0; });
}

// Each root becomes its group's number, and `groups` for a node without one.
__global__ void number(u32 *group_of, u32 *members, const u32 *numbers, const float *strongest,
                       u32 count, u32 groups) {
  for_each_item(count, [&](u32 i) {
    group_of[i] = strongest[i] > 0 ? numbers[group_of[i]] : groups;
    members[i] = i;
  });
}

// `firsts` has one more than there are groups.
__global__ void find_firsts(u32 *firsts, const u32 *sorted, u32 count, u32 groups) {
  for_each_item(count, [&](u32 k) {
    if (k == 0 || sorted[k] != sorted[k - 1])
      firsts[sorted[k]] = k;
    if (k == count - 1 && sorted[k] < groups)
      firsts[groups] = count;
  });
}

struct Groups {
  const u32 *group_of, *members, *firsts;
  u32 count;
};

// f(link) for each link that leaves a group, leading to the other group.
template <class F>
__device__ void for_each_outer_link(const Graph &g, const Groups &groups, u32 group, F f) {
  for (u32 k = groups.firsts[group]; k < groups.firsts[group + 1]; k++)
    g.for_each_real_link(groups.members[k], [&](Link link) {
      if (groups.group_of[link.to] != group)
        f(Link{groups.group_of[link.to], link.weight});
    });
}

__global__ void add_up(float *leaks, u32 *indices, u64 *room, Graph g, Groups groups) {
  for_each_item(groups.count, [&](u32 group) {
    float leak = 0;
    u32 links = 0;
    for (u32 k = groups.firsts[group]; k < groups.firsts[group + 1]; k++)
      leak += g.leaks[groups.members[k]];
    for_each_outer_link(g, groups, group, [&](Link link) {
      if (link.to == groups.count)
        leak += link.weight;
      else
        links++;
    });
    leaks[group] = leak, room[group] = links;
    indices[group] = g.nodes.indices[groups.members[groups.firsts[group]]];
  });
}

// Each group merges its links in a hash table of its own, which is zero at first.
__global__ void merge(uint2 *tables, u32 *degrees, const u64 *room, Graph g, Groups groups) {
  for_each_item(groups.count, [&](u32 group) {
    Link *table = (Link *)tables + room[group];
    const u32 slots = room[group + 1] - room[group];
    u32 degree = 0;
    for_each_outer_link(g, groups, group, [&](Link link) {
      if (link.to == groups.count)
        return;
      u32 slot = __umulhi(link.to * 0x9e3779b1u, slots);
      while (table[slot].weight > 0 && table[slot].to != link.to)
        slot = slot + 1 < slots ? slot + 1 : 0;
      degree += table[slot].weight == 0;
      table[slot] = {link.to, table[slot].weight + link.weight};
    });
    degrees[group] = degree;
  });
}

__global__ void collect(uint2 *links, const u32 *starts, const uint2 *tables, const u64 *room,
                        u32 groups) {
  for_each_item(groups, [&](u32 group) {
    u32 next = starts[group];
    for (u64 slot = room[group]; slot < room[group + 1]; slot++)
      if (bit_cast<Link>(tables[slot]).weight > 0)
        links[next++] = tables[slot];
  });
}
