// One level of the multigrid solver: nodes joined by conductances, each with a leak to zero. The
// finest level finds its links in the voxel grid, and the others list theirs.
#pragma once

#include "nodes.cuh"

struct Link {
  u32 to;
  float weight;
};

struct Graph {
  Nodes nodes;
  const float *leaks;

  float3 by_axis;       // the finest level's weights,
  const float *factors; // times these, if there are any: three for each node, towards +x, +y and +z

  const u32 *starts; // of each node's links, on a coarser level
  const uint2 *links;

  // f(link) for each. Where a voxel lacks a neighbour the link leads to itself, and so carries
  // nothing: without a branch, all six loads are in flight at once.
  template <class F> __device__ void for_each_link(u32 i, F f) const {
    if (starts) {
      for (u32 k = starts[i], end = starts[i + 1]; k < end; k++)
        f(bit_cast<Link>(links[k]));
      return;
    }
    const Place place = nodes.place(i);
    for_each_face([&](int axis, int side) {
      const u32 found = nodes.node_at(nodes.beside(place, axis, side));
      const u32 j = found == NO_NODE ? i : found;
      const float weight = axis == 0 ? by_axis.x : axis == 1 ? by_axis.y : by_axis.z;
      f(Link{j, factors ? weight * factors[3 * i64(side > 0 ? i : j) + axis] : weight});
    });
  }

  template <class F> __device__ void for_each_real_link(u32 i, F f) const {
    for_each_link(i, [&](Link link) {
      if (link.to != i && link.weight > 0)
        f(link);
    });
  }

  // What flows out of a node. Differences come first, or rounding would swamp the weak links.
  template <class T> __device__ T outflow(u32 i, const T *x) const {
    const T own = x[i];
    T sum = leaks[i] * own;
    for_each_link(i, [&](Link link) { sum += link.weight * (own - x[link.to]); });
    return sum;
  }
};
