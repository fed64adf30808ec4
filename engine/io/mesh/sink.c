#include "io/mesh/sink.h"

#include "base/interrupt.h"

#include <locale.h>

enum { PENDING_BYTES = 1 << 20 };

static void flush(vk_sink *sink) {
  sink->failed =
      sink->failed || !vk_text_check(&sink->pending, sink->error) || !vk_keep_going(sink->error) ||
      !vk_output_write(sink->output, sink->pending.data, sink->pending.size, sink->error);
  sink->pending.size = 0;
}

bool vk_sink_is_open(vk_sink *sink) {
  if (sink->pending.size >= PENDING_BYTES)
    flush(sink);
  return !sink->failed;
}

void vk_sink_item(vk_sink *sink, const vk_mesh *mesh, vk_mesh_part part, size_t index) {
  vk_text_add(&sink->pending, vk_mesh_item(mesh, part, index), vk_mesh_item_size[part]);
}

void vk_sink_floats(vk_sink *sink, const float v[3]) {
  vk_text_printf(&sink->pending, " %.9g %.9g %.9g", v[0], v[1], v[2]);
}

void vk_sink_color(vk_sink *sink, const uint8_t color[3]) {
  vk_text_printf(&sink->pending, " %.4f %.4f %.4f", color[0] / 255., color[1] / 255.,
                 color[2] / 255.);
}

void vk_sink_face_lines(vk_sink *sink, const vk_mesh *mesh) {
  for (size_t i = 0; i < vk_mesh_count(mesh, VK_FACES) && vk_sink_is_open(sink); i++) {
    const uint32_t *face = vk_mesh_item(mesh, VK_FACES, i);
    vk_text_printf(&sink->pending, "3 %u %u %u\n", face[0], face[1], face[2]);
  }
}

bool vk_mesh_write(vk_mesh_writer *writer, const vk_mesh *mesh, vk_output *output,
                   vk_error *error) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0); // the user's may have a decimal comma
  if (!plain)
    return vk_fail_host_memory(error);
  locale_t previous = uselocale(plain);
  vk_sink sink = {.output = output, .error = error};
  writer(mesh, &sink);
  flush(&sink);
  vk_text_free(&sink.pending);
  uselocale(previous);
  freelocale(plain);
  return !sink.failed;
}
