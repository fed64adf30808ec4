#include "io/mesh/sink.h"

#include "base/interrupt.h"
#include "io/pipeline.h"

enum { BLOCK_ITEMS = 1 << 14, USUAL_ITEM_BYTES = 50 };

static void flush(vk_sink *sink) {
  sink->failed =
      sink->failed || !vk_text_check(&sink->pending, sink->error) ||
      !vk_output_write(sink->output, sink->pending.data, sink->pending.size, sink->error);
  sink->pending.size = 0;
}

// A walk over the vertices or the faces, a piece at a time.
typedef struct {
  vk_sink *sink;
  vk_mesh_part over;
  vk_item_writer *write;
  const void *context;
  size_t pieces_begun;
  vk_item first; // of the piece
  size_t count;  // of its items
} walk;

// A walk looks at faces and positions, or at all that vertices have.
static bool looks_at(const walk *w, vk_mesh_part part) {
  return w->over == VK_FACES ? part <= VK_FACES : part != VK_FACES;
}

static bool read_part(const char *path, size_t size, vk_text *bytes, vk_error *error) {
  return vk_file_read(path, SIZE_MAX - 1, bytes, error) &&
         (bytes->size == size ||
          vk_fail(error, "the scratch file %s has %zu bytes, not %zu", path, bytes->size, size));
}

static void read_piece(const walk *w, const vk_mesh_piece *piece) {
  vk_sink *sink = w->sink;
  vk_mesh_free(&sink->piece);
  for (vk_mesh_part part = 0; part < VK_PART_COUNT && !sink->failed; part++) {
    size_t count = part == VK_FACES ? piece->faces : piece->vertices + piece->borrowed;
    if (piece->paths[part] && looks_at(w, part))
      sink->failed = !read_part(piece->paths[part], count * vk_mesh_item_size[part],
                                &sink->piece.parts[part], sink->error);
  }
}

static bool next_piece(walk *w) {
  vk_sink *sink = w->sink;
  size_t number = w->pieces_begun++;
  w->first.counts = sink->counts, w->first.mesh = &sink->piece;
  if (!sink->source.pieces) {
    w->count = sink->counts[w->over];
    return number == 0 && !sink->failed;
  }
  if (number == sink->source.piece_count)
    return false;
  const vk_mesh_piece *piece = &sink->source.pieces[number];
  w->count = w->over == VK_FACES ? piece->faces : piece->vertices;
  w->first.first_vertex += number > 0 ? piece[-1].vertices : 0;
  read_piece(w, piece);
  return !sink->failed;
}

// The copy gets all of its room at once, since workers read it while it grows.
static bool fetch_part(const vk_array *array, vk_text *copy, size_t size, vk_error *error) {
  if (!copy->data && !vk_text_reserve(copy, array->memory->bytes))
    return vk_fail_host_memory(error);
  for (size_t step; copy->size < size; copy->size += step) {
    step = vk_least(array->memory->bytes - copy->size, VK_PIECE);
    if (!vk_keep_going(error) ||
        !vk_array_read(array, copy->size, copy->data + copy->size, step, error))
      return false;
  }
  return true;
}

// Brings from the device what the first `items` need. A face may use any vertex.
static bool fetch(const walk *w, size_t items, vk_error *error) {
  vk_sink *sink = w->sink;
  for (vk_mesh_part part = 0; part < VK_PART_COUNT; part++) {
    const vk_array *array = sink->source.arrays[part];
    size_t count = w->over == VK_FACES && part == VK_VERTICES ? sink->counts[part]
                                                              : vk_least(items, sink->counts[part]);
    if (array && looks_at(w, part) &&
        !fetch_part(array, &sink->piece.parts[part], count * vk_mesh_item_size[part], error))
      return false;
  }
  return true;
}

static bool take(void *context, vk_block *block, vk_error *error) {
  return fetch(context, (block->number + 1) * BLOCK_ITEMS, error);
}

static bool work(void *context, vk_block *block, vk_error *error) {
  const walk *w = context;
  vk_item at = w->first;
  size_t end = vk_least((block->number + 1) * BLOCK_ITEMS, w->count);
  vk_text out = block->out; // blocks lie side by side, and would share their cache lines
  locale_t previous = uselocale(w->sink->locale);
  for (at.index = block->number * BLOCK_ITEMS; at.index < end; at.index++)
    w->write(&out, &at, w->context);
  uselocale(previous);
  block->out = out;
  return vk_text_check(&out, error);
}

static bool put(void *context, vk_block *block, vk_error *error) {
  return vk_output_write(((walk *)context)->sink->output, block->out.data, block->out.size, error);
}

void vk_sink_each(vk_sink *sink, vk_mesh_part over, vk_item_writer *write, const void *context) {
  flush(sink);
  for (walk w = {sink, over, write, context}; next_piece(&w);) {
    size_t blocks = vk_pieces_in(w.count, BLOCK_ITEMS), bytes = w.count * USUAL_ITEM_BYTES;
    sink->failed = !vk_pipeline_run((vk_pipeline){take, work, put, &w, blocks, bytes}, sink->error);
  }
}

void vk_sink_visit(vk_sink *sink, void (*visit)(const vk_item *at, void *context), void *context) {
  for (walk w = {sink, VK_VERTICES}; next_piece(&w);) {
    sink->failed = !vk_keep_going(sink->error) || !fetch(&w, w.count, sink->error);
    for (vk_item at = w.first; !sink->failed && at.index < w.count; at.index++)
      visit(&at, context);
  }
}

void vk_put_part(vk_text *out, const vk_item *at, vk_mesh_part part) {
  if (part == VK_FACES) {
    uint32_t face[] = {vk_item_corner(at, 0), vk_item_corner(at, 1), vk_item_corner(at, 2)};
    vk_text_add(out, face, sizeof face);
  } else {
    vk_text_add(out, vk_item_part(at, part), vk_mesh_item_size[part]);
  }
}

void vk_put_floats(vk_text *out, const float v[3]) {
  vk_text_printf(out, " %.9g %.9g %.9g", v[0], v[1], v[2]);
}

void vk_put_color(vk_text *out, const uint8_t color[3]) {
  vk_text_printf(out, " %.4f %.4f %.4f", color[0] / 255., color[1] / 255., color[2] / 255.);
}

void vk_put_face_line(vk_text *out, const vk_item *at, const void *unused) {
  vk_text_printf(out, "3 %u %u %u\n", vk_item_corner(at, 0), vk_item_corner(at, 1),
                 vk_item_corner(at, 2));
}

static size_t count_items(const vk_mesh_source *source, vk_mesh_part part) {
  const vk_array *array = source->arrays[part];
  size_t count = array ? array->memory->bytes / vk_mesh_item_size[part] : 0;
  for (size_t i = 0; i < source->piece_count; i++)
    if (source->pieces[i].paths[part])
      count += part == VK_FACES ? source->pieces[i].faces : source->pieces[i].vertices;
  return count;
}

bool vk_mesh_write(vk_mesh_writer *writer, vk_mesh_source source, vk_output *output,
                   vk_error *error) {
  vk_sink sink = {.source = source, .output = output, .error = error};
  if (!(sink.locale = newlocale(LC_ALL_MASK, "C", (locale_t)0)))
    return vk_fail_host_memory(error);
  locale_t previous = uselocale(sink.locale);
  for (vk_mesh_part part = 0; part < VK_PART_COUNT; part++)
    sink.counts[part] = count_items(&source, part);
  writer(&sink);
  flush(&sink);
  vk_text_free(&sink.pending);
  vk_mesh_free(&sink.piece);
  uselocale(previous);
  freelocale(sink.locale);
  return !sink.failed;
}
