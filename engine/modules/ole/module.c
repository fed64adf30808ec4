// OLE compound files, which hold Zeiss's scans, through libolecf. lua/types/io.lua describes the
// functions.
#include "bind/io.h"

#include <libolecf.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define DOCUMENT "voxkiln.ole"

enum { LONGEST_NAME = 128, LONGEST_PATH = 512 }; // bytes; a name has at most 31 characters

// Opening one reads its whole table of sectors, so a loader's workers share it, in turns.
typedef struct {
  libolecf_file_t *file;
  pthread_mutex_t turn;
} document;

// A stream that holds one plane.
typedef struct {
  document *from;
  size_t width;
  char name[LONGEST_PATH];
} image;

static int document_close(lua_State *L) {
  document *d = luaL_checkudata(L, 1, DOCUMENT);
  if (d->file)
    libolecf_file_free(&d->file, NULL);
  return 0;
}

static int open_document(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  document *d = vk_lua_push_object(L, DOCUMENT, sizeof *d);
  pthread_mutex_init(&d->turn, NULL);
  return libolecf_file_initialize(&d->file, NULL) == 1 &&
         libolecf_file_open(d->file, path, LIBOLECF_OPEN_READ, NULL) == 1;
}

// To be freed. The root's name is empty.
static libolecf_item_t *find(document *d, const char *name) {
  libolecf_item_t *item = NULL;
  if (*name)
    libolecf_file_get_item_by_utf8_path(d->file, (const uint8_t *)name, strlen(name), &item, NULL);
  else
    libolecf_file_get_root_item(d->file, &item, NULL);
  return item;
}

// False after the last one.
static bool describe_child(document *d, const char *folder, int index, char name[LONGEST_NAME],
                           uint32_t *size) {
  libolecf_item_t *parent = find(d, folder), *child = NULL;
  bool ok = parent && libolecf_item_get_sub_item(parent, index, &child, NULL) == 1;
  if (ok && (libolecf_item_get_utf8_name(child, (uint8_t *)name, LONGEST_NAME, NULL) != 1 ||
             libolecf_item_get_size(child, size, NULL) != 1))
    *name = '\0';
  libolecf_item_free(&child, NULL);
  libolecf_item_free(&parent, NULL);
  return ok;
}

static int list(lua_State *L) {
  document *d = luaL_checkudata(L, 1, DOCUMENT);
  const char *folder = luaL_checkstring(L, 2);
  char name[LONGEST_NAME];
  uint32_t size = 0;
  lua_newtable(L);
  for (int i = 0; describe_child(d, folder, i, name, &size); i++)
    if (*name)
      vk_lua_set_integer(L, name, size);
  return 1;
}

static bool read_bytes(document *d, const char *name, void *to, size_t offset, size_t size) {
  pthread_mutex_lock(&d->turn);
  libolecf_item_t *item = find(d, name);
  bool ok = item && libolecf_stream_read_buffer_at_offset(item, to, size, (off64_t)offset, NULL) ==
                        (ssize_t)size;
  libolecf_item_free(&item, NULL);
  pthread_mutex_unlock(&d->turn);
  return ok;
}

static int read_stream(lua_State *L) {
  document *d = luaL_checkudata(L, 1, DOCUMENT);
  const char *name = luaL_checkstring(L, 2);
  size_t size = vk_lua_check_size(L, 3);
  luaL_Buffer bytes;
  bool ok = read_bytes(d, name, luaL_buffinitsize(L, &bytes, size), 0, size);
  luaL_pushresultsize(&bytes, size);
  return ok;
}

static bool decode(const vk_part *part, vk_sink *sink, vk_error *error) {
  const image *plane = part->source;
  vk_coding coding = {part->dtype};
  vk_window w = part->window;
  size_t sample = vk_sample_size(coding), row = plane->width * sample;
  size_t size = ((w.height - 1) * w.step_y + 1) * row;
  char *rows = malloc(size);
  if (!rows)
    return vk_fail(error, "the host has no memory for %s", plane->name);
  bool ok = read_bytes(plane->from, plane->name, rows, w.y * row, size) ||
            vk_fail(error, "it is damaged or cut short, in %s", plane->name);
  for (size_t y = 0; ok && y < w.height; y++)
    ok = vk_sink_put(sink, coding, rows + y * w.step_y * row + w.x * sample, w.width,
                     sample * w.step_x, error);
  free(rows);
  return ok;
}

static int queue(lua_State *L) {
  vk_loader *loader = vk_lua_check_loader(L, 1);
  image plane = {luaL_checkudata(L, 2, DOCUMENT), vk_lua_check_size(L, 5)};
  snprintf(plane.name, sizeof plane.name, "%s", luaL_checkstring(L, 4));
  vk_error error;
  vk_job job = {decode, luaL_checkstring(L, 3), &plane, sizeof plane, 1, VK_WHOLE};
  vk_lua_check(L, vk_loader_add(loader, job, &error), &error);
  lua_settop(L, 2);
  lua_rawset(L, lua_upvalueindex(1));
  return 0;
}

// A table with weak keys, by which each loader keeps its document open. The loader is the younger,
// so Lua finalizes it first.
static void push_anchors(lua_State *L) {
  lua_newtable(L);
  lua_newtable(L);
  vk_lua_set_string(L, "__mode", "k");
  lua_setmetatable(L, -2);
}

int luaopen_voxkiln_ole(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"open", open_document}, {"list", list}, {"read", read_stream}, {"queue", queue}, {NULL}};
  luaL_newlibtable(L, functions);
  push_anchors(L);
  luaL_setfuncs(L, functions, 1);
  vk_lua_add_class(L, DOCUMENT, "Document", document_close);
  return 1;
}
