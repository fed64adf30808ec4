// The <mesh> element of a 3MF model. The rest of the model, and its package, are Lua's.
#include "io/mesh/builder.h"
#include "io/mesh/scanner.h"
#include "io/mesh/sink.h"
#include "io/xml.h"

#include <string.h>

typedef struct {
  XML_Parser expat;
  vk_mesh *mesh;
  vk_error *error;
} reader;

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

static bool add_triangle(vk_mesh *mesh, const double corners[3], vk_error *error) {
  vk_polygon polygon = {0};
  for (int k = 0; k < 3; k++) {
    if (!vk_mesh_check_index(corners[k], vk_mesh_count(mesh, VK_VERTICES), error))
      return false;
    vk_mesh_add_corner(mesh, &polygon, (uint32_t)corners[k]);
  }
  return vk_mesh_end_face(mesh, &polygon, error);
}

static void on_start(void *data, const char *name, const char **attributes) {
  static const char *const POSITION[] = {"x", "y", "z"}, *const CORNERS[] = {"v1", "v2", "v3"};
  const reader *r = data;
  const char *colon = strchr(name, ':'), *own = colon ? colon + 1 : name;
  double v[3];
  bool ok = true;
  if (strcmp(own, "vertex") == 0)
    ok =
        find_numbers(attributes, POSITION, v, r->error) && vk_mesh_add_vertex(r->mesh, v, r->error);
  else if (strcmp(own, "triangle") == 0)
    ok = find_numbers(attributes, CORNERS, v, r->error) && add_triangle(r->mesh, v, r->error);
  if (!ok)
    XML_StopParser(r->expat, XML_FALSE);
}

bool vk_3mf_read(vk_span file, vk_mesh *mesh, vk_error *error) {
  reader r = {XML_ParserCreate(NULL), mesh, error};
  if (!r.expat)
    return vk_fail_host_memory(error);
  XML_SetUserData(r.expat, &r);
  XML_SetStartElementHandler(r.expat, on_start);
  bool ok = vk_xml_feed(r.expat, vk_span_of("<mesh>"), false, error) &&
            vk_xml_feed(r.expat, file, false, error) &&
            vk_xml_feed(r.expat, vk_span_of("</mesh>"), true, error);
  XML_ParserFree(r.expat);
  return ok && vk_mesh_finish(mesh, error);
}

static void put_vertex(vk_text *out, const vk_item *at, const void *unused) {
  const float *p = vk_item_part(at, VK_VERTICES);
  vk_text_printf(out, "<vertex x=\"%.9g\" y=\"%.9g\" z=\"%.9g\"/>\n", p[0], p[1], p[2]);
}

// The format forbids a triangle that has a vertex twice. It has no area.
static void put_triangle(vk_text *out, const vk_item *at, const void *unused) {
  uint32_t a = vk_item_corner(at, 0), b = vk_item_corner(at, 1), c = vk_item_corner(at, 2);
  if (a != b && b != c && c != a)
    vk_text_printf(out, "<triangle v1=\"%u\" v2=\"%u\" v3=\"%u\"/>\n", a, b, c);
}

void vk_3mf_write(vk_sink *sink) {
  vk_text_puts(&sink->pending, "<mesh>\n<vertices>\n");
  vk_sink_each(sink, VK_VERTICES, put_vertex, NULL);
  vk_text_puts(&sink->pending, "</vertices>\n<triangles>\n");
  vk_sink_each(sink, VK_FACES, put_triangle, NULL);
  vk_text_puts(&sink->pending, "</triangles>\n</mesh>\n");
}
