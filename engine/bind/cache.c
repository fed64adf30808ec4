// Looking into the kernel cache, for `voxkiln cache`.
#include "bind/bind.h"

static void set_text(lua_State *L, const char *key, const vk_text *text) {
  lua_pushlstring(L, text->data, text->size);
  lua_setfield(L, -2, key);
}

static void append_entry(const vk_cache_file *file, void *data) {
  lua_State *L = data;
  lua_newtable(L);
  lua_pushstring(L, file->path);
  lua_setfield(L, -2, "path");
  lua_pushinteger(L, (lua_Integer)file->bytes);
  lua_setfield(L, -2, "bytes");
  lua_pushinteger(L, file->used.tv_sec);
  lua_setfield(L, -2, "used");
  lua_pushboolean(L, file->is_writable);
  lua_setfield(L, -2, "writable");
  vk_entry entry;
  if (vk_cache_read_file(file->path, &entry)) {
    set_text(L, "target", &entry.target);
    set_text(L, "label", &entry.label);
    set_text(L, "compiler", &entry.image.compiler);
    vk_entry_free(&entry);
  }
  lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
}

static int cache_entries(lua_State *L) {
  vk_error error;
  lua_newtable(L);
  vk_lua_check(L, vk_cache_each(&vk_lua_engine(L)->cache, append_entry, L, &error), &error);
  return 1;
}

static int cache_trim(lua_State *L) {
  vk_error error;
  vk_lua_check(L, vk_cache_trim(&vk_lua_engine(L)->cache, vk_lua_check_size(L, 1), &error), &error);
  return 0;
}

void vk_bind_cache(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"cache_entries", cache_entries}, {"cache_trim", cache_trim}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
