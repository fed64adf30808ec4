// What a voxel asks of the tree in tree.cuh: its distance, its rays' votes, or its winding number.
// A warp takes a brick of 4 x 4 x 2 voxels, whose lanes mostly want the same branches, and then
// moves on along z. For distances it goes through the tree as one, so that no lane idles and every
// load is shared, and each lane starts from the triangle that was nearest to its last voxel.
//
// %block 128
// %option one_thread sliced
// %precompile
#include "block.cuh"
#include "loops.cuh"
#include "tree.cuh"

__device__ int count_lanes(bool vote) {
#if VK_ONE_THREAD
  return vote;
#else
  return __popc(__ballot_sync(ALL_LANES, vote));
#endif
}

__device__ bool any_lane(bool vote) {
#if VK_ONE_THREAD
  return vote;
#else
  return __any_sync(ALL_LANES, vote);
#endif
}

// A block of 128 threads takes 8 x 8 x 16 voxels.
struct Batch {
  Affine to_tree;
  Size size;
  int root;
  i64 first_block;
  int first_z; // of a slab; to_tree is the whole grid's

  // Stores f(index, position) for each of this thread's voxels. A warp calls f together, so lanes
  // beyond the volume repeat a voxel at its border.
  template <class T, class F> __device__ void fill(T *out, F f) const {
    i64 block = first_block + blockIdx.x, across = divide_up(size.x, 8),
        down = divide_up(size.y, 8);
    int x0 = block % across * 8, y0 = block / across % down * 8, z0 = block / across / down * 16;
    block_stride(128, [&](int i) {
      int x = x0 + i % 4 + i / 32 % 2 * 4, y = y0 + i / 4 % 4 + i / 64 * 4;
      for (int brick = z0; brick < min(z0 + 16, size.z); brick += 2) {
        int z = brick + i / 16 % 2;
        bool exists = size.contains(x, y, z);
        if (!any_lane(exists))
          break;
        Vec<int> at = lower(Vec<int>{x, y, z}, {size.x - 1, size.y - 1, size.z - 1});
        i64 index = size.index(at.x, at.y, at.z);
        Exact p = to_tree((at + Vec<int>{0, 0, first_z}).as<f64>());
        T value = f(index, p.as<f32>());
        if (exists)
          out[index] = value;
      }
    });
  }
};

// The branch that is nearer to most lanes goes first, and the other waits with its bounds.
__device__ f32 search(const Branches *nodes, const Disc *discs, const Triangle *triangles, int root,
                      Point p, int &nearest) {
  struct alignas(8) Waiting {
    int to;
    f32 bound;
  } stack[DEEPEST], *top = stack;
  f32 best = squared_distance(triangles[nearest], p);
  for (Waiting next = {root, 0};;) {
    if (next.to >= 0) {
      Branches branches = nodes[next.to];
      const Disc *pair = discs + 2 * i64(next.to);
      Waiting later = {branches.to[1], squared_distance(pair[1], p)};
      next = {branches.to[0], squared_distance(pair[0], p)};
      if (2 * count_lanes(later.bound < next.bound) > WARP)
        exchange(next, later);
      if (any_lane(later.bound < best))
        *top++ = later;
    } else {
      if (f32 found = squared_distance(triangles[~next.to], p); found < best)
        best = found, nearest = ~next.to;
      next.bound = INFINITY;
    }
    for (; !any_lane(next.bound < best); next = *--top)
      if (top == stack)
        return best;
  }
}

__global__ void distance(Batch batch, const Branches *nodes, const Disc *discs,
                         const Triangle *triangles, f32 *out, const u8 *inside, f64 scale) {
  int nearest = 0;
  batch.fill(out, [&](i64 i, Point p) -> f32 {
    return (inside[i] ? -scale : scale) *
           sqrtf(search(nodes, discs, triangles, batch.root, p, nearest));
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

__device__ bool hits(Triangle t, Point point, Point direction) {
  Point p = t.local(point), d = t.turn(direction);
  f32 far = -p.z / d.z, x = p.x + far * d.x, y = p.y + far * d.y;
  return far > 0 && y >= 0 && y * t.apex_u < x * t.apex_v &&
         y * (t.base - t.apex_u) < (t.base - x) * t.apex_v;
}

// A ray says inside if it crosses the surface an odd number of times. A tie is outside.
__global__ void vote(Batch batch, const Branches *nodes, const Disc *discs,
                     const Triangle *triangles, u8 *out, const Point *directions, int count) {
  batch.fill(out, [&](i64, Point p) {
    int ayes = 0;
    for (int ray = 0; 2 * ayes <= count && 2 * (ayes + count - ray) > count; ray++) {
      Point direction = directions[ray];
      bool is_odd = false;
      walk(
          nodes, batch.root, [&](i64 branch) { return may_hit(discs[branch], p, direction); },
          [&](int triangle) { is_odd ^= hits(triangles[triangle], p, direction); });
      ayes += is_odd;
    }
    return 2 * ayes > count;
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
  batch.fill(out, [&](i64, Point p) {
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
    return fabsf(winding) >= 0.5f;
  });
}
