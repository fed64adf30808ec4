// Looking into the kernel cache, for `voxkiln cache`, and keeping the winners of tuning there.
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

// A winner is an entry like any other, so it is checked, listed, evicted and cleared with them.
static vk_hash winner_key(lua_State *L) {
  size_t size;
  const char *key = luaL_checklstring(L, 1, &size);
  return vk_hash_add(vk_hash_string((vk_hash){0}, "tuning"), key, size);
}

static int cache_get_winner(lua_State *L) {
  vk_entry entry;
  if (!vk_cache_get(&vk_lua_engine(L)->cache, winner_key(L), &entry))
    return 0;
  lua_pushlstring(L, entry.image.binary.data, entry.image.binary.size);
  vk_entry_free(&entry);
  return 1;
}

// Takes the key, the winner and a label. Returns why it could not be kept, if so.
static int cache_put_winner(lua_State *L) {
  vk_hash key = winner_key(L);
  const char *winner = luaL_checkstring(L, 2), *label = luaL_checkstring(L, 3);
  vk_target_name target = vk_target_format(vk_lua_device(L)->target);
  vk_entry entry = {0};
  vk_text_puts(&entry.target, target.text);
  vk_text_puts(&entry.label, label);
  vk_text_puts(&entry.image.compiler, "tuning");
  vk_text_puts(&entry.image.binary, winner);
  vk_error error;
  bool ok = vk_text_check(&entry.image.binary, &error) &&
            vk_cache_put(&vk_lua_engine(L)->cache, key, &entry, &error);
  vk_entry_free(&entry);
  lua_pushstring(L, ok ? NULL : error.message);
  return 1;
}

void vk_bind_cache(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"cache_entries", cache_entries},
      {"cache_trim", cache_trim},
      {"cache_get_winner", cache_get_winner},
      {"cache_put_winner", cache_put_winner},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
}
