#include "io/mesh/welder.h"

#include "io/mesh/builder.h"

#include <string.h>
#include <sys/mman.h>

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

bool vk_welder_add_corner(vk_welder *w, const double position[3], vk_error *error) {
  vk_text *vertices = &w->mesh->parts[VK_VERTICES], *faces = &w->mesh->parts[VK_FACES];
  size_t count = vertices->size / sizeof(float[3]);
  if (4 * count >= 3 * w->capacity && !grow(w, error))
    return false;
  float p[3];
  vk_mesh_place(w->mesh, position, p);
  uint32_t hash = hash_of(p);
  slot *found = find(w, hash, p);
  if (!found->number) {
    if (!vk_mesh_add_vertex(w->mesh, position, error) || !vk_text_check(vertices, error))
      return false;
    *found = (slot){hash, (uint32_t)count + 1};
  }
  vk_text_add(faces, &(uint32_t){found->number - 1}, sizeof(uint32_t));
  return true;
}

// Welding the vertices as if they were corners gives each its new number.
static bool weld_again(vk_mesh *mesh, vk_error *error) {
  vk_mesh fewer = {0};
  vk_welder again = {&fewer};
  bool ok = true;
  for (size_t i = 0; ok && i < vk_mesh_count(mesh, VK_VERTICES); i++) {
    const float *p = vk_mesh_item(mesh, VK_VERTICES, i);
    ok = vk_welder_add_corner(&again, (double[]){p[0], p[1], p[2]}, error);
  }
  ok = ok && vk_text_check(&fewer.parts[VK_FACES], error);
  const uint32_t *numbers = (const uint32_t *)fewer.parts[VK_FACES].data;
  uint32_t *corners = (uint32_t *)mesh->parts[VK_FACES].data;
  for (size_t i = 0; ok && numbers && i < 3 * vk_mesh_count(mesh, VK_FACES); i++)
    corners[i] = numbers[corners[i]];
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
