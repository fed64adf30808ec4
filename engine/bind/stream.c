// What volumes that stay on disk need: scratch folders, saving in the background, and arrays whose
// bytes come from a Lua function. lua/types/stream.lua describes the functions.
#include "base/claim.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "bind/io.h"
#include "io/saver.h"
#include "io/transfer.h"

#include <stdio.h>
#include <sys/stat.h>

#define CLAIM "voxkiln.claim"
#define SAVER "voxkiln.saver"
#define FEED "voxkiln.feed"

static int claim_folder(lua_State *L) {
  const char *parent = luaL_checkstring(L, 1);
  vk_claim *claim = vk_lua_push_object(L, CLAIM, sizeof *claim);
  vk_error error;
  vk_lua_check(L, vk_claim_make(claim, parent, &error), &error);
  lua_pushstring(L, claim->path);
  return 2;
}

static int claim_release(lua_State *L) {
  vk_claim_release(luaL_checkudata(L, 1, CLAIM));
  return 0;
}

static int sweep_folder(lua_State *L) {
  vk_claim_sweep(luaL_checkstring(L, 1));
  return 0;
}

static int file_stamp(lua_State *L) {
  struct stat file;
  if (stat(luaL_checkstring(L, 1), &file) != 0)
    return 0;
  lua_pushfstring(L, "%I %I %I", (lua_Integer)file.st_size, (lua_Integer)file.st_mtim.tv_sec,
                  (lua_Integer)file.st_mtim.tv_nsec);
  return 1;
}

static int hash_text(lua_State *L) {
  size_t size;
  const char *text = luaL_checklstring(L, 1, &size);
  vk_hash hash = XXH3_128bits(text, size);
  char digits[33];
  snprintf(digits, sizeof digits, "%016llx%016llx", (unsigned long long)hash.high64,
           (unsigned long long)hash.low64);
  lua_pushstring(L, digits);
  return 1;
}

static int is_interrupted(lua_State *L) {
  lua_pushboolean(L, vk_is_interrupted());
  return 1;
}

static int saver_start(lua_State *L) {
  const vk_array *array = vk_lua_check_array(L, 1);
  size_t count = (size_t)luaL_len(L, 2);
  vk_stretch *stretches = lua_newuserdatauv(L, count * sizeof *stretches, 0);
  for (size_t i = 0; i < count; i++) {
    lua_geti(L, 2, (lua_Integer)i + 1);
    int item = lua_gettop(L);
    stretches[i].offset = vk_lua_size_field(L, item, "offset");
    stretches[i].size = vk_lua_size_field(L, item, "size");
    snprintf(stretches[i].path, PATH_MAX, "%s", vk_lua_string_field(L, item, "path"));
    lua_settop(L, item - 1);
  }
  vk_saver **saver = vk_lua_push_object(L, SAVER, sizeof(vk_saver *));
  vk_error error;
  *saver = vk_saver_start(array, stretches, count, &error);
  vk_lua_check(L, *saver, &error);
  return 1;
}

static vk_saver *take_saver(lua_State *L) {
  vk_saver **place = luaL_checkudata(L, 1, SAVER), *saver = *place;
  *place = NULL;
  return saver;
}

static int saver_finish(lua_State *L) {
  vk_saver *saver = take_saver(L);
  vk_error error;
  if (!saver || vk_saver_finish(saver, &error))
    return 0;
  vk_lua_check(L, error.cause != VK_INTERRUPTED, &error);
  lua_pushstring(L, error.message);
  return 1;
}

static int saver_abandon(lua_State *L) {
  vk_saver *saver = take_saver(L);
  if (saver)
    vk_saver_abandon(saver);
  return 0;
}

// Its user value is the function that gives the next array.
typedef struct {
  vk_array whole, current;
  vk_memory memory;
  size_t start, end; // of `current` in the whole, in bytes
  lua_State *L;      // of the C function that reads it,
  int index;         // and the place there of the volume that has it
} feed;

static int take_next(lua_State *L) {
  lua_getfield(L, 1, "_feed");
  feed *f = lua_touserdata(L, -1);
  vk_array_free(&f->current);
  lua_getiuservalue(L, -1, 1);
  lua_call(L, 0, 1);
  vk_array *next = vk_lua_check_array(L, -1);
  f->current = vk_array_share(next);
  vk_array_free(next);
  f->start = f->end;
  f->end += f->current.memory->bytes;
  return 0;
}

// Protected, because a format's library is in the middle of a call.
static bool advance(feed *f, vk_error *error) {
  lua_pushcfunction(f->L, take_next);
  lua_pushvalue(f->L, f->index);
  if (lua_pcall(f->L, 1, 0, 0) == LUA_OK)
    return true;
  vk_error_set(error, VK_FAILED, "%s", lua_tostring(f->L, -1));
  lua_pop(f->L, 1);
  return false;
}

static bool read_fed(void *context, size_t offset, void *to, size_t bytes, vk_error *error) {
  feed *f = context;
  for (size_t done = 0, size; done < bytes; done += size, offset += size) {
    if (offset >= f->end && !advance(f, error))
      return false;
    size = vk_least(bytes - done, f->end - offset);
    if (!vk_array_read(&f->current, offset - f->start, (char *)to + done, size, error))
      return false;
  }
  return true;
}

static int feed_open(lua_State *L) {
  vk_dtype dtype = vk_lua_check_dtype(L, 1);
  size_t length = vk_lua_check_size(L, 2);
  feed *f = vk_lua_push_object(L, FEED, sizeof *f);
  f->memory = (vk_memory){.bytes = length * vk_dtypes[dtype].size, .read = read_fed, .address = f};
  f->whole = (vk_array){&f->memory, dtype, length};
  lua_pushvalue(L, 3);
  lua_setiuservalue(L, -2, 1);
  return 1;
}

static int feed_close(lua_State *L) {
  vk_array_free(&((feed *)luaL_checkudata(L, 1, FEED))->current);
  return 0;
}

const vk_array *vk_lua_check_source(lua_State *L, int index) {
  feed *f = NULL;
  if (lua_istable(L, index)) {
    lua_getfield(L, index, "_feed");
    f = luaL_testudata(L, -1, FEED);
    lua_pop(L, 1);
  }
  if (!f)
    return vk_lua_check_array(L, index);
  f->L = L;
  f->index = index;
  return &f->whole;
}

void vk_bind_stream(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"claim_folder", claim_folder},
      {"sweep_folder", sweep_folder},
      {"file_stamp", file_stamp},
      {"hash_text", hash_text},
      {"is_interrupted", is_interrupted},
      {"saver_start", saver_start},
      {"saver_finish", saver_finish},
      {"feed_open", feed_open},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
  vk_lua_add_class(L, CLAIM, "Claim", claim_release);
  vk_lua_add_class(L, SAVER, "Saver", saver_abandon);
  vk_lua_add_class(L, FEED, "Feed", feed_close);
}
