// Builds the tree of tree.cuh. Triangles are sorted along a Morton curve. A thread for each then
// climbs, joining ranges where their keys differ least; of the two threads that reach a node the
// first stops, so none waits (Apetrei 2014). Sums meet in pairs, so the tree is always the same.
//
// %block 256
// %precompile
#include "tree.cuh"

// A key is 30 bits of position, above the face's number.
__global__ void make_keys(u64 *keys, const Point *vertices, const Face *faces, i64 count,
                          Affine to_tree) {
  i64 i = thread_number();
  if (i >= count)
    return;
  Corners t = corners_of(vertices, faces[i], to_tree);
  Exact middle = (t.a + t.b + t.c) * (1. / 3);
  u64 code = 0;
  for (int axis = 0; axis < 3; axis++) {
    u32 cell = clamp(1024 * (middle[axis] + 0.5), 0., 1023.);
    for (int bit = 0; bit < 10; bit++)
      code |= (cell >> bit & 1) << (3 * bit + axis);
  }
  keys[i] = code << 32 | i;
}

// Of a branch's triangles, by area.
struct Sums {
  Point position, normal;
  f32 weight;
};

// Another thread wrote these during this launch.
__device__ Sums read_fresh(const Sums *sums) {
  const volatile f32 *f = &sums->position.x;
  return {{f[0], f[1], f[2]}, {f[3], f[4], f[5]}, f[6]};
}

// `reached` starts as zeros. The branch after the last node's leads to the root. `strengths` gets
// the length of each branch's area vector.
__global__ void link(int *branches, Disc *discs, f32 *strengths, Triangle *triangles, Sums *sums,
                     u32 *reached, const u64 *keys, const Point *vertices, const Face *faces,
                     i64 count, Affine to_tree) {
  i64 first = thread_number(), last = first;
  if (first >= count)
    return;
  Corners t = corners_of(vertices, faces[u32(keys[first])], to_tree);
  triangles[first] = frame_of(t);
  Exact area = cross(t.b - t.a, t.c - t.a) * 0.5;
  f64 weight = length(area) + 1e-20;
  Sums own = {((t.a + t.b + t.c) * (weight / 3)).as<f32>(), area.as<f32>(), f32(weight)};
  for (int below = ~first;;) {
    bool is_left = first == 0 || (last < count - 1 &&
                                  (keys[last] ^ keys[last + 1]) < (keys[first - 1] ^ keys[first]));
    i64 node = is_left ? last : first - 1, branch = 2 * node + !is_left;
    Exact normal = normalized(own.normal.as<f64>());
    branches[branch] = below, sums[branch] = own, strengths[branch] = length(own.normal.as<f64>());
    discs[branch] = {own.position * (1 / own.weight), 0,
                     normal == Exact{} ? Point{1, 0, 0} : normal.as<f32>(), 0};
    __threadfence();
    i64 other = atomicExch(&reached[node], u32(1 + (is_left ? first : last)));
    if (!other)
      return;
    __threadfence();
    Sums more = read_fresh(&sums[branch ^ 1]);
    own = {own.position + more.position, own.normal + more.normal, own.weight + more.weight};
    (is_left ? last : first) = other - 1;
    below = node;
  }
}

// Floats that are not negative are in the order of their bits. Looking first spares most atomics.
__device__ void widen(f32 *limit, f64 value) {
  constexpr f64 ROUNDING = 0x1p-22;
  if (f32(value + ROUNDING) > *(volatile f32 *)limit)
    atomicMax((u32 *)limit, bit_cast<u32>(f32(value + ROUNDING)));
}

// Each triangle goes down from the root, and makes every disc on its way hold it.
__global__ void fit_discs(Disc *discs, const int *branches, const u64 *keys, const Point *vertices,
                          const Face *faces, i64 count, Affine to_tree) {
  i64 i = thread_number();
  if (i >= count)
    return;
  Corners t = corners_of(vertices, faces[u32(keys[i])], to_tree);
  for (int node = branches[2 * (count - 1)]; node >= 0;) {
    i64 branch = 2 * i64(node) + (i > node);
    Disc &disc = discs[branch];
    Exact centre = disc.centre.as<f64>(), normal = disc.normal.as<f64>();
    f64 squared = 0, height = 0;
    for (int k = 0; k < 3; k++) {
      Exact offset = (k == 0 ? t.a : k == 1 ? t.b : t.c) - centre, across = cross(offset, normal);
      squared = max(squared, dot(across, across)), height = max(height, fabs(dot(offset, normal)));
    }
    widen(&disc.radius, sqrt(squared)), widen(&disc.height, height);
    node = branches[branch];
  }
}
