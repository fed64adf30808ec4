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

typedef struct {
  uint32_t width, height;
} image_size;

static void describe(lua_State *L, int index, void *size) {
  *(image_size *)size = (image_size){(uint32_t)vk_lua_size_field(L, index, "width"),
                                     (uint32_t)vk_lua_size_field(L, index, "height")};
}

static bool save(vk_output *output, const vk_array *array, const void *layout, vk_error *error) {
  const image_size *size = layout;
  return vk_png_save(output, array, size->width, size->height, error);
}

static int write_pngs(lua_State *L) {
  return vk_lua_save_together(L, save, sizeof(image_size), describe);
}

void vk_bind_png(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"queue_png", queue_png},
      {"output_png", output_png},
      {"write_pngs", write_pngs},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
}
