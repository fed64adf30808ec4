#include "io/mesh/sink.h"

#include "io/pipeline.h"

#include <string.h>

enum { BLOCK_ITEMS = 1 << 14, USUAL_ITEM_BYTES = 50, FETCH_BYTES = 1 << 22 };

static void flush(vk_sink *sink) {
  sink->failed =
      sink->failed || !vk_text_check(&sink->pending, sink->error) ||
      !vk_output_write(sink->output, sink->pending.data, sink->pending.size, sink->error);
  sink->pending.size = 0;
}

// A walk over the vertices or the faces of one piece. A block is a run of them.
typedef struct {
  vk_sink *sink;
  vk_mesh_part over;
  vk_item_writer *write; // with `context`; or else
  void (*visit)(const vk_item *at, void *findings);
  const void *context;
  void *findings;
  vk_mesh piece;                          // as much as is held on the host
  size_t count, first_vertex, first_item; // of the piece
} walk;

static bool looks_at(const walk *w, vk_mesh_part part) {
  return w->sink->counts[part] > 0 && (part == VK_FACES) == (w->over == VK_FACES);
}

static size_t items_in(const walk *w, const vk_block *block) {
  return vk_least(w->count - block->number * BLOCK_ITEMS, BLOCK_ITEMS);
}

static bool take(void *context, vk_block *block, vk_error *error) {
  const walk *w = context;
  for (vk_mesh_part part = 0; part < VK_PART_COUNT; part++) {
    const vk_array *array = w->sink->source.arrays[part];
    size_t size = vk_mesh_item_size[part], offset = block->number * BLOCK_ITEMS * size;
    if (!looks_at(w, part))
      continue;
    if (!array)
      vk_text_add(&block->in, w->piece.parts[part].data + offset, items_in(w, block) * size);
    else if (!vk_block_take(block, array, offset, items_in(w, block) * size, error))
      return false;
  }
  return vk_text_check(&block->in, error);
}

static vk_item first_item(const walk *w, const vk_block *block) {
  vk_item at = {.counts = w->sink->counts,
                .positions = (const float *)w->piece.parts[VK_VERTICES].data,
                .first_vertex = w->first_vertex,
                .first_item = w->first_item + block->number * BLOCK_ITEMS};
  const char *next = block->in.data;
  for (vk_mesh_part part = 0; part < VK_PART_COUNT; part++)
    if (looks_at(w, part))
      at.parts[part] = next, next += items_in(w, block) * vk_mesh_item_size[part];
  return at;
}

static bool work(void *context, vk_block *block, vk_error *error) {
  const walk *w = context;
  size_t count = w->write ? items_in(w, block) : 0;
  vk_text out = block->out; // blocks lie side by side, and would share their cache lines
  locale_t previous = uselocale(w->sink->locale);
  for (vk_item at = first_item(w, block); at.index < count; at.index++)
    w->write(&out, &at, w->context);
  uselocale(previous);
  block->out = out;
  return vk_text_check(&out, error);
}

static bool put(void *context, vk_block *block, vk_error *error) {
  const walk *w = context;
  for (vk_item at = first_item(w, block); w->visit && at.index < items_in(w, block); at.index++)
    w->visit(&at, w->findings);
  return vk_output_write(w->sink->output, block->out.data, block->out.size, error);
}

static bool walk_piece(walk *w, vk_error *error) {
  size_t blocks = vk_pieces_in(w->count, BLOCK_ITEMS), bytes = w->count * USUAL_ITEM_BYTES;
  return vk_pipeline_run((vk_pipeline){take, work, put, w, blocks, bytes}, error);
}

static bool read_piece(walk *w, const vk_mesh_piece *piece, vk_error *error) {
  for (vk_mesh_part part = 0; part < VK_PART_COUNT; part++) {
    size_t count = part == VK_FACES ? piece->faces : piece->vertices + piece->borrowed;
    size_t size = count * vk_mesh_item_size[part];
    const char *path = piece->paths[part];
    vk_text *bytes = &w->piece.parts[part];
    if (!path || !(looks_at(w, part) || (part == VK_VERTICES && w->sink->needs_positions)))
      continue;
    if (!vk_file_read(path, SIZE_MAX - 1, bytes, error))
      return false;
    if (bytes->size != size)
      return vk_fail(error, "the scratch file %s has %zu bytes, not %zu", path, bytes->size, size);
  }
  return true;
}

// On all cores, since most of its time goes on the first touch of each page.
static bool fetch_some_positions(void *context, vk_block *block, vk_error *error) {
  const walk *w = context;
  const vk_memory *memory = w->sink->source.arrays[VK_VERTICES]->memory;
  size_t offset = block->number * FETCH_BYTES, size = vk_least(memory->bytes - offset, FETCH_BYTES);
  char *to = memset(w->piece.parts[VK_VERTICES].data + offset, 0, size);
  return memory->device->ops->transfer(memory->device, to, (const char *)memory->address + offset,
                                       size, error);
}

static bool fetch_positions(walk *w, vk_error *error) {
  const vk_memory *memory = w->sink->source.arrays[VK_VERTICES]->memory;
  size_t count = vk_pieces_in(memory->bytes, FETCH_BYTES);
  return (vk_text_extend(&w->piece.parts[VK_VERTICES], memory->bytes) ||
          vk_fail_host_memory(error)) &&
         memory->device->ops->sync(memory->device, error) &&
         vk_pipeline_run((vk_pipeline){NULL, fetch_some_positions, NULL, w, count}, error);
}

static void walk_all(walk w) {
  vk_sink *sink = w.sink;
  if (sink->source.piece_count == 0 && sink->counts[w.over] > 0 && !sink->failed) {
    w.count = sink->counts[w.over];
    sink->failed = (sink->needs_positions && !fetch_positions(&w, sink->error)) ||
                   !walk_piece(&w, sink->error);
    vk_mesh_free(&w.piece);
  }
  for (size_t i = 0; i < sink->source.piece_count && !sink->failed; i++) {
    const vk_mesh_piece *piece = &sink->source.pieces[i];
    w.count = w.over == VK_FACES ? piece->faces : piece->vertices;
    sink->failed = !read_piece(&w, piece, sink->error) || !walk_piece(&w, sink->error);
    w.first_vertex += piece->vertices;
    w.first_item += w.count;
    vk_mesh_free(&w.piece);
  }
}

void vk_sink_each(vk_sink *sink, vk_mesh_part over, vk_item_writer *write, const void *context) {
  flush(sink);
  walk_all((walk){sink, over, .write = write, .context = context});
}

void vk_sink_visit(vk_sink *sink, void (*visit)(const vk_item *at, void *context), void *context) {
  walk_all((walk){sink, VK_VERTICES, .visit = visit, .findings = context});
}

void vk_put_part(vk_text *out, const vk_item *at, vk_mesh_part part) {
  if (part == VK_FACES) {
    uint32_t face[] = {vk_item_corner(at, 0), vk_item_corner(at, 1), vk_item_corner(at, 2)};
    vk_text_add(out, face, sizeof face);
  } else {
    vk_text_add(out, vk_item_part(at, part), vk_mesh_item_size[part]);
  }
}

static void put_part(vk_text *out, const vk_item *at, const void *part) {
  vk_put_part(out, at, *(const vk_mesh_part *)part);
}

void vk_sink_part(vk_sink *sink, vk_mesh_part part) {
  if (sink->counts[part] > 0)
    vk_sink_each(sink, part == VK_FACES ? VK_FACES : VK_VERTICES, put_part, &part);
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
  uselocale(previous);
  freelocale(sink.locale);
  return !sink.failed;
}
