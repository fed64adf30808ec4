// What a voxel asks of the tree in tree.cuh: its distance, its rays' votes, or its winding number.
// A thread takes a voxel and a warp a brick of 4 x 4 x 2, so its lanes mostly open the same
// branches.
//
// %precompile
#include "loops.cuh"
#include "tree.cuh"

// lua/voxkiln/mesh/tree.lua packs this. A block takes 4 x 4 x 8 voxels.
struct Batch {
  Affine to_tree;
  Size size;
  int root;
  i64 first_block;

  // f(index, position) if this thread has a voxel.
  template <class F> __device__ void with_voxel(F f) const {
    i64 block = first_block + blockIdx.x, across = divide_up(size.x, 4),
        down = divide_up(size.y, 4);
    int x = block % across * 4 + threadIdx.x % 4,
        y = block / across % down * 4 + threadIdx.x / 4 % 4;
    int z = block / across / down * 8 + threadIdx.x / 16;
    if (size.contains(x, y, z))
      f(size.index(x, y, z), to_tree({f64(x), f64(y), f64(z)}).as<f32>());
  }
};

__device__ f32 squared_distance(Disc disc, Point p) {
  Point offset = p - disc.centre;
  f32 up = dot(offset, disc.normal), across = max(fmaf(-up, up, dot(offset, offset)), 1e-30f);
  f32 a = max(fabsf(up) - disc.height, 0.f);
  f32 b = max(fmaf(across, rsqrtf(across), -disc.radius), 0.f);
  return fmaf(a, a, b * b);
}

// The upright through the apex parts the points that are nearer one sloping side from the others,
// so a single side needs testing.
__device__ f32 squared_distance(Triangle t, Point point) {
  Point p = t.local(point);
  bool is_below = p.y < 0, is_right = !is_below && p.x > t.apex_u;
  f32 x = is_right ? t.base - p.x : p.x;
  f32 end_x = is_below ? t.base : is_right ? t.base - t.apex_u : t.apex_u;
  f32 end_y = is_below ? 0 : t.apex_v;
  f32 along = __saturatef(__fdividef(x * end_x + p.y * end_y, end_x * end_x + end_y * end_y));
  f32 dx = fmaf(-along, end_x, x), dy = fmaf(-along, end_y, p.y);
  bool is_over = !is_below && p.y * end_x < x * end_y;
  return fmaf(p.z, p.z, is_over ? 0 : fmaf(dx, dx, dy * dy));
}

// The nearer branch goes first, and the other waits with its bound.
__device__ f32 squared_distance(const Branches *nodes, const Disc *discs, const Triangle *triangles,
                                int root, Point p) {
  struct alignas(8) Waiting {
    int to;
    f32 bound;
  } stack[DEEPEST];
  f32 best = INFINITY;
  int depth = 0;
  for (Waiting near = {root, 0};; near = stack[--depth]) {
    while (near.bound < best && near.to >= 0) {
      Branches branches = nodes[near.to];
      const Disc *pair = discs + 2 * i64(near.to);
      Waiting far = {branches.to[1], squared_distance(pair[1], p)};
      near = {branches.to[0], squared_distance(pair[0], p)};
      if (far.bound < near.bound)
        exchange(near, far);
      if (far.bound < best)
        stack[depth++] = far;
    }
    if (near.bound < best)
      best = min(best, squared_distance(triangles[~near.to], p));
    while (depth > 0 && !(stack[depth - 1].bound < best))
      depth--;
    if (depth == 0)
      return best;
  }
}

__global__ void distance(Batch batch, const Branches *nodes, const Disc *discs,
                         const Triangle *triangles, f32 *out, const u8 *inside, f64 scale) {
  batch.with_voxel([&](i64 i, Point p) {
    f32 size = scale * sqrtf(squared_distance(nodes, discs, triangles, batch.root, p));
    out[i] = inside[i] ? -size : size;
  });
}

// visit(triangle) for each one that is reached through branches for which opens(branch) holds.
template <class Opens, class Visit>
__device__ void walk(const Branches *nodes, int root, Opens opens, Visit visit) {
  int stack[DEEPEST + 1], depth = 0;
  for (stack[depth++] = root; depth > 0;) {
    int node = stack[--depth];
    if (node < 0)
      visit(~node);
    for (int side = 0; node >= 0 && side < 2; side++)
      if (opens(2 * i64(node) + side))
        stack[depth++] = nodes[node].to[side];
  }
}

// The ray's chord of the sphere around the disc must reach between the disc's faces.
__device__ bool may_hit(Disc disc, Point p, Point direction) {
  Point offset = p - disc.centre;
  f32 nearest = -dot(offset, direction);
  Point miss = offset + direction * nearest;
  f32 chord = disc.radius * disc.radius + disc.height * disc.height - dot(miss, miss);
  f32 gap = fabsf(dot(miss, disc.normal)) - disc.height, climb = dot(direction, disc.normal);
  return chord >= 0 && (nearest >= 0 || nearest * nearest <= chord) &&
         (gap <= 0 || gap * gap <= chord * climb * climb);
}

__device__ bool hits(Triangle t, Point point, Point direction) {
  Point p = t.local(point), d = t.turn(direction);
  f32 far = -p.z / d.z, x = p.x + far * d.x, y = p.y + far * d.y;
  return far > 0 && y >= 0 && y * t.apex_u < x * t.apex_v &&
         y * (t.base - t.apex_u) < (t.base - x) * t.apex_v;
}

// A ray says inside if it crosses the surface an odd number of times. A tie is outside.
__global__ void vote(Batch batch, const Branches *nodes, const Disc *discs,
                     const Triangle *triangles, u8 *out, const Point *directions, int count) {
  batch.with_voxel([&](i64 i, Point p) {
    int ayes = 0;
    for (int ray = 0; 2 * ayes <= count && 2 * (ayes + count - ray) > count; ray++) {
      Point direction = directions[ray];
      bool is_odd = false;
      walk(
          nodes, batch.root, [&](i64 branch) { return may_hit(discs[branch], p, direction); },
          [&](int triangle) { is_odd ^= hits(triangles[triangle], p, direction); });
      ayes += is_odd;
    }
    out[i] = 2 * ayes > count;
  });
}

// Its solid angle over 4 pi, by the formula of Van Oosterom and Strackee.
__device__ f32 winding_of(Triangle t, Point point) {
  Point a = t.local(point) * -1.f, b = a + Point{t.base, 0, 0},
        c = a + Point{t.apex_u, t.apex_v, 0};
  f32 la = length(a), lb = length(b), lc = length(c);
  f32 cosine = la * lb * lc + dot(a, b) * lc + dot(b, c) * la + dot(c, a) * lb;
  return copysignf(angle_in_turns(fabsf(a.z) * t.base * t.apex_v, cosine), a.z);
}

// For meshes with too much boundary for crossings.cu. A far branch counts as one dipole, as in
// Barill and others, 2018.
__global__ void wind(Batch batch, const Branches *nodes, const Disc *discs,
                     const Triangle *triangles, u8 *out, const f32 *strengths) {
  constexpr f32 FAR = 3; // radii
  batch.with_voxel([&](i64 i, Point p) {
    f32 winding = 0;
    auto opens = [&](i64 branch) {
      Disc disc = discs[branch];
      Point offset = disc.centre - p;
      f32 squared = dot(offset, offset);
      if (squared <= FAR * FAR * (disc.radius * disc.radius + disc.height * disc.height))
        return true;
      winding +=
          strengths[branch] * dot(offset, disc.normal) / (f32(4 * M_PI) * squared * sqrtf(squared));
      return false;
    };
    walk(nodes, batch.root, opens, [&](int k) { winding += winding_of(triangles[k], p); });
    out[i] = fabsf(winding) >= 0.5f;
  });
}
