// What each vertex of a mesh measures on a tree of triangles: its distance from another mesh, or
// the wall behind it in its own. A thread takes a vertex, and searches the tree by itself.
//
// %block 128
// %option sliced
// %precompile
#include "tree.cuh"

constexpr f32 ROUNDING = 2e-6f; // of a place in the tree

// The normals of the triangles at a point of the surface, each by the angle that it fills there.
// That tells inside from outside at any edge or corner (Baerentzen and Aanaes 2005).
__device__ Point pseudonormal(const Tree &tree, Point at, f32 reach) {
  Point sum = {};
  tree.within(at, reach, [&](const Triangle &t) {
    const Point p = t.local(at), base = {t.base, 0, 0}, apex = {t.apex_u, t.apex_v, 0};
    const f32 first = angle_in_turns(t.apex_v, t.apex_u);
    const f32 second = angle_in_turns(t.apex_v, t.base - t.apex_u);
    const f32 angle = length(p) <= reach          ? first
                      : length(p - base) <= reach ? second
                      : length(p - apex) <= reach ? 0.5f - first - second
                                                  : 0.5f;
    sum = along(sum, t.normal, t.has_normal() ? angle : 0);
    return true;
  });
  return sum;
}

__global__ void deviate(f32 *out, const Point *vertices, i64 count, Affine to_tree, Tree tree,
                        f64 scale, bool is_signed) {
  const i64 i = thread_number();
  if (i >= count)
    return;
  const Point p = to_tree(vertices[i].as<f64>()).as<f32>();
  const Tree::Nearest found = tree.nearest(p);
  const Point outward = found.is_over_face || !is_signed
                            ? found.normal
                            : pseudonormal(tree, p - found.offset, ROUNDING * (1 + found.distance));
  const f64 distance = scale * copysignf(found.distance, dot(found.offset, outward));
  out[i] = is_signed ? distance : fabs(distance);
}

// By the angle of each face, which unlike its area does not depend on how a surface is divided.
__global__ void find_normals(Point *normals, const Point *vertices, const u32 *firsts,
                             const u32 *ends, const Side *sides, i64 count) {
  const i64 i = thread_number();
  if (i >= count)
    return;
  const Exact own = vertices[i].as<f64>();
  Vec<i64> sum = {}; // in fixed point, as a fan has no fixed order
  for_each_side(ends, sides, firsts[i], [&](Side side) {
    const Exact a = normalized(vertices[side.from].as<f64>() - own);
    const Exact b = normalized(vertices[side.to].as<f64>() - own), up = cross(a, b);
    sum = sum + (normalized(up) * (0x1p40 * angle_in_turns(length(up), dot(a, b)))).as<i64>();
  });
  normals[i] = normalized(sum.as<f64>()).as<f32>();
}

// Only faces through which the ray leaves the solid count, which excludes those at its start.
// Faces are a little widened, so that no ray slips between two. A sliver close by is a fold.
__device__ f32 ray_length(const Tree &tree, Point p, Point inward, f32 outside, f32 roughness) {
  f32 best = INFINITY;
  tree.search(
      [&](const Disc &disc) {
        const f32 entry = dot(disc.centre - p, inward) - disc.radius - disc.height;
        const Disc widened = {disc.centre, disc.radius + ROUNDING, disc.normal,
                              disc.height + ROUNDING};
        return entry < best && may_hit(widened, p, inward) ? entry : INFINITY;
      },
      [&](const Triangle &t) {
        const f32 climb = dot(inward, t.normal), far = dot(t.origin - p, t.normal) / climb;
        if (outside * climb > 0 && far > (t.apex_v < roughness ? roughness : ROUNDING) &&
            far < best && squared_distance(t, along(p, inward, far)) < ROUNDING * ROUNDING)
          best = far;
        return true;
      });
  return best;
}

// The sphere touches at `p`, and shrinks until it holds no triangle. Each lies inside the last, so
// one search will do. Whatever is within 30 degrees of the tangent plane, or within `roughness`
// of it, is the wall's own side, which would otherwise shrink every sphere to nothing.
__device__ f32 sphere_radius(const Tree &tree, Point p, Point inward, f32 radius, f32 roughness) {
  constexpr f32 SINE = 0.5f, COSINE = 0.8660254f, SETTLED = 0.9999f;
  constexpr int MOST_STEPS = 12;
  tree.search(
      [&](const Disc &disc) {
        const Point d = disc.centre - p;
        const f32 depth = dot(d, inward), aside = rough_root(dot(d, d) - depth * depth);
        const f32 squared = squared_distance(disc, along(p, inward, radius));
        const bool is_own_side = aside * SINE - depth * COSINE > disc.radius + disc.height;
        return squared < SETTLED * radius * radius && !is_own_side ? squared : INFINITY;
      },
      [&](const Triangle &t) {
        for (int step = 0; step < MOST_STEPS; step++) {
          const Point gap = t.unturn(t.offset_to(along(p, inward, radius)));
          if (dot(gap, gap) >= SETTLED * radius * radius)
            break;
          const Point chord = inward * radius - gap;
          if (!(dot(chord, inward) > max(SINE * length(chord), roughness)))
            break;
          radius = dot(chord, chord) / (2 * dot(chord, inward));
        }
        return true;
      });
  return radius;
}

// `outside` is -1 for a mesh that is inside out.
__global__ void measure_walls(f32 *out, const Point *vertices, const Point *normals, i64 count,
                              Affine to_tree, Tree tree, f64 scale, f32 outside, bool by_sphere,
                              f32 roughness) {
  const i64 i = thread_number();
  if (i >= count)
    return;
  const Point p = to_tree(vertices[i].as<f64>()).as<f32>();
  const Point inward = normalized(normals[i]) * -outside;
  const f32 ray = inward == Point{} ? INFINITY : ray_length(tree, p, inward, outside, roughness);
  out[i] = ray == INFINITY
               ? NAN
               : scale * (by_sphere ? 2 * sphere_radius(tree, p, inward, ray / 2, roughness) : ray);
}
