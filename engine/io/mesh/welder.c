#include "io/mesh/welder.h"

#include "io/mesh/builder.h"
#include "io/pipeline.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { AHEAD = 16 }; // vertices whose slots are fetched early
enum { BLOCK_ITEMS = 1 << 16 };

typedef struct vk_welder_slot {
  uint32_t hash, number; // of the vertex, from 1
} slot;

static uint32_t hash_of(const float p[3]) {
  uint64_t hash = 0;
  for (int k = 0; k < 3; k++) {
    uint32_t bits;
    memcpy(&bits, &(float){p[k] + 0.f}, sizeof bits); // both zeros alike
    hash = (hash ^ hash >> 29 ^ bits) * 0x9e3779b97f4a7c15;
  }
  return (uint32_t)((hash ^ hash >> 32) * 0xbf58476d1ce4e5b9 >> 32);
}

static bool is_same(const float a[3], const float b[3]) {
  return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

// Zeroed, or NULL.
static void *map_table(size_t bytes) {
  void *table = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (table == MAP_FAILED)
    return NULL;
  madvise(table, bytes, MADV_HUGEPAGE); // scattered reads of small pages are far slower
  return table;
}

// The slot that has this position, or else the empty one where it belongs. NULL is no position.
static slot *find(const vk_welder *w, uint32_t hash, const float *p) {
  for (size_t i = hash;; i++) {
    slot *s = &w->slots[i & (w->capacity - 1)];
    if (!s->number ||
        (s->hash == hash && p && is_same(vk_mesh_item(w->mesh, VK_VERTICES, s->number - 1), p)))
      return s;
  }
}

static bool grow(vk_welder *w, vk_error *error) {
  vk_welder larger = *w;
  larger.capacity = w->capacity ? 4 * w->capacity : 512;
  if (!(larger.slots = map_table(larger.capacity * sizeof(slot))))
    return vk_fail_host_memory(error);
  for (size_t i = 0; i < w->capacity; i++)
    if (w->slots[i].number)
      *find(&larger, w->slots[i].hash, NULL) = w->slots[i];
  vk_welder_free(w);
  *w = larger;
  return true;
}

void vk_welder_expect(const vk_welder *w, const float position[3]) {
  if (w->slots)
    __builtin_prefetch(&w->slots[hash_of(position) & (w->capacity - 1)]);
}

bool vk_welder_add_corner(vk_welder *w, const double position[3], vk_error *error) {
  vk_text *vertices = &w->mesh->parts[VK_VERTICES], *faces = &w->mesh->parts[VK_FACES];
  float p[3];
  if ((4 * w->used >= 3 * w->capacity && !grow(w, error)) ||
      !vk_mesh_place(w->mesh, position, p, error))
    return false;
  uint32_t hash = hash_of(p);
  slot *found = find(w, hash, p);
  if (!found->number) {
    if (!vk_mesh_add_placed(w->mesh, p, error) || !vk_text_check(vertices, error))
      return false;
    *found = (slot){hash, (uint32_t)(vertices->size / sizeof p)};
    w->used++;
  }
  vk_text_add(faces, &(uint32_t){found->number - 1}, sizeof(uint32_t));
  return true;
}

bool vk_welder_add_mesh(vk_welder *w, const vk_mesh *mesh, vk_error *error) {
  uint32_t vertices = (uint32_t)vk_mesh_count(w->mesh, VK_VERTICES);
  size_t faces = vk_mesh_count(w->mesh, VK_FACES), count = 3 * vk_mesh_count(mesh, VK_FACES);
  w->has_copies = true;
  if (!vk_mesh_append(w->mesh, mesh, error) || !vk_text_check(&w->mesh->parts[VK_FACES], error))
    return false;
  uint32_t *corners = vk_mesh_item(w->mesh, VK_FACES, faces);
  for (size_t i = 0; i < count; i++)
    corners[i] += vertices;
  return true;
}

// Welds a whole mesh's vertices on all cores. Of those at one position, the first is kept.
typedef struct {
  float (*vertices)[3];
  uint32_t *corners;
  size_t count, corner_count, capacity;
  _Atomic uint32_t *firsts; // a hash table of the lowest number, from 1, that each position has
  uint32_t *numbers;        // for each vertex: its slot, then that lowest number, then its new one
  uint32_t kept;
} rewelding;

static uint32_t enter(const rewelding *r, uint32_t number) {
  const float *p = r->vertices[number - 1];
  for (size_t i = hash_of(p) & (r->capacity - 1);; i = (i + 1) & (r->capacity - 1)) {
    uint32_t held = 0;
    if (atomic_compare_exchange_strong(&r->firsts[i], &held, number))
      return (uint32_t)i;
    if (is_same(r->vertices[held - 1], p)) {
      while (number < held && !atomic_compare_exchange_weak(&r->firsts[i], &held, number)) {
      }
      return (uint32_t)i;
    }
  }
}

static size_t end_of(const vk_block *block, size_t count) {
  return vk_least((block->number + 1) * BLOCK_ITEMS, count);
}

static bool enter_vertices(void *context, vk_block *block, vk_error *error) {
  const rewelding *r = context;
  for (size_t i = block->number * BLOCK_ITEMS, end = end_of(block, r->count); i < end; i++) {
    if (i + AHEAD < end)
      __builtin_prefetch(&r->firsts[hash_of(r->vertices[i + AHEAD]) & (r->capacity - 1)], 1);
    r->numbers[i] = enter(r, (uint32_t)i + 1);
  }
  return true;
}

static bool find_firsts(void *context, vk_block *block, vk_error *error) {
  const rewelding *r = context;
  for (size_t i = block->number * BLOCK_ITEMS, end = end_of(block, r->count); i < end; i++)
    r->numbers[i] = r->firsts[r->numbers[i]];
  return true;
}

static bool drop_copies(void *context, vk_block *block, vk_error *error) {
  rewelding *r = context;
  for (size_t i = block->number * BLOCK_ITEMS, end = end_of(block, r->count); i < end; i++)
    if (r->numbers[i] == i + 1) {
      memmove(r->vertices[r->kept], r->vertices[i], sizeof *r->vertices);
      r->numbers[i] = r->kept++;
    } else {
      r->numbers[i] = r->numbers[r->numbers[i] - 1];
    }
  return true;
}

static bool renumber_corners(void *context, vk_block *block, vk_error *error) {
  const rewelding *r = context;
  for (size_t i = block->number * BLOCK_ITEMS, end = end_of(block, r->corner_count); i < end; i++)
    r->corners[i] = r->numbers[r->corners[i]];
  return true;
}

static bool run(vk_stage *work, vk_stage *put, rewelding *r, size_t items, vk_error *error) {
  return vk_pipeline_run((vk_pipeline){NULL, work, put, r, vk_pieces_in(items, BLOCK_ITEMS)},
                         error);
}

static bool weld_again(vk_mesh *mesh, vk_error *error) {
  rewelding r = {vk_mesh_item(mesh, VK_VERTICES, 0), vk_mesh_item(mesh, VK_FACES, 0),
                 vk_mesh_count(mesh, VK_VERTICES), 3 * vk_mesh_count(mesh, VK_FACES), 512};
  while (r.capacity < 2 * r.count)
    r.capacity *= 2;
  size_t bytes = (r.capacity + r.count) * sizeof(uint32_t);
  uint32_t *table = map_table(bytes);
  if (!table)
    return vk_fail_host_memory(error);
  r.firsts = (_Atomic uint32_t *)table, r.numbers = table + r.capacity;
  bool ok = run(enter_vertices, NULL, &r, r.count, error) &&
            run(find_firsts, drop_copies, &r, r.count, error) &&
            run(renumber_corners, NULL, &r, r.corner_count, error);
  mesh->parts[VK_VERTICES].size = r.kept * sizeof *r.vertices;
  munmap(table, bytes);
  return ok;
}

bool vk_welder_finish(vk_welder *w, vk_error *error) {
  return vk_text_check(&w->mesh->parts[VK_FACES], error) &&
         (!w->has_copies || weld_again(w->mesh, error)) &&
         (!vk_mesh_flush_noise(w->mesh) || weld_again(w->mesh, error)) &&
         vk_mesh_finish(w->mesh, error);
}

void vk_welder_free(vk_welder *w) {
  if (w->slots)
    munmap(w->slots, w->capacity * sizeof(slot));
  *w = (vk_welder){0};
}
