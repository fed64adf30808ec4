// PNG files.
#include "bind/io.h"
#include "io/png_file.h"

static int queue_png(lua_State *L) {
  vk_error error;
  bool ok = vk_png_queue(vk_lua_check_loader(L, 1), luaL_checkstring(L, 2), vk_lua_check_size(L, 3),
                         &error);
  vk_lua_check(L, ok, &error);
  return 0;
}

static int output_png(lua_State *L) {
  vk_error error;
  bool ok =
      vk_png_save(vk_lua_check_output(L, 1), vk_lua_check_source(L, 2),
                  (uint32_t)vk_lua_check_size(L, 3), (uint32_t)vk_lua_check_size(L, 4), &error);
  vk_lua_check(L, ok, &error);
  return 0;
}

void vk_bind_png(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"queue_png", queue_png},
      {"output_png", output_png},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
}
