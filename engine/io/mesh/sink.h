// Where a writer's items come from and its bytes go. A failure is remembered, and what a writer
// does after it has no effect.
#pragma once

#include "io/mesh/mesh.h"

#include <locale.h>

struct vk_sink {
  size_t counts[VK_PART_COUNT]; // in the whole mesh
  vk_text pending;              // writers add their headers to this
  vk_mesh_source source;
  bool needs_positions; // a writer sets it to have them with its faces
  locale_t locale;      // C, since the user's may have a decimal comma
  vk_output *output;
  vk_error *error;
  bool failed;
};

// A vertex or a face.
typedef struct {
  const size_t *counts;             // the sink's
  const char *parts[VK_PART_COUNT]; // of a run of items
  size_t index;                     // within that
  const float *positions;           // of the vertices of its piece
  size_t first_vertex;              // of that piece, in the whole mesh
  size_t first_item;                // of the run, in the whole mesh
} vk_item;

static inline const void *vk_item_part(const vk_item *at, vk_mesh_part part) {
  return at->parts[part] + at->index * vk_mesh_item_size[part];
}

// The number in the whole mesh of a corner of the face.
static inline uint32_t vk_item_corner(const vk_item *at, int corner) {
  return (uint32_t)at->first_vertex + ((const uint32_t *)vk_item_part(at, VK_FACES))[corner];
}

// Appends the bytes for one item. Many run at once.
typedef void vk_item_writer(vk_text *out, const vk_item *at, const void *context);

// Writes what is pending, and then each of the VK_VERTICES or the VK_FACES.
void vk_sink_each(vk_sink *sink, vk_mesh_part over, vk_item_writer *write, const void *context);

// Shows each vertex to `visit`, in order.
void vk_sink_visit(vk_sink *sink, void (*visit)(const vk_item *at, void *context), void *context);

void vk_put_part(vk_text *out, const vk_item *at, vk_mesh_part part); // as binary
void vk_sink_part(vk_sink *sink, vk_mesh_part part);                  // that for each item

// These start with a space, and give the digits that bring an f32 back exactly.
void vk_put_floats(vk_text *out, const float v[3]);
void vk_put_color(vk_text *out, const uint8_t color[3]); // from 0 to 1

vk_item_writer vk_put_face_line; // as PLY and OFF have it
