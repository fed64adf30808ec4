// Stanford PLY: text and both byte orders, with elements and properties of any type and order.
#include "base/dtype.h"
#include "base/interrupt.h"
#include "io/mesh/builder.h"
#include "io/mesh/portions.h"
#include "io/mesh/sink.h"

#include <math.h>
#include <string.h>

enum { MOST_ELEMENTS = 64, MOST_PROPERTIES = 1024 };
enum { LINE_END = 2 }; // bytes that an editor may add to a file

typedef enum { X, Y, Z, NX, NY, NZ, RED, GREEN, BLUE, VALUE, CORNERS, UNUSED } role;

static const struct {
  const char *name;
  role role;
} ROLES[] = {
    {"x", X},
    {"y", Y},
    {"z", Z},
    {"nx", NX},
    {"ny", NY},
    {"nz", NZ},
    {"red", RED},
    {"green", GREEN},
    {"blue", BLUE},
    {"diffuse_red", RED},
    {"diffuse_green", GREEN},
    {"diffuse_blue", BLUE},
    {"quality", VALUE},
    {"value", VALUE},
    {"vertex_indices", CORNERS},
    {"vertex_index", CORNERS},
};

typedef struct {
  vk_dtype dtype, count_dtype;
  bool is_list;
  role role;
} property;

typedef struct {
  enum { OTHER, VERTEX, FACE, STRIPS } kind;
  size_t count;
  int first, end; // its properties
  unsigned roles; // a bit for each that it has
} element;

typedef struct {
  vk_scanner scanner;
  enum { UNSTATED, TEXT, LITTLE, BIG } encoding;
  element elements[MOST_ELEMENTS];
  property properties[MOST_PROPERTIES];
  int element_count, property_count;
  size_t vertices;
  double full_color;
  vk_mesh *mesh;
} reader;

// The header -------------------------------------------------------------------------------------

static bool read_type(vk_span word, vk_dtype *dtype, vk_error *error) {
  static const char *const OLD_NAMES[VK_DTYPE_COUNT] = {
      "uchar", "char", "ushort", "short", "uint", "int", "ulong", "long", "float", "double"};
  for (*dtype = 0; *dtype < VK_DTYPE_COUNT; ++*dtype)
    if (vk_word_is(word, OLD_NAMES[*dtype]) || vk_word_is(word, vk_dtypes[*dtype].numpy_name))
      return true;
  return vk_fail_expected(error, "a type such as float or uchar", word);
}

static bool read_property(reader *r, vk_error *error) {
  if (r->element_count == 0 || r->property_count == MOST_PROPERTIES)
    return vk_fail(error, "a property must follow an element, and the limit is %d",
                   MOST_PROPERTIES);
  element *owner = &r->elements[r->element_count - 1];
  property *p = &r->properties[r->property_count];
  vk_span word = vk_scan_word(&r->scanner);
  *p = (property){.is_list = vk_word_is(word, "list"), .role = UNUSED};
  if ((p->is_list && !read_type(vk_scan_word(&r->scanner), &p->count_dtype, error)) ||
      !read_type(p->is_list ? vk_scan_word(&r->scanner) : word, &p->dtype, error))
    return false;
  word = vk_scan_word(&r->scanner);
  for (int i = 0; i < VK_COUNT(ROLES); i++)
    if (vk_word_is(word, ROLES[i].name) && p->is_list == (ROLES[i].role == CORNERS) &&
        (p->is_list ? owner->kind >= FACE : owner->kind == VERTEX))
      p->role = ROLES[i].role;
  if (p->role == RED)
    r->full_color = vk_dtypes[p->dtype].is_float ? 1 : p->dtype == VK_U16 ? 65535 : 255;
  owner->roles |= 1u << p->role;
  owner->end = ++r->property_count;
  return true;
}

static bool read_element(reader *r, vk_error *error) {
  if (r->element_count == MOST_ELEMENTS)
    return vk_fail(error, "it has more kinds of element than the limit of %d", MOST_ELEMENTS);
  element *e = &r->elements[r->element_count++];
  vk_span name = vk_scan_word(&r->scanner);
  *e = (element){.first = r->property_count, .end = r->property_count};
  e->kind = vk_word_is(name, "vertex")      ? VERTEX
            : vk_word_is(name, "face")      ? FACE
            : vk_word_is(name, "tristrips") ? STRIPS
                                            : OTHER;
  if (!vk_scan_count(&r->scanner, "elements", &e->count, error))
    return false;
  r->vertices += e->kind == VERTEX ? e->count : 0;
  return true;
}

static bool read_format(reader *r, vk_error *error) {
  vk_span word = vk_scan_word(&r->scanner);
  r->encoding = vk_word_is(word, "ascii")                  ? TEXT
                : vk_word_is(word, "binary_little_endian") ? LITTLE
                : vk_word_is(word, "binary_big_endian")    ? BIG
                                                           : UNSTATED;
  return r->encoding ||
         vk_fail_expected(error, "ascii, binary_little_endian or binary_big_endian", word);
}

static bool has_three(const element *e, role first) {
  return (e->roles >> first & 7) == 7;
}

static bool check_header(const reader *r, vk_error *error) {
  for (const element *e = r->elements; e < r->elements + r->element_count; e++) {
    if (e->count && e->kind == VERTEX && !has_three(e, X))
      return vk_fail(error, "its vertices lack the property x, y or z");
    if (e->count && e->kind >= FACE && !(e->roles & 1u << CORNERS))
      return vk_fail(error, "its faces lack the list vertex_indices");
  }
  return r->encoding || vk_fail(error, "its header has no format line");
}

static bool read_header(reader *r, vk_error *error) {
  vk_span word = vk_scan_next_word(&r->scanner);
  if (!vk_word_is(word, "ply"))
    return vk_fail_expected(error, "ply", word);
  while (!vk_word_is(word, "end_header")) {
    vk_scan_skip_line(&r->scanner);
    word = vk_scan_next_word(&r->scanner);
    if (word.size == 0)
      return vk_fail_expected(error, "end_header", word);
    if ((vk_word_is(word, "format") && !read_format(r, error)) ||
        (vk_word_is(word, "element") && !read_element(r, error)) ||
        (vk_word_is(word, "property") && !read_property(r, error)))
      return false;
  }
  return check_header(r, error);
}

// The data ---------------------------------------------------------------------------------------

static bool read_number(reader *r, vk_dtype dtype, double *number, vk_error *error) {
  if (r->encoding == TEXT)
    return vk_word_number(vk_scan_next_word(&r->scanner), number, error);
  size_t size = vk_dtypes[dtype].size;
  if ((size_t)(r->scanner.end - r->scanner.at) < size)
    return vk_fail(error, "it is cut short");
  const uint8_t *bytes = (const uint8_t *)r->scanner.at;
  uint64_t bits = 0;
  for (size_t i = 0; i < size; i++)
    bits = bits << 8 | bytes[r->encoding == BIG ? i : size - 1 - i];
  r->scanner.at += size;
  bool is_plain = !vk_dtypes[dtype].is_float && bytes[r->encoding == BIG ? 0 : size - 1] < 128;
  *number = is_plain ? (double)bits : vk_number_load(dtype, &bits).real; // the first is faster
  return true;
}

// In a strip each corner makes a face with the two before it, every other one reversed; -1
// restarts.
static bool add_to_strip(reader *r, vk_polygon *strip, double index, vk_error *error) {
  if (index == -1) {
    strip->count = 0;
    return true;
  }
  if (!vk_mesh_check_index(index, r->vertices, error))
    return false;
  uint32_t *last = strip->corners;
  last[0] = last[1], last[1] = last[2], last[2] = (uint32_t)index;
  if (++strip->count < 3 || last[0] == last[1] || last[1] == last[2] || last[2] == last[0])
    return true;
  vk_polygon face = {0};
  for (int k = 0; k < 3; k++)
    vk_mesh_add_corner(r->mesh, &face, last[strip->count % 2 ? k : 2 - k]);
  return vk_mesh_end_face(r->mesh, &face, error);
}

static bool read_list(reader *r, const element *e, const property *p, vk_error *error) {
  double count = 0, item = 0;
  if (!read_number(r, p->count_dtype, &count, error))
    return false;
  if (!(count >= 0 && count <= VK_MESH_MOST && count == floor(count)))
    return vk_fail(error, "a list cannot have %.15g items", count);
  bool is_face = p->role == CORNERS && e->kind == FACE;
  vk_polygon polygon = {0};
  for (size_t i = 0; i < (size_t)count; i++) {
    if (!read_number(r, p->dtype, &item, error) ||
        (is_face && !vk_mesh_check_index(item, r->vertices, error)))
      return false;
    if (is_face)
      vk_mesh_add_corner(r->mesh, &polygon, (uint32_t)item);
    else if (p->role == CORNERS && !add_to_strip(r, &polygon, item, error))
      return false;
  }
  return !is_face || vk_mesh_end_face(r->mesh, &polygon, error);
}

// MeshLab can write more of a face's colours than its header says. More corners would be a fault.
static bool end_line(reader *r, const element *e, vk_error *error) {
  if (!vk_scan_has_word(&r->scanner))
    return true;
  const property *first = r->properties + e->first, *last = r->properties + e->end - 1;
  if (e->kind != FACE || first->role != CORNERS || last == first)
    return vk_fail_expected(error, "the line to end", vk_scan_word(&r->scanner));
  r->mesh->has_surplus = true;
  vk_scan_skip_line(&r->scanner);
  return true;
}

static bool read_record(reader *r, const element *e, vk_error *error) {
  double values[UNUSED + 1] = {0};
  for (const property *p = r->properties + e->first; p < r->properties + e->end; p++)
    if (!(p->is_list ? read_list(r, e, p, error)
                     : read_number(r, p->dtype, &values[p->role], error)))
      return false;
  if (r->encoding == TEXT && !end_line(r, e, error))
    return false;
  if (has_three(e, NX))
    vk_mesh_add_normal(r->mesh, values + NX);
  if (has_three(e, RED))
    vk_mesh_add_color(r->mesh, values + RED, r->full_color);
  if (e->roles & 1u << VALUE)
    vk_text_add(&r->mesh->parts[VK_VALUES], &(float){(float)values[VALUE]}, sizeof(float));
  return e->kind == VERTEX ? vk_mesh_add_vertex(r->mesh, values + X, error) : vk_keep_going(error);
}

typedef struct {
  reader reader; // a copy that no one changes
  const element *element;
} portion_context;

static bool read_portion(const void *context, vk_portion *portion, vk_error *error) {
  const portion_context *c = context;
  reader r = c->reader;
  r.scanner = portion->scanner, r.mesh = &portion->mesh;
  for (size_t i = 0; i < portion->count; i++)
    if (!read_record(&r, c->element, error))
      return false;
  if (r.encoding == TEXT)
    vk_scan_next_line(&r.scanner);
  portion->scanner = r.scanner;
  return true;
}

// Of a binary record, if its corners are three and its other lists empty.
static size_t usual_bytes(const reader *r, const element *e) {
  size_t bytes = 0;
  for (const property *p = r->properties + e->first; p < r->properties + e->end; p++) {
    size_t items = !p->is_list ? 1 : p->role == CORNERS ? 3 : 0;
    bytes += items * vk_dtypes[p->dtype].size + (p->is_list ? vk_dtypes[p->count_dtype].size : 0);
  }
  return bytes;
}

static bool read_records(reader *r, const element *e, vk_error *error) {
  bool is_text = r->encoding == TEXT;
  vk_records records = {e->count, is_text ? 0 : usual_bytes(r, e), is_text, read_portion,
                        NULL,     &(portion_context){*r, e}};
  size_t done;
  if (is_text)
    vk_scan_find_word(&r->scanner);
  if (!vk_read_portions(records, &r->scanner, r->mesh, &done, error))
    return false;
  for (size_t i = done; i < e->count; i++)
    if (!read_record(r, e, error)) {
      const char *kind = (const char *[]){"element", "vertex", "face", "strip"}[e->kind];
      vk_error_prefix(error, "%s %zu of %zu: ", kind, i + 1, e->count);
      return is_text && vk_fail_at_line(&r->scanner, error);
    }
  return true;
}

bool vk_ply_read(vk_span file, vk_mesh *mesh, vk_error *error) {
  reader r = {.scanner = vk_scan(file), .mesh = mesh};
  if (!read_header(&r, error))
    return vk_fail_at_line(&r.scanner, error);
  vk_scan_next_line(&r.scanner);
  for (const element *e = r.elements; e < r.elements + r.element_count; e++)
    if (e->end > e->first && !read_records(&r, e, error))
      return false;
  if (r.encoding == TEXT && vk_scan_find_word(&r.scanner))
    return vk_fail(error, "line %zu: it goes on after the elements of its header", r.scanner.line);
  mesh->has_surplus |= r.scanner.end - r.scanner.at > LINE_END;
  return vk_mesh_finish(mesh, error);
}

// Writing ----------------------------------------------------------------------------------------

// MeshLab shows a property named quality as a vertex's value.
static void write_header(vk_sink *sink, const char *encoding) {
  static const char *const PROPERTIES[VK_PART_COUNT] = {
      [VK_NORMALS] = "property float nx\nproperty float ny\nproperty float nz\n",
      [VK_VALUES] = "property float quality\n",
      [VK_COLORS] = "property uchar red\nproperty uchar green\nproperty uchar blue\n"};
  vk_text_printf(&sink->pending,
                 "ply\nformat %s 1.0\ncomment From Voxkiln\nelement vertex %zu\n"
                 "property float x\nproperty float y\nproperty float z\n",
                 encoding, sink->counts[VK_VERTICES]);
  for (vk_mesh_part part = VK_NORMALS; part < VK_PART_COUNT; part++)
    vk_text_puts(&sink->pending, sink->counts[part] ? PROPERTIES[part] : "");
  vk_text_printf(&sink->pending,
                 "element face %zu\nproperty list uchar int vertex_indices\nend_header\n",
                 sink->counts[VK_FACES]);
}

static void put_vertex(vk_text *out, const vk_item *at, const void *unused) {
  for (vk_mesh_part part = 0; part < VK_PART_COUNT; part++)
    if (part != VK_FACES && at->counts[part])
      vk_put_part(out, at, part);
}

static void put_face(vk_text *out, const vk_item *at, const void *unused) {
  vk_text_add(out, "\3", 1);
  vk_put_part(out, at, VK_FACES);
}

void vk_ply_write(vk_sink *sink) {
  write_header(sink, "binary_little_endian");
  vk_sink_each(sink, VK_VERTICES, put_vertex, NULL);
  vk_sink_each(sink, VK_FACES, put_face, NULL);
}

static void put_vertex_line(vk_text *out, const vk_item *at, const void *unused) {
  vk_put_floats(out, vk_item_part(at, VK_VERTICES));
  if (at->counts[VK_NORMALS])
    vk_put_floats(out, vk_item_part(at, VK_NORMALS));
  if (at->counts[VK_VALUES])
    vk_text_printf(out, " %.9g", *(const float *)vk_item_part(at, VK_VALUES));
  if (at->counts[VK_COLORS]) {
    const uint8_t *color = vk_item_part(at, VK_COLORS);
    vk_text_printf(out, " %d %d %d", color[0], color[1], color[2]);
  }
  vk_text_puts(out, "\n");
}

void vk_ply_write_text(vk_sink *sink) {
  write_header(sink, "ascii");
  vk_sink_each(sink, VK_VERTICES, put_vertex_line, NULL);
  vk_sink_each(sink, VK_FACES, vk_put_face_line, NULL);
}
