// STL, binary and text. Its normals are left unread: the order of the corners says the same.
#include "base/interrupt.h"
#include "io/mesh/portions.h"
#include "io/mesh/sink.h"
#include "io/mesh/welder.h"

#include <math.h>
#include <string.h>

enum { TITLE = 80, HEADER = TITLE + 4, RECORD = 50, FACET_LINES = 7 };
enum { AHEAD = 16 }; // records that the welder hears of early

// From `first` to before `count`.
static bool read_records(const char *records, size_t first, size_t count, vk_welder *welder,
                         vk_error *error) {
  for (size_t i = first; i < count; i++) {
    if (!vk_keep_going(error))
      return false;
    float numbers[4][3];
    memcpy(numbers, records + (i + AHEAD < count ? i + AHEAD : i) * RECORD, sizeof numbers);
    for (int k = 1; k < 4; k++)
      vk_welder_expect(welder, numbers[k]);
    memcpy(numbers, records + i * RECORD, sizeof numbers);
    for (int k = 1; k < 4; k++)
      if (!vk_welder_add_corner(welder, (double[]){numbers[k][0], numbers[k][1], numbers[k][2]},
                                error))
        return vk_fail_within(error, "triangle %zu: ", i + 1);
  }
  return true;
}

static bool read_binary_portion(const void *unused, vk_portion *portion, vk_error *error) {
  vk_welder welder = {&portion->mesh};
  bool ok = read_records(portion->scanner.at, 0, portion->count, &welder, error);
  portion->scanner.at += portion->count * RECORD;
  vk_welder_free(&welder);
  return ok;
}

static bool weld_portion(void *welder, const vk_portion *portion, vk_error *error) {
  return vk_welder_add_mesh(welder, &portion->mesh, error);
}

static bool read_binary(const char *bytes, size_t count, vk_welder *welder, vk_error *error) {
  vk_scanner s = {bytes, bytes + count * RECORD};
  vk_records records = {count, RECORD, 0, read_binary_portion, weld_portion, welder};
  size_t done;
  return vk_read_portions(records, &s, welder->mesh, &done, error) &&
         read_records(bytes, done, count, welder, error);
}

static bool expect(vk_scanner *s, const char *keyword, vk_error *error) {
  vk_span word = vk_scan_next_word(s);
  return vk_word_is(word, keyword) || vk_fail_expected(error, keyword, word);
}

static bool read_facet(vk_scanner *s, vk_welder *welder, vk_error *error) {
  vk_span word = vk_scan_next_word(s);
  for (int skipped = 0; skipped < 4 && !vk_word_is(word, "outer"); skipped++)
    word = vk_scan_next_word(s);
  if (!vk_word_is(word, "outer"))
    return vk_fail_expected(error, "outer loop", word);
  bool ok = expect(s, "loop", error) && vk_keep_going(error);
  for (int k = 0; ok && k < 3; k++) {
    double position[3];
    ok = expect(s, "vertex", error) && vk_scan_numbers(s, position, 3, error) &&
         vk_welder_add_corner(welder, position, error);
  }
  return ok && expect(s, "endloop", error) && expect(s, "endfacet", error);
}

static bool read_text_portion(const void *unused, vk_portion *portion, vk_error *error) {
  vk_scanner *s = &portion->scanner;
  vk_welder welder = {&portion->mesh};
  bool ok = true;
  for (size_t i = 0; ok && i < portion->count; i++)
    ok = expect(s, "facet", error) && read_facet(s, &welder, error);
  if (!vk_scan_has_word(s))
    vk_scan_next_line(s);
  vk_welder_free(&welder);
  return ok;
}

// Only the first solid is read in portions, since each of many small ones would be a wrong guess.
static bool read_solids(vk_scanner *s, vk_welder *welder, vk_error *error) {
  vk_records facets = {SIZE_MAX, 0, FACET_LINES, read_text_portion, weld_portion, welder};
  for (size_t done; vk_scan_find_word(s); facets.count = 0) {
    if (!expect(s, "solid", error))
      return false;
    vk_scan_next_line(s);
    if (!vk_read_portions(facets, s, welder->mesh, &done, error))
      return false;
    vk_span word;
    while (vk_word_is(word = vk_scan_next_word(s), "facet"))
      if (!read_facet(s, welder, error))
        return false;
    if (!vk_word_is(word, "endsolid"))
      return vk_fail_expected(error, "facet or endsolid", word);
    vk_scan_skip_line(s);
  }
  return true;
}

// A binary file's title may start with "solid" too, but its count or its first records have a zero.
static bool is_text(vk_span file) {
  vk_scanner s = vk_scan(file);
  return vk_word_is(vk_scan_next_word(&s), "solid") &&
         !memchr(file.start, 0, file.size < 512 ? file.size : 512);
}

static uint32_t count_triangles(vk_span file) {
  uint32_t count = 0;
  if (file.size >= HEADER)
    memcpy(&count, file.start + TITLE, sizeof count);
  return count;
}

bool vk_stl_is_binary(vk_span file) {
  return file.size == HEADER + (size_t)RECORD * count_triangles(file);
}

static bool read_either(vk_span file, vk_welder *welder, vk_error *error) {
  uint32_t count = count_triangles(file);
  size_t promised = HEADER + (size_t)RECORD * count;
  if (!vk_stl_is_binary(file) && is_text(file)) {
    vk_scanner s = vk_scan(file);
    return read_solids(&s, welder, error) || vk_fail_at_line(&s, error);
  }
  if (file.size < promised || file.size >= promised + RECORD) // a few bytes of padding do no harm
    return vk_fail(error,
                   "it is %s, or no STL file: text starts with 'solid', and a binary file of %u "
                   "triangles has %zu bytes, not %zu",
                   file.size < promised ? "cut short" : "miscounted", count, promised, file.size);
  return read_binary(file.start + HEADER, count, welder, error);
}

bool vk_stl_read(vk_span file, vk_mesh *mesh, vk_error *error) {
  vk_welder welder = {mesh};
  bool ok = read_either(file, &welder, error) && vk_welder_finish(&welder, error);
  vk_welder_free(&welder);
  return ok;
}

// The normal, and then the corners.
static void get_facet(const vk_item *at, float facet[4][3]) {
  const uint32_t *face = vk_item_part(at, VK_FACES);
  for (int k = 0; k < 3; k++)
    memcpy(facet[k + 1], at->positions + 3 * (size_t)face[k], sizeof facet[0]);
  const float *a = facet[1], *b = facet[2], *c = facet[3];
  double n[3];
  for (int k = 0, u = 1, v = 2; k < 3; k++, u = v, v = (v + 1) % 3)
    n[k] = ((double)b[u] - a[u]) * ((double)c[v] - a[v]) -
           ((double)b[v] - a[v]) * ((double)c[u] - a[u]);
  double length = sqrt(n[0] * n[0] + n[1] * n[1] + n[2] * n[2]);
  for (int k = 0; k < 3; k++)
    facet[0][k] = length > 0 ? (float)(n[k] / length) : 0;
}

static void put_record(vk_text *out, const vk_item *at, const void *unused) {
  float record[5][3] = {0};
  get_facet(at, record);
  vk_text_add(out, record, RECORD);
}

void vk_stl_write(vk_sink *sink) {
  uint32_t count = (uint32_t)sink->counts[VK_FACES];
  vk_text_printf(&sink->pending, "%-*s", TITLE, "Binary STL from Voxkiln");
  vk_text_add(&sink->pending, &count, sizeof count);
  sink->needs_positions = true;
  vk_sink_each(sink, VK_FACES, put_record, NULL);
}

static void put_facet(vk_text *out, const vk_item *at, const void *unused) {
  float facet[4][3];
  get_facet(at, facet);
  for (int k = 0; k < 4; k++) {
    vk_text_puts(out, k == 0   ? "\nfacet normal"
                      : k == 1 ? "\n outer loop\n  vertex"
                               : "\n  vertex");
    vk_put_floats(out, facet[k]);
  }
  vk_text_puts(out, "\n endloop\nendfacet");
}

void vk_stl_write_text(vk_sink *sink) {
  vk_text_puts(&sink->pending, "solid mesh");
  sink->needs_positions = true;
  vk_sink_each(sink, VK_FACES, put_facet, NULL);
  vk_text_puts(&sink->pending, "\nendsolid mesh\n");
}
