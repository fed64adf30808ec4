// The <mesh> element of a 3MF model. The rest of the model, and its package, are Lua's.
#include "io/mesh/builder.h"
#include "io/mesh/scanner.h"
#include "io/mesh/sink.h"
#include "io/transfer.h"
#include "io/xml.h"

#include <string.h>

typedef struct {
  XML_Parser expat;
  vk_text positions, corners; // f64 until they are placed, and u32; three for each item
  vk_error *error;
} reader;

static size_t vertex_count(const reader *r) {
  return r->positions.size / sizeof(double[3]);
}

static bool find_numbers(const char **attributes, const char *const names[3], double numbers[3],
                         vk_error *error) {
  for (int k = 0; k < 3; k++) {
    const char **pair = attributes;
    while (*pair && strcmp(*pair, names[k]) != 0)
      pair += 2;
    if (!*pair)
      return vk_fail(error, "an element of its mesh lacks the attribute %s", names[k]);
    vk_scanner value = vk_scan(vk_span_of(pair[1]));
    if (!vk_scan_numbers(&value, &numbers[k], 1, error))
      return false;
    if (vk_scan_has_word(&value))
      return vk_fail_expected(error, "a number", vk_span_of(pair[1]));
  }
  return true;
}

static bool read_vertex(reader *r, const char **attributes) {
  static const char *const NAMES[] = {"x", "y", "z"};
  double position[3];
  if (!find_numbers(attributes, NAMES, position, r->error))
    return false;
  vk_text_add(&r->positions, position, sizeof position);
  return vk_text_check(&r->positions, r->error);
}

static bool read_triangle(reader *r, const char **attributes) {
  static const char *const NAMES[] = {"v1", "v2", "v3"};
  double corners[3];
  if (!find_numbers(attributes, NAMES, corners, r->error))
    return false;
  for (int k = 0; k < 3; k++) {
    if (!vk_mesh_check_index(corners[k], vertex_count(r), r->error))
      return false;
    vk_text_add(&r->corners, &(uint32_t){(uint32_t)corners[k]}, sizeof(uint32_t));
  }
  return vk_text_check(&r->corners, r->error);
}

static void on_start(void *data, const char *name, const char **attributes) {
  reader *r = data;
  const char *colon = strchr(name, ':'), *own = colon ? colon + 1 : name;
  if ((strcmp(own, "vertex") == 0 && !read_vertex(r, attributes)) ||
      (strcmp(own, "triangle") == 0 && !read_triangle(r, attributes)))
    XML_StopParser(r->expat, XML_FALSE);
}

static bool mirrors(const double *m) {
  return m[0] * (m[5] * m[10] - m[6] * m[9]) - m[1] * (m[4] * m[10] - m[6] * m[8]) +
             m[2] * (m[4] * m[9] - m[5] * m[8]) <
         0;
}

static bool add_vertices(vk_mesh *mesh, const reader *r, const double *map) {
  for (size_t i = 0; i < vertex_count(r); i++) {
    const double *p = (const double *)r->positions.data + 3 * i;
    double placed[3];
    for (size_t k = 0; k < 3; k++) {
      const double *row = map + 4 * k;
      placed[k] = row[0] * p[0] + row[1] * p[1] + row[2] * p[2] + row[3];
    }
    if (!vk_mesh_add_vertex(mesh, placed, r->error))
      return false;
  }
  return true;
}

// A mirrored copy still faces outward.
static bool add_copy(vk_mesh *mesh, const reader *r, vk_3mf_object object, const double *map) {
  uint32_t base = (uint32_t)vk_mesh_count(mesh, VK_VERTICES);
  int second = mirrors(map) ? 2 : 1;
  if (!add_vertices(mesh, r, map))
    return false;
  for (size_t i = 0, gap = 0; i < r->corners.size / sizeof(uint32_t[3]); i++) {
    while (gap < object.gap_count && i > object.gaps[2 * gap + 1])
      gap++;
    const uint32_t *c = (const uint32_t *)r->corners.data + 3 * i;
    uint32_t face[] = {base + c[0], base + c[second], base + c[3 - second]};
    if (gap == object.gap_count || i < object.gaps[2 * gap])
      vk_text_add(&mesh->parts[VK_FACES], face, sizeof face);
  }
  return vk_text_check(&mesh->parts[VK_FACES], r->error);
}

// A small file can ask for any number of copies.
static bool has_room(const reader *r, size_t copies) {
  size_t faces = r->corners.size / sizeof(uint32_t[3]);
  return (vertex_count(r) * copies <= VK_MESH_MOST && faces * copies <= VK_MESH_MOST) ||
         vk_fail(r->error, "it has more vertices or faces than the limit of 2^31 - 1");
}

bool vk_mesh_add_3mf(vk_mesh *mesh, vk_3mf_object object, vk_error *error) {
  reader r = {XML_ParserCreate(NULL), .error = error};
  if (!r.expat)
    return vk_fail_host_memory(error);
  XML_SetUserData(r.expat, &r);
  XML_SetStartElementHandler(r.expat, on_start);
  bool ok = vk_xml_feed(r.expat, vk_span_of("<mesh>"), false, error) &&
            vk_xml_feed(r.expat, object.text, false, error) &&
            vk_xml_feed(r.expat, vk_span_of("</mesh>"), true, error) && has_room(&r, object.copies);
  for (size_t i = 0; ok && i < object.copies; i++)
    ok = add_copy(mesh, &r, object, object.maps + 12 * i);
  XML_ParserFree(r.expat);
  vk_text_free(&r.positions);
  vk_text_free(&r.corners);
  return ok;
}

static void put_vertex(vk_text *out, const vk_item *at, const void *unused) {
  const float *p = vk_item_part(at, VK_VERTICES);
  vk_text_printf(out, "<vertex x=\"%.9g\" y=\"%.9g\" z=\"%.9g\"/>\n", p[0], p[1], p[2]);
}

// The format forbids a triangle that has a vertex twice. It has no area.
static void put_triangle(vk_text *out, const vk_item *at, const void *unused) {
  uint32_t a = vk_item_corner(at, 0), b = vk_item_corner(at, 1), c = vk_item_corner(at, 2);
  if (a == b || b == c || c == a)
    return;
  vk_text_printf(out, "<triangle v1=\"%u\" v2=\"%u\" v3=\"%u\"", a, b, c);
  if (at->counts[VK_COLORS] > 0)
    vk_text_printf(out, " pid=\"2\" p1=\"%u\" p2=\"%u\" p3=\"%u\"", a, b, c);
  vk_text_puts(out, "/>\n");
}

static void put_color(vk_text *out, const vk_item *at, const void *unused) {
  const uint8_t *c = vk_item_part(at, VK_COLORS);
  vk_text_printf(out, "<m:color color=\"#%02X%02X%02X\"/>\n", c[0], c[1], c[2]);
}

void vk_3mf_write_colors(vk_sink *sink) {
  vk_text_puts(&sink->pending, "<m:colorgroup id=\"2\">\n");
  vk_sink_each(sink, VK_VERTICES, put_color, NULL);
  vk_text_puts(&sink->pending, "</m:colorgroup>\n");
}

void vk_3mf_write(vk_sink *sink) {
  vk_text_puts(&sink->pending, "<mesh>\n<vertices>\n");
  vk_sink_each(sink, VK_VERTICES, put_vertex, NULL);
  vk_text_puts(&sink->pending, "</vertices>\n<triangles>\n");
  vk_sink_each(sink, VK_FACES, put_triangle, NULL);
  vk_text_puts(&sink->pending, "</triangles>\n</mesh>\n");
}
