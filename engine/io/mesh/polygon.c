// Ear clipping, in the coordinate plane that the polygon faces most.
#include "io/mesh/polygon.h"

#include "base/interrupt.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CONCAVE = 10000 }; // corners; the time grows with their square

typedef struct corner {
  double u, v;
  uint32_t vertex;
  bool is_ear;
  struct corner *before, *after;
} corner;

static uint32_t fan_vertex(const uint32_t *faces, size_t i) {
  return i < 2 ? faces[i] : faces[3 * (i - 2) + 2];
}

// Links the corners in a ring that runs counterclockwise.
static void project(corner *ring, const float *vertices, const uint32_t *faces, size_t count) {
  const float *first = vertices + 3 * (size_t)faces[0];
  double normal[3] = {0};
  for (size_t i = 0; i + 2 < count; i++) {
    const float *b = vertices + 3 * (size_t)faces[3 * i + 1];
    const float *c = vertices + 3 * (size_t)faces[3 * i + 2];
    for (int k = 0, u = 1, v = 2; k < 3; k++, u = v, v = (v + 1) % 3)
      normal[k] += ((double)b[u] - first[u]) * ((double)c[v] - first[v]) -
                   ((double)b[v] - first[v]) * ((double)c[u] - first[u]);
  }
  int axis = fabs(normal[1]) > fabs(normal[0]);
  axis = fabs(normal[2]) > fabs(normal[axis]) ? 2 : axis;
  for (size_t i = 0; i < count; i++) {
    const float *p = vertices + 3 * (size_t)fan_vertex(faces, i);
    ring[i] = (corner){.u = p[(axis + 1) % 3],
                       .v = normal[axis] < 0 ? -p[(axis + 2) % 3] : p[(axis + 2) % 3],
                       .vertex = fan_vertex(faces, i),
                       .before = &ring[(i + count - 1) % count],
                       .after = &ring[(i + 1) % count]};
  }
}

static double turn(const corner *a, const corner *b, const corner *c) {
  return (b->u - a->u) * (c->v - a->v) - (b->v - a->v) * (c->u - a->u);
}

static bool coincide(const corner *a, const corner *b) {
  return a->u == b->u && a->v == b->v;
}

// A cut that leads to a hole and back repeats corners, and those block nothing.
static bool is_ear(const corner *tip) {
  const corner *a = tip->before, *b = tip->after;
  if (turn(a, tip, b) <= 0)
    return false;
  for (const corner *p = b->after; p != a; p = p->after)
    if (turn(b, a, p) >= 0 && turn(a, tip, p) >= 0 && turn(tip, b, p) >= 0 && !coincide(p, a) &&
        !coincide(p, tip) && !coincide(p, b))
      return false;
  return true;
}

// A polygon that crosses itself may run out of ears. Any corner goes then.
static bool clip_ears(corner *ring, uint32_t *faces, size_t count, vk_error *error) {
  for (size_t i = 0; i < count && vk_keep_going(error); i++)
    ring[i].is_ear = is_ear(&ring[i]);
  corner *tip = ring;
  for (; count > 2 && vk_keep_going(error); count--, tip = tip->after->after) {
    for (size_t tried = 0; tried < count && !tip->is_ear; tried++)
      tip = tip->after;
    corner *a = tip->before, *b = tip->after;
    *faces++ = a->vertex, *faces++ = tip->vertex, *faces++ = b->vertex;
    a->after = b, b->before = a;
    a->is_ear = is_ear(a), b->is_ear = is_ear(b);
  }
  return count == 2;
}

// If no triangle of the fan is turned over, the fan covers the polygon exactly.
static bool fan_fits(const corner *ring, size_t count) {
  for (size_t i = 2; i < count; i++)
    if (turn(ring, &ring[i - 1], &ring[i]) < 0)
      return false;
  return true;
}

bool vk_polygon_triangulate(const float *vertices, uint32_t *faces, size_t count, vk_error *error) {
  corner *ring = malloc(count * sizeof *ring);
  if (!ring)
    return vk_fail_host_memory(error);
  project(ring, vertices, faces, count);
  bool ok = fan_fits(ring, count) ||
            (count <= MOST_CONCAVE
                 ? clip_ears(ring, faces, count, error)
                 : vk_fail(error, "a concave face has %zu corners, beyond the limit of %d", count,
                           MOST_CONCAVE));
  free(ring);
  return ok;
}
