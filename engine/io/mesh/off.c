// Geomview's OFF, as text, with its prefixes for normals (N), colours (C) and textures (ST).
#include "io/mesh/builder.h"
#include "io/mesh/scanner.h"
#include "io/mesh/sink.h"

#include <string.h>
#include <strings.h>

typedef struct {
  bool has_normals, has_colors;
  size_t vertices, faces;
} header;

static bool take_prefix(vk_span *word, const char *prefix) {
  size_t size = strlen(prefix);
  bool has = word->size >= size && strncasecmp(word->start, prefix, size) == 0;
  if (has)
    word->start += size, word->size -= size;
  return has;
}

// The keyword may be missing, and in ModelNet's files the first count is glued to it.
static bool read_header(vk_scanner *s, header *h, vk_error *error) {
  vk_span whole = vk_scan_next_word(s), word = whole;
  take_prefix(&word, "ST");
  h->has_colors = take_prefix(&word, "C");
  h->has_normals = take_prefix(&word, "N");
  h->has_colors |= take_prefix(&word, "C");
  bool is_count = whole.size > 0 && whole.start[0] >= '0' && whole.start[0] <= '9' &&
                  whole.start[whole.size - 1] <= '9';
  if (!take_prefix(&word, "OFF") && !is_count)
    return vk_fail_expected(error, "OFF, COFF or NOFF", whole);
  s->at = word.start;
  vk_scanner ahead = *s;
  if (vk_word_is(vk_scan_word(&ahead), "BINARY"))
    return vk_fail(error, "binary OFF is not read; save it as text");
  vk_scan_find_word(s);
  return vk_scan_count(s, "vertices", &h->vertices, error) &&
         vk_scan_count(s, "faces", &h->faces, error);
}

static bool read_vertex(vk_scanner *s, const header *h, vk_mesh *mesh, vk_error *error) {
  double v[3];
  if (!vk_scan_numbers(s, v, 3, error) || !vk_mesh_add_vertex(mesh, v, error) ||
      (h->has_normals && !vk_scan_numbers(s, v, 3, error)))
    return false;
  if (h->has_normals)
    vk_mesh_add_normal(mesh, v);
  // A lone number in its place is an index into a colour map, which the file does not have.
  if (h->has_colors && vk_scan_numbers(s, v, 3, error))
    vk_mesh_add_color(mesh, v, vk_mesh_color_scale(v));
  return true;
}

static bool read_face(vk_scanner *s, const header *h, vk_mesh *mesh, vk_error *error) {
  vk_polygon polygon = {0};
  size_t corners = 0;
  if (!vk_scan_count(s, "corners", &corners, error))
    return false;
  while (polygon.count < corners) {
    double index = 0;
    if (!vk_scan_numbers(s, &index, 1, error) || !vk_mesh_check_index(index, h->vertices, error))
      return false;
    vk_mesh_add_corner(mesh, &polygon, (uint32_t)index);
  }
  return vk_mesh_end_face(mesh, &polygon, error);
}

static bool read_lines(vk_scanner *s, vk_mesh *mesh, vk_error *error) {
  header h = {0};
  if (!read_header(s, &h, error))
    return false;
  for (size_t i = 0;; i++) {
    vk_scan_skip_line(s);
    bool has_more = vk_scan_find_word(s), is_done = i == h.vertices + h.faces;
    if (has_more == is_done)
      return vk_fail(error, "it %s the %zu vertices and %zu faces of its header",
                     has_more ? "goes on after" : "is cut short of", h.vertices, h.faces);
    if (is_done)
      return true;
    if (!(i < h.vertices ? read_vertex : read_face)(s, &h, mesh, error))
      return false;
  }
}

bool vk_off_read(vk_span file, vk_mesh *mesh, vk_error *error) {
  vk_scanner s = vk_scan(file);
  return read_lines(&s, mesh, error) ? vk_mesh_finish(mesh, error) : vk_fail_at_line(&s, error);
}

static void put_vertex(vk_text *out, const vk_item *at, const void *unused) {
  vk_put_floats(out, vk_item_part(at, VK_VERTICES));
  if (at->counts[VK_COLORS])
    vk_put_color(out, vk_item_part(at, VK_COLORS));
  vk_text_puts(out, at->counts[VK_COLORS] ? " 1.0\n" : "\n");
}

void vk_off_write(vk_sink *sink) {
  vk_text_printf(&sink->pending, "%sOFF\n%zu %zu 0\n", sink->counts[VK_COLORS] ? "C" : "",
                 sink->counts[VK_VERTICES], sink->counts[VK_FACES]);
  vk_sink_each(sink, VK_VERTICES, put_vertex, NULL);
  vk_sink_each(sink, VK_FACES, vk_put_face_line, NULL);
}
