// Binary glTF 2.0: a JSON chunk, then one buffer with a view for each part. The mesh must already
// be in glTF's metres, with y up.
#include "io/mesh/sink.h"

#include <math.h>

enum { JSON_CHUNK = 0x4e4f534a, BINARY_CHUNK = 0x004e4942, MAGIC = 0x46546c67 };
enum { UNSIGNED_SHORT = 5123, UNSIGNED_INT = 5125, FLOAT = 5126 };
enum { ARRAY_BUFFER = 34962, ELEMENT_ARRAY_BUFFER = 34963 };

static const struct {
  const char *attribute, *type;
  int component;
  size_t bytes; // for a vertex or a face
} VIEWS[VK_PART_COUNT] = {
    [VK_VERTICES] = {"POSITION", "VEC3", FLOAT, 12},
    [VK_FACES] = {NULL, "SCALAR", UNSIGNED_INT, 12},
    [VK_NORMALS] = {"NORMAL", "VEC3", FLOAT, 12},
    [VK_VALUES] = {"_VALUE", "SCALAR", FLOAT, 4},
    [VK_COLORS] = {"COLOR_0", "VEC4", UNSIGNED_SHORT, 8},
};

static void check_value(const vk_item *at, void *is_finite) {
  *(bool *)is_finite &= isfinite(*(const float *)vk_item_part(at, VK_VALUES)) != 0;
}

// glTF forbids empty views, and numbers that are not finite.
static int list_parts(vk_sink *sink, vk_mesh_part parts[VK_PART_COUNT]) {
  bool is_finite = true;
  if (sink->counts[VK_VALUES])
    vk_sink_visit(sink, check_value, &is_finite);
  int count = 0;
  for (vk_mesh_part part = 0; part < VK_PART_COUNT && sink->counts[VK_FACES]; part++)
    if (sink->counts[part] && (part != VK_VALUES || is_finite))
      parts[count++] = part;
  return count;
}

typedef struct {
  float low[3], high[3];
} bounds;

static void widen(const vk_item *at, void *context) {
  const float *p = vk_item_part(at, VK_VERTICES);
  float *low = ((bounds *)context)->low, *high = ((bounds *)context)->high;
  for (int k = 0; k < 3; k++)
    low[k] = p[k] < low[k] ? p[k] : low[k], high[k] = p[k] > high[k] ? p[k] : high[k];
}

static void describe_bounds(vk_sink *sink, vk_text *json) {
  bounds b = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
  vk_sink_visit(sink, widen, &b);
  vk_text_printf(json, ",\"min\":[%.17g,%.17g,%.17g],\"max\":[%.17g,%.17g,%.17g]", b.low[0],
                 b.low[1], b.low[2], b.high[0], b.high[1], b.high[2]);
}

// Returns the buffer's length. The faces are the second of the parts.
static size_t describe(vk_sink *sink, const vk_mesh_part *parts, int count, vk_text *json) {
  vk_text_puts(json, ",\"scene\":0,\"scenes\":[{\"nodes\":[0]}],\"nodes\":[{\"mesh\":0}],"
                     "\"materials\":[{\"pbrMetallicRoughness\":{\"metallicFactor\":0}}],"
                     "\"meshes\":[{\"primitives\":[{\"material\":0,\"indices\":1,\"attributes\":{");
  for (int i = 0; i < count; i++)
    if (parts[i] != VK_FACES)
      vk_text_printf(json, "%s\"%s\":%d", i ? "," : "", VIEWS[parts[i]].attribute, i);
  vk_text_puts(json, "}}]}],\"accessors\":[");
  for (int i = 0; i < count; i++) {
    vk_text_printf(json, "%s{\"bufferView\":%d,\"componentType\":%d,\"type\":\"%s\",\"count\":%zu",
                   i ? "," : "", i, VIEWS[parts[i]].component, VIEWS[parts[i]].type,
                   sink->counts[parts[i]] * (parts[i] == VK_FACES ? 3 : 1));
    if (parts[i] == VK_VERTICES)
      describe_bounds(sink, json);
    vk_text_puts(json, parts[i] == VK_COLORS ? ",\"normalized\":true}" : "}");
  }
  vk_text_puts(json, "],\"bufferViews\":[");
  size_t offset = 0;
  for (int i = 0; i < count; i++) {
    size_t length = sink->counts[parts[i]] * VIEWS[parts[i]].bytes;
    vk_text_printf(json, "%s{\"buffer\":0,\"byteOffset\":%zu,\"byteLength\":%zu,\"target\":%d}",
                   i ? "," : "", offset, length,
                   parts[i] == VK_FACES ? ELEMENT_ARRAY_BUFFER : ARRAY_BUFFER);
    offset += length;
  }
  vk_text_printf(json, "],\"buffers\":[{\"byteLength\":%zu}]", offset);
  return offset;
}

static void put_color(vk_text *out, const vk_item *at, const void *table) {
  const uint16_t *linear = table;
  const uint8_t *color = vk_item_part(at, VK_COLORS);
  uint16_t wide[4] = {linear[color[0]], linear[color[1]], linear[color[2]], 65535};
  vk_text_add(out, wide, sizeof wide);
}

// glTF's colours are linear, and ours are sRGB.
static void write_colors(vk_sink *sink) {
  uint16_t linear[256];
  for (int i = 0; i < 256; i++) {
    double c = i / 255.;
    linear[i] =
        (uint16_t)lround(65535 * (c <= 0.04045 ? c / 12.92 : pow((c + 0.055) / 1.055, 2.4)));
  }
  vk_sink_each(sink, VK_VERTICES, put_color, linear);
}

void vk_glb_write(vk_sink *sink) {
  vk_mesh_part parts[VK_PART_COUNT];
  int count = list_parts(sink, parts);
  vk_text json = {0};
  vk_text_puts(&json, "{\"asset\":{\"version\":\"2.0\",\"generator\":\"Voxkiln\"}");
  size_t length = count ? describe(sink, parts, count, &json) : 0;
  vk_text_printf(&json, "}%*s", (int)(3 - json.size % 4), "");
  size_t total = 20 + json.size + (count ? 8 + length : 0);
  sink->failed = sink->failed || !vk_text_check(&json, sink->error);
  if (total > UINT32_MAX)
    sink->failed = !vk_fail(sink->error, "a GLB file holds at most 4 GiB; write a PLY file");
  uint32_t head[] = {MAGIC, 2, (uint32_t)total, (uint32_t)json.size, JSON_CHUNK};
  vk_text_add(&sink->pending, head, sizeof head);
  vk_text_puts(&sink->pending, vk_text_string(&json));
  vk_text_free(&json);
  if (count)
    vk_text_add(&sink->pending, (uint32_t[]){(uint32_t)length, BINARY_CHUNK}, 8);
  for (int k = 0; k < count; k++) {
    if (parts[k] == VK_COLORS)
      write_colors(sink);
    else
      vk_sink_part(sink, parts[k]);
  }
}
