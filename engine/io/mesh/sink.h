// Where a writer's bytes go. A failure is remembered, so a writer only asks whether to go on.
#pragma once

#include "io/mesh/mesh.h"

struct vk_sink {
  vk_text pending; // writers add to this
  vk_output *output;
  vk_error *error;
  bool failed;
};

// Call it between items. It writes what has gathered, and is false after a failure or Ctrl-C.
bool vk_sink_is_open(vk_sink *sink);

void vk_sink_item(vk_sink *sink, const vk_mesh *mesh, vk_mesh_part part, size_t index);

// These start with a space, and give the digits that bring an f32 back exactly.
void vk_sink_floats(vk_sink *sink, const float v[3]);
void vk_sink_color(vk_sink *sink, const uint8_t color[3]); // from 0 to 1

// A line for each face, as PLY and OFF have them.
void vk_sink_face_lines(vk_sink *sink, const vk_mesh *mesh);
