// A binary tree over a mesh's triangles, in coordinates that put the mesh within a unit cube about
// the origin. Each branch is bounded by a disc with some thickness. That hugs a patch of surface
// whatever its direction, so a search from afar opens few branches, where boxes would open
// hundreds.
#pragma once

#include "triangle.cuh"

constexpr int DEEPEST = 64; // the bits of a key

struct alignas(16) Disc {
  Point centre;
  f32 radius;
  Point normal;
  f32 height; // to either side
};

// Node i has the branches 2 i and 2 i + 1. A branch leads to a node, or to the triangle ~i.
struct alignas(8) Branches {
  int to[2];
};

// One instruction. NaN, from a negative that is only rounding, then loses to the 0 in max.
__device__ inline f32 rough_root(f32 square) {
#ifdef __CUDACC_RTC__
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(square));
  return square;
#else
  return sqrtf(max(square, 0.f));
#endif
}

__device__ inline f32 squared_distance(Disc disc, Point p) {
  Point offset = p - disc.centre;
  f32 up = dot(offset, disc.normal), across = fmaf(-up, up, dot(offset, offset));
  f32 a = max(fabsf(up) - disc.height, 0.f);
  f32 b = max(rough_root(across) - disc.radius, 0.f);
  return fmaf(a, a, b * b);
}

// The ray's chord of the sphere around the disc must reach between the disc's faces.
__device__ inline bool may_hit(Disc disc, Point p, Point direction) {
  Point offset = p - disc.centre;
  f32 nearest = -dot(offset, direction);
  Point miss = offset + direction * nearest;
  f32 chord = disc.radius * disc.radius + disc.height * disc.height - dot(miss, miss);
  f32 gap = fabsf(dot(miss, disc.normal)) - disc.height, climb = dot(direction, disc.normal);
  return chord >= 0 && (nearest >= 0 || nearest * nearest <= chord) &&
         (gap <= 0 || gap * gap <= chord * climb * climb);
}

// As lib/tree.lua passes it to a kernel whose threads each search by themselves.
struct Tree {
  const int *branches;
  const Disc *discs;
  const Triangle *triangles;
  int root;

  // Calls visit(triangle) until it returns false. Of two branches, that with the lower rank(disc)
  // goes first, and one whose rank is infinite when its turn comes is passed over.
  template <class Rank, class Visit> __device__ void search(Rank rank, Visit visit) const {
    u32 waiting[DEEPEST];
    int count = 0;
    for (int node = root;;) {
      if (node >= 0) {
        const f32 left = rank(discs[2u * node]), right = rank(discs[2u * node + 1]);
        const u32 first = 2u * node + (right < left);
        if (max(left, right) < INFINITY)
          waiting[count++] = first ^ 1;
        if (min(left, right) < INFINITY) {
          node = branches[first];
          continue;
        }
      } else if (!visit(triangles[~node])) {
        return;
      }
      do {
        if (count == 0)
          return;
      } while (rank(discs[waiting[--count]]) == INFINITY);
      node = branches[waiting[count]];
    }
  }

  struct Nearest {
    Point offset, normal; // from the surface to the point; of the triangle there
    f32 distance;         // NaN if none is within reach
    bool is_over_face;    // and not nearest to an edge or a corner
  };

  __device__ Nearest nearest(Point p, f32 reach = INFINITY) const {
    Nearest found = {{}, {}, NAN};
    f32 best = reach * reach;
    search(
        [&](const Disc &disc) {
          const f32 squared = squared_distance(disc, p);
          return squared < best ? squared : INFINITY;
        },
        [&](const Triangle &t) {
          const Point d = t.offset_to(p);
          if (dot(d, d) < best && t.has_normal())
            best = dot(d, d), found = {t.unturn(d), t.normal, sqrtf(best), d.x == 0 && d.y == 0};
          return true;
        });
    return found;
  }

  // Calls visit(triangle) for those within reach, until it returns false.
  template <class Visit> __device__ void within(Point p, f32 reach, Visit visit) const {
    search(
        [&](const Disc &disc) {
          const f32 squared = squared_distance(disc, p);
          return squared <= reach * reach ? squared : INFINITY;
        },
        [&](const Triangle &t) { return !(squared_distance(t, p) <= reach * reach) || visit(t); });
  }

  __device__ bool is_within(Point p, f32 reach) const {
    bool is_found = false;
    within(p, reach, [&](const Triangle &) { return !(is_found = true); });
    return is_found;
  }
};
