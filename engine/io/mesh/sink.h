// Where a writer's items come from and its bytes go. A failure is remembered, so a writer only asks
// whether to go on.
#pragma once

#include "io/mesh/mesh.h"

struct vk_sink {
  size_t counts[VK_PART_COUNT]; // in the whole mesh
  vk_text pending;              // writers add to this
  vk_mesh_source source;
  vk_mesh piece; // the one that was read last
  vk_output *output;
  vk_error *error;
  bool failed;
};

// A walk over the vertices or the faces. It starts as {VK_VERTICES} or {VK_FACES}.
typedef struct {
  vk_mesh_part over;
  const vk_mesh *mesh; // the piece that it is in
  size_t index, count; // within that
  size_t pieces_begun, first_vertex;
} vk_walk;

// Steps to the next item, and writes what has gathered. False at the end, after a failure, and
// after Ctrl-C.
bool vk_sink_next(vk_sink *sink, vk_walk *at);

static inline const void *vk_walk_item(const vk_walk *at, vk_mesh_part part) {
  return vk_mesh_item(at->mesh, part, at->index);
}

// The number in the whole mesh of a corner of the face.
static inline uint32_t vk_walk_corner(const vk_walk *at, int corner) {
  return (uint32_t)at->first_vertex + ((const uint32_t *)vk_walk_item(at, VK_FACES))[corner];
}

void vk_sink_item(vk_sink *sink, const vk_walk *at, vk_mesh_part part);

// These start with a space, and give the digits that bring an f32 back exactly.
void vk_sink_floats(vk_sink *sink, const float v[3]);
void vk_sink_color(vk_sink *sink, const uint8_t color[3]); // from 0 to 1

// A line for each face, as PLY and OFF have them.
void vk_sink_face_lines(vk_sink *sink);
