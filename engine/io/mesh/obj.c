// Wavefront OBJ. All objects and groups make one mesh; textures, materials and lines are passed
// over.
#include "io/mesh/builder.h"
#include "io/mesh/portions.h"
#include "io/mesh/sink.h"

#include <math.h>
#include <string.h>

typedef struct {
  vk_scanner scanner;
  vk_mesh *mesh;
  double highest; // a face may use a vertex that comes later, so this is checked at the end
  size_t highest_line;
  bool has_loose_normals; // some corner's normal is not its vertex's
  bool has_other_lines;
  bool is_portion; // so it does not know how many vertices came before
} reader;

// After x, y and z may come a weight, or a colour.
static bool read_vertex(reader *r, vk_error *error) {
  double numbers[6];
  int count = 3;
  bool ok = vk_scan_numbers(&r->scanner, numbers, 3, error);
  while (ok && count < 6 && vk_scan_has_word(&r->scanner))
    ok = vk_scan_numbers(&r->scanner, &numbers[count++], 1, error);
  if (ok && count == 6)
    vk_mesh_add_color(r->mesh, numbers + 3, vk_mesh_color_scale(numbers + 3));
  return ok && vk_mesh_add_vertex(r->mesh, numbers, error);
}

// A normal that cannot be read costs the mesh its normals, and nothing else.
static void read_normal(reader *r, vk_error *ignored) {
  double normal[3];
  if (vk_scan_numbers(&r->scanner, normal, 3, ignored))
    vk_mesh_add_normal(r->mesh, normal);
  else
    r->has_loose_normals = true;
}

// It is v, v/vt, v/vt/vn or v//vn.
static bool read_corner(reader *r, vk_span word, vk_polygon *polygon, vk_error *error) {
  const char *slash = memchr(word.start, '/', word.size), *end = word.start + word.size;
  const char *last = slash ? memchr(slash + 1, '/', (size_t)(end - slash - 1)) : NULL;
  vk_span vertex = {word.start,
                    slash && slash > word.start ? (size_t)(slash - word.start) : word.size};
  r->has_loose_normals |= !last || (size_t)(end - last - 1) != vertex.size ||
                          memcmp(last + 1, vertex.start, vertex.size) != 0;
  double given = 0, known = (double)vk_mesh_count(r->mesh, VK_VERTICES);
  if (!vk_word_number(vertex, &given, error))
    return false;
  double number = given < 0 && !r->is_portion ? known + 1 + given : given;
  if (!(number >= 1 && number <= VK_MESH_MOST && number == floor(number)))
    return vk_fail(error, "the vertex number %.15g is out of range: there are %.0f, counted from 1",
                   given, known);
  if (number > r->highest)
    r->highest = number, r->highest_line = r->scanner.line;
  vk_mesh_add_corner(r->mesh, polygon, (uint32_t)number - 1);
  return true;
}

static bool read_face(reader *r, vk_error *error) {
  vk_polygon polygon = {0};
  while (vk_scan_has_word(&r->scanner))
    if (!read_corner(r, vk_scan_word(&r->scanner), &polygon, error))
      return false;
  polygon.is_cut = r->scanner.at == r->scanner.end;
  return vk_mesh_end_face(r->mesh, &polygon, error);
}

static bool is_name(vk_span word) {
  for (size_t i = 0; i < word.size; i++)
    if (!vk_is_name_char(word.start[i]))
      return false;
  return word.start[0] > '9';
}

static bool read_statement(reader *r, vk_error *error) {
  vk_span keyword = vk_scan_word(&r->scanner);
  if (vk_word_is(keyword, "v"))
    return read_vertex(r, error);
  if (vk_word_is(keyword, "f") || vk_word_is(keyword, "fo"))
    return read_face(r, error);
  if (vk_word_is(keyword, "surf"))
    return vk_fail(error, "it has free-form surfaces; export it as polygons");
  if (vk_word_is(keyword, "vn"))
    read_normal(r, error);
  else
    r->has_other_lines = true;
  return is_name(keyword) || vk_fail_expected(error, "a keyword such as v or f", keyword);
}

// A record is a line.
static bool read_portion(const void *unused, vk_portion *portion, vk_error *error) {
  reader r = {portion->scanner, &portion->mesh, .is_portion = true};
  for (size_t i = 0; i < portion->count; i++, vk_scan_next_line(&r.scanner))
    if (vk_scan_has_word(&r.scanner) && !read_statement(&r, error))
      return false;
  portion->scanner = r.scanner;
  vk_text_add(&portion->notes, &r, sizeof r);
  return true;
}

static bool merge_portion(void *context, const vk_portion *portion, vk_error *error) {
  reader *r = context;
  const reader *own = (const reader *)portion->notes.data;
  if (own->highest > r->highest)
    r->highest = own->highest, r->highest_line = r->scanner.line + own->highest_line;
  r->has_loose_normals |= own->has_loose_normals;
  r->has_other_lines |= own->has_other_lines;
  return vk_mesh_append(r->mesh, &portion->mesh, error);
}

bool vk_obj_read(vk_span file, vk_mesh *mesh, vk_error *error) {
  reader r = {vk_scan(file), mesh};
  vk_records lines = {SIZE_MAX, 0, 1, read_portion, merge_portion, &r};
  size_t done;
  if (!vk_read_portions(lines, &r.scanner, mesh, &done, error))
    return false;
  for (; vk_scan_find_word(&r.scanner); vk_scan_skip_line(&r.scanner))
    if (!read_statement(&r, error))
      return vk_fail_at_line(&r.scanner, error);
  size_t vertices = vk_mesh_count(mesh, VK_VERTICES);
  if (r.highest > (double)vertices)
    return vk_fail(
        error, "line %zu: the vertex number %.0f is out of range: there are %zu, counted from 1",
        r.highest_line, r.highest, vertices);
  if (vertices == 0 && r.has_other_lines)
    return vk_fail(error, "it has no vertices: it is cut short, or no OBJ file");
  if (r.has_loose_normals)
    vk_text_free(&mesh->parts[VK_NORMALS]);
  return vk_mesh_finish(mesh, error);
}

static void put_vertex(vk_text *out, const vk_item *at, const void *unused) {
  vk_text_puts(out, "\nv");
  vk_put_floats(out, vk_item_part(at, VK_VERTICES));
  if (at->counts[VK_COLORS])
    vk_put_color(out, vk_item_part(at, VK_COLORS));
}

static void put_normal(vk_text *out, const vk_item *at, const void *unused) {
  vk_text_puts(out, "\nvn");
  vk_put_floats(out, vk_item_part(at, VK_NORMALS));
}

static void put_face(vk_text *out, const vk_item *at, const void *unused) {
  uint32_t a = vk_item_corner(at, 0) + 1, b = vk_item_corner(at, 1) + 1,
           c = vk_item_corner(at, 2) + 1;
  if (at->counts[VK_NORMALS])
    vk_text_printf(out, "\nf %u//%u %u//%u %u//%u", a, a, b, b, c, c);
  else
    vk_text_printf(out, "\nf %u %u %u", a, b, c);
}

void vk_obj_write(vk_sink *sink) {
  vk_text_puts(&sink->pending, "# From Voxkiln");
  vk_sink_each(sink, VK_VERTICES, put_vertex, NULL);
  if (sink->counts[VK_NORMALS])
    vk_sink_each(sink, VK_VERTICES, put_normal, NULL);
  vk_sink_each(sink, VK_FACES, put_face, NULL);
  vk_text_puts(&sink->pending, "\n");
}
