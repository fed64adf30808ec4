// The Lua module voxkiln.dicom, which lua/types/io.lua describes.
#include "bind/io.h"
#include "child.h"

#include <stdlib.h>

typedef struct {
  size_t number; // from 0
  size_t bits;
  vk_coding coding;
} frame;

// One sample of each pixel of some of a file's frames.
typedef struct {
  size_t sample;
  frame frames[];
} selection;

// Some encoders give JPEG 2000 a signed image as if it were unsigned.
static void extend_signs(int16_t *samples, size_t count, size_t bits) {
  int sign = 1 << (bits - 1);
  for (size_t i = 0; i < count; i++)
    samples[i] = (int16_t)(((samples[i] & (2 * sign - 1)) ^ sign) - sign);
}

static bool put_frame(const vk_dicom_answer *answer, char *bytes, const vk_part *part,
                      const frame *f, vk_sink *sink, vk_error *error) {
  const vk_dicom_layout *p = &answer->layout;
  size_t sample = ((const selection *)part->source)->sample, area = p->width * p->height;
  bool fits = f->number < p->frames && sample < p->samples &&
              vk_sample_size(f->coding) == p->sample_size &&
              (f->number + 1) * area * p->samples * p->sample_size <= answer->size;
  if (!fits || !vk_part_check(part, part->dtype, p->width, p->height, error))
    return vk_fail(error, "its pixels are not of the size or the type that its header gives");
  if (f->coding.stored == VK_I16 && f->bits < 16)
    extend_signs((int16_t *)bytes + f->number * area * p->samples, area * p->samples, f->bits);
  size_t stride = p->sample_size * (p->is_planar ? 1 : p->samples);
  const char *first =
      bytes + (f->number * area * p->samples + sample * (p->is_planar ? area : 1)) * p->sample_size;
  vk_window w = part->window;
  bool ok = true;
  for (size_t row = 0; ok && row < w.height; row++)
    ok = vk_sink_put(sink, f->coding, first + ((w.y + row * w.step_y) * p->width + w.x) * stride,
                     w.width, stride * w.step_x, error);
  return ok;
}

// Values are padded to an even length, and by some programs a little further.
static void check_surplus(const char *path, const vk_dicom_layout *p) {
  if (p->surplus > 1 && p->surplus >= p->width * p->height * p->samples * p->sample_size)
    vk_warn("%s holds %zu bytes more than its header describes; check its number of frames", path,
            p->surplus);
}

static bool decode(const vk_part *part, vk_sink *sink, vk_error *error) {
  const selection *wanted = part->source;
  vk_dicom_answer answer;
  char *bytes = vk_dicom_ask(VK_DICOM_PIXELS, part->path, &answer, error);
  bool ok = bytes;
  if (ok)
    check_surplus(part->path, &answer.layout);
  for (size_t i = 0; ok && i < part->rows / part->window.height; i++)
    ok = put_frame(&answer, bytes, part, &wanted->frames[i], sink, error);
  free(bytes);
  return ok;
}

static int queue(lua_State *L) {
  vk_loader *loader = vk_lua_check_loader(L, 1);
  size_t count = lua_rawlen(L, 3), size = sizeof(selection) + count * sizeof(frame);
  selection *wanted = lua_newuserdatauv(L, size, 0);
  wanted->sample = vk_lua_check_size(L, 4);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, 3, (lua_Integer)i + 1);
    wanted->frames[i] =
        (frame){vk_lua_size_field(L, -1, "number"), vk_lua_size_field(L, -1, "bits"),
                vk_lua_check_coding(L, -1, loader->array->dtype)};
    lua_pop(L, 1);
  }
  vk_error error;
  vk_job job = {decode, luaL_checkstring(L, 2), wanted, size, count, VK_WHOLE};
  vk_lua_check(L, vk_loader_add(loader, job, &error), &error);
  return 0;
}

static int elements(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  vk_dicom_answer answer;
  vk_error error;
  char *pairs = vk_dicom_ask(VK_DICOM_ELEMENTS, path, &answer, &error);
  vk_lua_check_read(L, pairs, path, &error);
  lua_pushlstring(L, pairs, answer.size);
  free(pairs);
  return 1;
}

static int end_children(lua_State *L) {
  vk_dicom_end_children();
  return 0;
}

int luaopen_voxkiln_dicom(lua_State *L) {
  static const luaL_Reg functions[] = {{"elements", elements}, {"queue", queue}, {NULL, NULL}};
  luaL_newlib(L, functions);
  lua_newtable(L);
  lua_pushcfunction(L, end_children);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  return 1;
}
