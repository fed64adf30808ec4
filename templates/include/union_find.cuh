// Disjoint sets that many threads unite at once. A set's root is its lowest member, and at first
// each member is its own parent.
#pragma once

#include "types.cuh"

// Halves the path on the way. Only roots are ever hooked, so this cannot undo a union.
__device__ inline u32 find_root(u32 *parents, u32 member) {
  u32 parent = __ldcg(&parents[member]);
  while (parent != member) {
    u32 grandparent = __ldcg(&parents[parent]);
    if (grandparent != parent)
      parents[member] = grandparent;
    member = parent, parent = grandparent;
  }
  return member;
}

// Makes the root a member's parent, in a launch that unites nothing and calls no find_root: that
// could put a nearer ancestor back.
__device__ inline u32 flatten_to_root(u32 *parents, u32 member) {
  u32 root = member;
  for (u32 parent; (parent = __ldcg(&parents[root])) != root;) {
    u32 grandparent = __ldcg(&parents[parent]);
    if (grandparent != parent)
      atomicMin(&parents[root], grandparent);
    root = parent;
  }
  atomicMin(&parents[member], root);
  return root;
}

__device__ inline void unite(u32 *parents, u32 a, u32 b) {
  while (true) {
    a = find_root(parents, a), b = find_root(parents, b);
    u32 high = max(a, b), low = min(a, b);
    if (a == b || atomicCAS(&parents[high], high, low) == high)
      return;
  }
}
