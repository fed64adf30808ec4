// PNG files.
#include "bind/io.h"
#include "io/png_file.h"

static int load_png(lua_State *L) {
  const char *path = luaL_checkstring(L, 2);
  vk_error error;
  bool ok = vk_png_load(path, vk_lua_check_size(L, 3), vk_lua_check_loader(L, 1), &error);
  vk_lua_check_read(L, ok, path, &error);
  return 0;
}

static int output_png(lua_State *L) {
  vk_error error;
  bool ok =
      vk_png_save(vk_lua_check_output(L, 1), vk_lua_check_array(L, 2),
                  (uint32_t)vk_lua_check_size(L, 3), (uint32_t)vk_lua_check_size(L, 4), &error);
  vk_lua_check(L, ok, &error);
  return 0;
}

void vk_bind_png(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"load_png", load_png},
      {"output_png", output_png},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
}
