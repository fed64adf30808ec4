// Decimation in rounds of half-edge collapses: a vertex moves onto a neighbour, and two faces go. A
// thread takes a vertex. Each proposes its cheapest collapse that keeps the topology and flips no
// face, and those that are cheaper than all nearby go ahead together, as they share no face.
//
// Costs are Garland and Heckbert's quadrics. With a tolerance, each face also lists the points
// of the original that it stands for, and a collapse must keep those near.
//
// %block 128
// %option sliced
// %precompile
#include "tree.cuh"

constexpr u32 NONE = ~0u;
constexpr int MOST_SIDES = 24; // of a fan

// The summed squares of the distances from planes, by area. It is about its own vertex, so that f32
// is enough.
struct Quadric {
  Point diagonal, mixed, linear; // mixed: yz, zx and xy
  f32 constant;

  __device__ Point times(Point d) const {
    return diagonal * d + Point{mixed.z * d.y + mixed.y * d.z, mixed.x * d.z + mixed.z * d.x,
                                mixed.y * d.x + mixed.x * d.y};
  }
  __device__ f32 at(Point d) const { return dot(d, times(d) + linear * 2.f) + constant; }
  __device__ f32 area() const { return diagonal.x + diagonal.y + diagonal.z; }
};

struct Proposal {
  u32 target;
  f32 refused; // only dearer collapses are left to try
};

// Differences of positions are scaled to usual edges.
struct Work {
  const Point *vertices;
  f32 per_length;
  Face *faces;
  u32 *ends;
  Side *sides;
  u32 *owners; // the face of each side
  Quadric *quadrics;
  Proposal *proposals;
  f32 *costs;      // NaN without a proposal
  const u64 *live; // the vertices that are left
  i64 count;

  __device__ Point step(u32 from, u32 to) const {
    return (vertices[to] - vertices[from]) * per_length;
  }
  __device__ u32 first(u32 vertex) const { return vertex ? ends[vertex - 1] : 0; }
  __device__ int valence(u32 vertex) const { return ends[vertex] - first(vertex); }
  template <class F> __device__ void each_side(u32 vertex, F f) const {
    for_each_side(ends, sides, vertex, f);
  }
};

// A face with two corners in one place has no part in the surface.
__global__ void mark_proper(u8 *is_proper, const Face *faces, i64 count) {
  if (i64 i = thread_number(); i < count)
    is_proper[i] = faces[i].x != faces[i].y && faces[i].y != faces[i].z && faces[i].z != faces[i].x;
}

// As enter_fans, but each side also notes its face.
__global__ void list_fans(Work w, i64 count, bool only_counts) {
  const i64 i = thread_number();
  for (int k = 0; i < count && k < 3; k++) {
    const Face face = w.faces[i];
    const u32 place = atomicAdd(&w.ends[face[k]], 1u);
    if (!only_counts)
      w.sides[place] = {face[(k + 1) % 3], face[(k + 2) % 3]}, w.owners[place] = i;
  }
}

__global__ void start(Work w) {
  const i64 v = thread_number();
  if (v >= w.count)
    return;
  Exact diagonal = {}, mixed = {};
  w.each_side(v, [&](Side side) {
    const Exact area = cross(w.step(v, side.from), w.step(v, side.to)).as<f64>();
    const Exact n = normalized(area);
    diagonal = diagonal + area * n, mixed = mixed + Exact{area.y * n.z, area.z * n.x, area.x * n.y};
  });
  w.quadrics[v] = {diagonal.as<f32>(), mixed.as<f32>()}, w.proposals[v] = {NONE, 0},
  w.costs[v] = NAN;
}

// Costs within a factor of 2 are shuffled. In their true order, few would be local minima. The
// edge's length decides where the surface is flat.
__device__ f32 cost_of(const Work &w, const Quadric &q, u32 v, u32 u) {
  constexpr f32 FOR_LENGTH = 1e-5f;
  constexpr u32 MANTISSA = (1u << 23) - 1;
  const Point d = w.step(v, u);
  const f32 cost = max(q.at(d), 0.f) + FOR_LENGTH * q.area() * dot(d, d) + 1e-20f;
  return bit_cast<f32>(u32((bit_cast<u32>(cost) & ~MANTISSA) | (mix(u64(v) << 32 | u) & MANTISSA)));
}

// Dey's link condition: the two share just the two faces on their edge, and nothing else.
__device__ bool keeps_topology(const Work &w, u32 v, u32 u) {
  u32 left = NONE, right = NONE, on_edge = 0;
  w.each_side(v, [&](Side s) {
    left = s.from == u ? s.to : left, right = s.to == u ? s.from : right;
    on_edge += (s.from == u) + (s.to == u);
  });
  bool keeps = on_edge == 2 && left != right;
  w.each_side(u, [&](Side t) {
    keeps &= !((t.from == left && t.to == right) || (t.from == right && t.to == left));
    w.each_side(v, [&](Side s) {
      keeps &= !((s.from == t.from || s.from == t.to) && s.from != left && s.from != right);
    });
  });
  return keeps;
}

// Twice the area, over the summed squares of the sides: 0.29 at best.
__device__ f32 quality(Point a, Point b) {
  return length(cross(a, b)) / (dot(a, a) + dot(b, b) + dot(a - b, a - b));
}

// A sliver's own normal means little, so a new face may agree with the whole fan's instead.
__device__ bool keeps_shape(const Work &w, u32 v, u32 u, Point fan) {
  constexpr f32 OWN = 0.4f, FAN = 0.7f, THINNEST = 0.02f;
  const Point d = w.step(v, u);
  bool keeps = true;
  w.each_side(v, [&](Side s) {
    if (s.from == u || s.to == u)
      return;
    const Point a = w.step(v, s.from), b = w.step(v, s.to), n = normalized(cross(a - d, b - d));
    keeps &= (dot(n, normalized(cross(a, b))) > OWN || dot(n, fan) > FAN) &&
             quality(a - d, b - d) >= min(quality(a, b), THINNEST);
  });
  return keeps;
}

// A vertex on a rim, or where the mesh is not manifold, stays.
__global__ void propose(Work w) {
  if (thread_number() >= w.count)
    return;
  const u32 v = w.live[thread_number()];
  Proposal found = {NONE, w.proposals[v].refused};
  u64 unmatched = 0;
  Point fan = {};
  const bool may_move = found.refused < INFINITY && w.valence(v) <= MOST_SIDES;
  if (may_move)
    w.each_side(v, [&](Side s) {
      unmatched += mix(s.from + 1) - mix(s.to + 1);
      fan = fan + cross(w.step(v, s.from), w.step(v, s.to));
    });
  const Quadric q = w.quadrics[v];
  f32 cost = NAN;
  while (may_move && !unmatched && found.refused < INFINITY) {
    cost = INFINITY;
    w.each_side(v, [&](Side s) {
      if (f32 own = cost_of(w, q, v, s.from); own > found.refused && own < cost)
        cost = own, found.target = s.from;
    });
    if (cost < INFINITY && w.valence(v) + w.valence(found.target) - 4 <= MOST_SIDES &&
        keeps_shape(w, v, found.target, normalized(fan)) && keeps_topology(w, v, found.target))
      break;
    found.refused = cost, cost = NAN;
  }
  w.proposals[v] = found, w.costs[v] = cost;
}

// Two collapses could make the same edge only if each is a neighbour of the other's target.
__global__ void choose(u8 *wins, Work w, f32 dearest) {
  if (thread_number() >= w.count)
    return;
  const u32 v = w.live[thread_number()];
  const f32 cost = w.costs[v];
  bool is_best = cost <= dearest;
  auto compare = [&](Side s) {
    is_best &= !(w.costs[s.from] < cost || (w.costs[s.from] == cost && s.from < v));
  };
  if (is_best)
    w.each_side(v, compare);
  if (is_best)
    w.each_side(w.proposals[v].target, compare);
  wins[thread_number()] = is_best;
}

// Points of the original, as a linked list for each face: its removed vertices, and numbered after
// those the middles of its edges, by the corner where each begins. All null without a tolerance.
struct Witnesses {
  u32 *heads, *next;
  const Face *faces;
  u32 vertex_count;
  Tree original;
  Affine to_tree;
  f32 tolerance, tolerance_in_tree;

  __device__ Point seen_from(const Work &w, u32 vertex, u32 witness) const {
    if (witness < vertex_count)
      return w.step(vertex, witness);
    const u32 corner = witness - vertex_count;
    const Face face = faces[corner / 3];
    return (w.step(vertex, face[corner % 3]) + w.step(vertex, face[(corner + 1) % 3])) * 0.5f;
  }
};

// Of the two faces on an edge, one lists it.
__global__ void list_edges(Witnesses seen, i64 count) {
  const i64 i = thread_number();
  if (i >= count)
    return;
  u32 head = NONE;
  for (int k = 0; k < 3; k++)
    if (u32 witness = seen.vertex_count + 3 * i + k; seen.faces[i][k] < seen.faces[i][(k + 1) % 3])
      seen.next[witness] = head, head = witness;
  seen.heads[i] = head;
}

// The faces that a collapse leaves, about its target.
struct NewFan {
  Triangle triangles[MOST_SIDES];
  u32 faces[MOST_SIDES];
  int count = 0;

  __device__ NewFan(const Work &w, u32 v, u32 u) {
    for (u32 k = w.first(v); k < w.ends[v]; k++)
      if (Side s = w.sides[k]; s.from != u && s.to != u) {
        triangles[count] = frame_of({{}, w.step(u, s.from).as<f64>(), w.step(u, s.to).as<f64>()});
        faces[count++] = w.owners[k];
      }
  }

  // NONE if it is beyond the tolerance.
  __device__ u32 nearest_face(Point p, f32 tolerance) const {
    f32 least = tolerance * tolerance;
    u32 found = NONE;
    for (int i = 0; i < count; i++)
      if (f32 own = squared_distance(triangles[i], p);
          own < least || (own == least && faces[i] < found))
        least = own, found = faces[i];
    return found;
  }
};

// The other way: points inside the new faces and along their new edges are near the original.
__device__ bool stays_on_original(const Work &w, const Witnesses &seen, u32 v, u32 u) {
  auto placed = [&](u32 vertex) { return seen.to_tree(w.vertices[vertex].as<f64>()).as<f32>(); };
  const Point at = placed(u);
  bool stays = true;
  w.each_side(v, [&](Side s) {
    const Point a = placed(s.from) - at, b = placed(s.to) - at;
    // Their shares of the two other corners, in twelfths.
    const int2 places[] = {{6, 0}, {4, 4}, {3, 0}, {9, 0}, {2, 2}, {8, 2}, {2, 8}};
    for (int k = 0; k < 7 && stays && s.from != u && s.to != u; k++)
      stays = seen.original.is_within(at + (a * places[k].x + b * places[k].y) * (1.f / 12),
                                      seen.tolerance_in_tree);
  });
  return stays;
}

// Hands the witnesses of a vertex's faces, and the vertex itself, to the new faces, if all are
// near.
__device__ bool hand_over(const Work &w, const Witnesses &seen, u32 v, u32 u) {
  const NewFan fan(w, v, u);
  bool is_near = fan.nearest_face(w.step(u, v), seen.tolerance) != NONE;
  for (u32 k = w.first(v); k < w.ends[v]; k++)
    for (u32 p = seen.heads[w.owners[k]]; is_near && p != NONE; p = seen.next[p])
      is_near = fan.nearest_face(seen.seen_from(w, u, p), seen.tolerance) != NONE;
  if (!is_near || !stays_on_original(w, seen, v, u))
    return false;
  u32 lists[MOST_SIDES + 1] = {v};
  seen.next[v] = NONE;
  for (int k = 0; k < w.valence(v); k++)
    exchange(lists[k + 1] = NONE, seen.heads[w.owners[w.first(v) + k]]);
  for (int k = 0; k <= w.valence(v); k++)
    for (u32 p = lists[k], after; p != NONE; p = after) {
      u32 &head = seen.heads[fan.nearest_face(seen.seen_from(w, u, p), seen.tolerance)];
      after = seen.next[p], seen.next[p] = head, head = p;
    }
  return true;
}

// `winners` are places in the list of live vertices. Their neighbours may try everything again.
__global__ void collapse(u8 *is_left, Work w, Witnesses seen, const u64 *winners, i64 count) {
  if (thread_number() >= count)
    return;
  const u32 v = w.live[winners[thread_number()]], u = w.proposals[v].target;
  if (seen.heads && !hand_over(w, seen, v, u)) {
    w.proposals[v].refused = w.costs[v];
    return;
  }
  for (u32 k = w.first(v); k < w.ends[v]; k++) {
    w.faces[w.owners[k]] = {u, w.sides[k].from, w.sides[k].to};
    w.proposals[w.sides[k].from].refused = 0;
  }
  const Quadric from = w.quadrics[v], to = w.quadrics[u];
  const Point d = w.step(v, u);
  w.quadrics[u] = {to.diagonal + from.diagonal, to.mixed + from.mixed,
                   to.linear + from.linear + from.times(d), to.constant + from.at(d)};
  w.costs[v] = NAN, is_left[winners[thread_number()]] = 0;
}

__global__ void mark_used(u32 *marks, const u32 *corners, i64 count) {
  if (i64 i = thread_number(); i < count)
    marks[corners[i]] = 1;
}
