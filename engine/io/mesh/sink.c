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

static bool read_part(const char *path, size_t size, vk_text *bytes, vk_error *error) {
  return vk_file_read(path, SIZE_MAX - 1, bytes, error) &&
         (bytes->size == size ||
          vk_fail(error, "the scratch file %s has %zu bytes, not %zu", path, bytes->size, size));
}

// Only what a walk looks at: faces and positions, or all that vertices have.
static bool read_piece(vk_sink *sink, const vk_mesh_piece *piece, vk_mesh_part over) {
  vk_mesh_free(&sink->piece);
  for (vk_mesh_part part = 0; part < VK_PART_COUNT && !sink->failed; part++) {
    size_t count = part == VK_FACES ? piece->faces : piece->vertices + piece->borrowed;
    if (piece->paths[part] && (over == VK_FACES ? part <= VK_FACES : part != VK_FACES))
      sink->failed = !read_part(piece->paths[part], count * vk_mesh_item_size[part],
                                &sink->piece.parts[part], sink->error);
  }
  return !sink->failed;
}

static bool begin_piece(vk_sink *sink, vk_walk *at) {
  const vk_mesh_source *source = &sink->source;
  size_t number = at->pieces_begun++;
  at->index = 0;
  if (source->whole) {
    at->mesh = source->whole, at->count = sink->counts[at->over];
    return number == 0;
  }
  if (number == source->piece_count)
    return false;
  const vk_mesh_piece *piece = &source->pieces[number];
  at->mesh = &sink->piece, at->count = at->over == VK_FACES ? piece->faces : piece->vertices;
  at->first_vertex += number > 0 ? piece[-1].vertices : 0;
  return read_piece(sink, piece, at->over);
}

bool vk_sink_next(vk_sink *sink, vk_walk *at) {
  if (sink->pending.size >= PENDING_BYTES)
    flush(sink);
  for (at->index++; at->index >= at->count;)
    if (!begin_piece(sink, at))
      return false;
  return !sink->failed;
}

void vk_sink_item(vk_sink *sink, const vk_walk *at, vk_mesh_part part) {
  if (part == VK_FACES) {
    uint32_t face[] = {vk_walk_corner(at, 0), vk_walk_corner(at, 1), vk_walk_corner(at, 2)};
    vk_text_add(&sink->pending, face, sizeof face);
  } else {
    vk_text_add(&sink->pending, vk_walk_item(at, part), vk_mesh_item_size[part]);
  }
}

void vk_sink_floats(vk_sink *sink, const float v[3]) {
  vk_text_printf(&sink->pending, " %.9g %.9g %.9g", v[0], v[1], v[2]);
}

void vk_sink_color(vk_sink *sink, const uint8_t color[3]) {
  vk_text_printf(&sink->pending, " %.4f %.4f %.4f", color[0] / 255., color[1] / 255.,
                 color[2] / 255.);
}

void vk_sink_face_lines(vk_sink *sink) {
  for (vk_walk at = {VK_FACES}; vk_sink_next(sink, &at);)
    vk_text_printf(&sink->pending, "3 %u %u %u\n", vk_walk_corner(&at, 0), vk_walk_corner(&at, 1),
                   vk_walk_corner(&at, 2));
}

static size_t count_items(vk_mesh_source source, vk_mesh_part part) {
  size_t count = source.whole ? vk_mesh_count(source.whole, part) : 0;
  for (size_t i = 0; i < source.piece_count; i++)
    if (source.pieces[i].paths[part])
      count += part == VK_FACES ? source.pieces[i].faces : source.pieces[i].vertices;
  return count;
}

bool vk_mesh_write(vk_mesh_writer *writer, vk_mesh_source source, vk_output *output,
                   vk_error *error) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0); // the user's may have a decimal comma
  if (!plain)
    return vk_fail_host_memory(error);
  locale_t previous = uselocale(plain);
  vk_sink sink = {.source = source, .output = output, .error = error};
  for (vk_mesh_part part = 0; part < VK_PART_COUNT; part++)
    sink.counts[part] = count_items(source, part);
  writer(&sink);
  flush(&sink);
  vk_text_free(&sink.pending);
  vk_mesh_free(&sink.piece);
  uselocale(previous);
  freelocale(plain);
  return !sink.failed;
}
