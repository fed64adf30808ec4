// A binary tree over a mesh's triangles, in coordinates that put the mesh within a unit cube about
// the origin. Each branch is bounded by a disc with some thickness. That hugs a patch of surface
// whatever its direction, so a search from afar opens few branches, where boxes would open
// hundreds.
#pragma once

#include "geometry.cuh"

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

// In a frame of its own, where the corners are (0, 0), (base, 0) and the apex. The base is the
// longest side, so the apex lies above it.
struct alignas(16) Triangle {
  Point origin;
  f32 base;
  Point u;
  f32 apex_u;
  Point v;
  f32 apex_v;
  Point normal;

  __device__ Point turn(Point d) const { return {dot(d, u), dot(d, v), dot(d, normal)}; }
  __device__ Point local(Point p) const { return turn(p - origin); }
};
