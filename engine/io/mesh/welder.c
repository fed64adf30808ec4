#include "io/mesh/welder.h"

#include "io/mesh/builder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { AHEAD = 16 }; // vertices whose slots are fetched early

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

// The slot that has this position, or else the empty one where it belongs. NULL is no position.
static slot *find(const vk_welder *w, uint32_t hash, const float *p) {
  for (size_t i = hash;; i++) {
    slot *s = &w->slots[i & (w->capacity - 1)];
    const float *held = s->number && s->hash == hash && p
                            ? vk_mesh_item(w->mesh, VK_VERTICES, s->number - 1)
                            : NULL;
    if (!s->number || (held && held[0] == p[0] && held[1] == p[1] && held[2] == p[2]))
      return s;
  }
}

static bool grow(vk_welder *w, vk_error *error) {
  vk_welder larger = {.mesh = w->mesh, .capacity = w->capacity ? 4 * w->capacity : 512};
  size_t bytes = larger.capacity * sizeof(slot);
  larger.slots = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (larger.slots == MAP_FAILED)
    return vk_fail_host_memory(error);
  madvise(larger.slots, bytes, MADV_HUGEPAGE); // scattered reads of small pages are far slower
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

static bool find_or_add(vk_welder *w, const float p[3], uint32_t *number, vk_error *error) {
  vk_text *vertices = &w->mesh->parts[VK_VERTICES];
  size_t count = vertices->size / sizeof(float[3]);
  if (4 * count >= 3 * w->capacity && !grow(w, error))
    return false;
  uint32_t hash = hash_of(p);
  slot *found = find(w, hash, p);
  if (!found->number) {
    if (!vk_mesh_add_placed(w->mesh, p, error) || !vk_text_check(vertices, error))
      return false;
    *found = (slot){hash, (uint32_t)count + 1};
  }
  *number = found->number - 1;
  return true;
}

bool vk_welder_add_corner(vk_welder *w, const double position[3], vk_error *error) {
  float placed[3];
  uint32_t number;
  if (!vk_mesh_place(w->mesh, position, placed, error) || !find_or_add(w, placed, &number, error))
    return false;
  vk_text_add(&w->mesh->parts[VK_FACES], &number, sizeof number);
  return true;
}

// Welds the vertices of `mesh`, and writes its corners with their new numbers.
static bool renumber(vk_welder *w, const vk_mesh *mesh, uint32_t *corners, vk_error *error) {
  size_t count = vk_mesh_count(mesh, VK_VERTICES), faces = vk_mesh_count(mesh, VK_FACES);
  const float *vertices = vk_mesh_item(mesh, VK_VERTICES, 0);
  const uint32_t *old = vk_mesh_item(mesh, VK_FACES, 0);
  uint32_t *numbers = malloc(count * sizeof *numbers);
  bool ok = numbers || vk_fail_host_memory(error);
  for (size_t i = 0; ok && i < count; i++) {
    if (i + AHEAD < count)
      vk_welder_expect(w, vertices + 3 * (i + AHEAD));
    ok = find_or_add(w, vertices + 3 * i, &numbers[i], error);
  }
  for (size_t i = 0; ok && i < 3 * faces; i++)
    corners[i] = numbers[old[i]];
  free(numbers);
  return ok;
}

bool vk_welder_add_mesh(vk_welder *w, const vk_mesh *mesh, vk_error *error) {
  const vk_text *faces = &mesh->parts[VK_FACES];
  uint32_t *corners = (uint32_t *)vk_text_extend(&w->mesh->parts[VK_FACES], faces->size);
  w->mesh->rounding = fmax(w->mesh->rounding, mesh->rounding);
  return corners && !faces->failed ? renumber(w, mesh, corners, error) : vk_fail_host_memory(error);
}

static bool weld_again(vk_mesh *mesh, vk_error *error) {
  vk_mesh fewer = {0};
  vk_welder again = {&fewer};
  bool ok = renumber(&again, mesh, vk_mesh_item(mesh, VK_FACES, 0), error);
  vk_text old = mesh->parts[VK_VERTICES];
  mesh->parts[VK_VERTICES] = fewer.parts[VK_VERTICES], fewer.parts[VK_VERTICES] = old;
  vk_welder_free(&again);
  vk_mesh_free(&fewer);
  return ok;
}

bool vk_welder_finish(vk_welder *w, vk_error *error) {
  return vk_text_check(&w->mesh->parts[VK_FACES], error) &&
         (!vk_mesh_flush_noise(w->mesh) || weld_again(w->mesh, error)) &&
         vk_mesh_finish(w->mesh, error);
}

void vk_welder_free(vk_welder *w) {
  if (w->slots)
    munmap(w->slots, w->capacity * sizeof(slot));
  *w = (vk_welder){0};
}
