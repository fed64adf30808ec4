// Gives corners at one position one vertex, as they arrive. A list of all corners, to weld on the
// device afterwards, would take five times the memory.
#pragma once

#include "io/mesh/mesh.h"

// Starts zeroed but for `mesh`, which must be empty.
typedef struct {
  vk_mesh *mesh;
  struct vk_welder_slot *slots; // a hash table
  size_t capacity, used;
  bool has_copies; // of vertices, in meshes that were added
} vk_welder;

// Every three make a face.
bool vk_welder_add_corner(vk_welder *welder, const double position[3], vk_error *error);

// What another welder has made. After vk_welder_finish, it is as if its corners had been added.
bool vk_welder_add_mesh(vk_welder *welder, const vk_mesh *mesh, vk_error *error);

// A hint that this corner will soon be added. Waiting for memory is most of a welder's time.
void vk_welder_expect(const vk_welder *welder, const float position[3]);

// Also welds the corners that differed only by noise.
bool vk_welder_finish(vk_welder *welder, vk_error *error);

void vk_welder_free(vk_welder *welder);
