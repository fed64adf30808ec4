// ZIP archives, through libzip. lua/types/io.lua describes the functions.
#include "base/interrupt.h"
#include "bind/io.h"
#include "io/transfer.h"

#include <zip.h>

#define ARCHIVE "voxkiln.zip"

enum { LEVEL = 1 }; // a model's text shrinks to a quarter, and higher levels add little to that
enum { FIRST_DAY = 1 << 5 | 1 }; // 1 January 1980, so that one mesh always gives one file

typedef struct {
  zip_t *zip;
  zip_file_t *entry;
} archive;

static int archive_close(lua_State *L) {
  archive *a = luaL_checkudata(L, 1, ARCHIVE);
  if (a->entry)
    zip_fclose(a->entry);
  if (a->zip)
    zip_discard(a->zip);
  *a = (archive){0};
  return 0;
}

static archive *push_archive(lua_State *L, const char *path, int flags, vk_error *error) {
  archive *a = vk_lua_push_object(L, ARCHIVE, sizeof *a);
  lua_toclose(L, -1);
  int code;
  if ((a->zip = zip_open(path, flags, &code)))
    return a;
  zip_error_t reason;
  zip_error_init_with_code(&reason, code);
  vk_error_set(error, VK_FAILED, "%s", zip_error_strerror(&reason));
  zip_error_fini(&reason);
  return NULL;
}

// By pieces, since the size that the archive states may be false.
static bool push_entry(lua_State *L, archive *a, const char *name, vk_error *error) {
  if (!(a->entry = zip_fopen(a->zip, name, ZIP_FL_NOCASE)))
    return vk_fail(error, "%s: %s", name, zip_strerror(a->zip));
  luaL_Buffer bytes;
  luaL_buffinit(L, &bytes);
  for (zip_int64_t got;
       (got = zip_fread(a->entry, luaL_prepbuffsize(&bytes, VK_PIECE), VK_PIECE));) {
    if (got < 0)
      return vk_fail(error, "its part %s is damaged (%s)", name, zip_file_strerror(a->entry));
    if (!vk_keep_going(error))
      return false;
    luaL_addsize(&bytes, (size_t)got);
  }
  luaL_pushresult(&bytes);
  return true;
}

static int read_entry(lua_State *L) {
  const char *path = luaL_checkstring(L, 1), *name = luaL_checkstring(L, 2);
  vk_error error;
  archive *a = push_archive(L, path, ZIP_RDONLY, &error);
  if (a && zip_name_locate(a->zip, name, ZIP_FL_NOCASE) < 0)
    return 0;
  vk_lua_check_read(L, a && push_entry(L, a, name, &error), path, &error);
  return 1;
}

// That of the table at the top of the stack.
static bool add_entry(lua_State *L, zip_t *zip) {
  const char *text = vk_lua_string_field(L, -1, "text");
  lua_getfield(L, -1, "draft");
  const char *file = text ? NULL : vk_lua_check_output(L, -1)->temporary;
  lua_pop(L, 1);
  zip_source_t *source =
      text ? zip_source_buffer(zip, text, strlen(text), 0) : zip_source_file(zip, file, 0, -1);
  zip_int64_t index =
      source ? zip_file_add(zip, vk_lua_string_field(L, -1, "name"), source, ZIP_FL_ENC_UTF_8) : -1;
  if (index < 0)
    zip_source_free(source);
  return index >= 0 && zip_file_set_dostime(zip, (zip_uint64_t)index, 0, FIRST_DAY, 0) == 0 &&
         zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_DEFLATE, LEVEL) == 0;
}

static int is_cancelled(zip_t *zip, void *unused) {
  return vk_is_interrupted();
}

static int output(lua_State *L) {
  const vk_output *file = vk_lua_check_output(L, 1);
  vk_error error;
  archive *a = push_archive(L, file->temporary, ZIP_TRUNCATE, &error);
  if (!a)
    vk_lua_fail(L, "cannot write %s: %s", file->path, error.message);
  bool ok = zip_register_cancel_callback_with_state(a->zip, is_cancelled, NULL, NULL) == 0;
  for (lua_Integer i = 1; ok && lua_geti(L, 2, i) == LUA_TTABLE; i++) {
    ok = add_entry(L, a->zip);
    lua_pop(L, 1);
  }
  if (ok && zip_close(a->zip) == 0) {
    a->zip = NULL;
    return 0;
  }
  vk_lua_check(L, vk_keep_going(&error), &error);
  vk_lua_fail(L, "cannot write %s: %s", file->path, zip_strerror(a->zip));
}

int luaopen_voxkiln_zip(lua_State *L) {
  static const luaL_Reg functions[] = {{"read", read_entry}, {"output", output}, {NULL, NULL}};
  luaL_newlib(L, functions);
  vk_lua_add_class(L, ARCHIVE, "Archive", archive_close);
  return 1;
}
