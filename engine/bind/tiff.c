// TIFF files.
#include "io/tiff.h"

#include "bind/io.h"

#define TIFF_FILE "voxkiln.tiff"

typedef struct {
  vk_tiff *tiff;
  char path[];
} tiff_file;

static tiff_file *check_file(lua_State *L, int index) {
  tiff_file *file = luaL_checkudata(L, index, TIFF_FILE);
  luaL_argcheck(L, file->tiff, index, "closed");
  return file;
}

static int tiff_open(lua_State *L) {
  size_t length;
  const char *path = luaL_checklstring(L, 1, &length);
  tiff_file *file = vk_lua_push_object(L, TIFF_FILE, sizeof *file + length + 1);
  memcpy(file->path, path, length + 1);
  vk_error error;
  file->tiff = vk_tiff_open(path, &error);
  vk_lua_check_read(L, file->tiff, path, &error);
  return 1;
}

static int tiff_close(lua_State *L) {
  tiff_file *file = luaL_checkudata(L, 1, TIFF_FILE);
  vk_tiff_close(file->tiff);
  file->tiff = NULL;
  return 0;
}

static void push_page(lua_State *L, vk_tiff *tiff) {
  vk_tiff_page page;
  vk_error error;
  bool is_readable = vk_tiff_describe(tiff, &page, &error);
  lua_createtable(L, 0, 24);
  vk_lua_set_integer(L, "offset", (long long)page.offset);
  vk_lua_set_integer(L, "data_offset", (long long)page.data_offset);
  vk_lua_set_flag(L, "is_contiguous", page.is_contiguous);
  vk_lua_set_integer(L, "width", page.width);
  vk_lua_set_integer(L, "height", page.height);
  vk_lua_set_integer(L, "block_height", page.block_height);
  vk_lua_set_integer(L, "samples", page.samples);
  vk_lua_set_string(L, "dtype", vk_dtypes[page.coding.dtype].name);
  vk_lua_set_string(L, "form", page.coding.form == VK_HALF ? "half" : NULL);
  vk_lua_set_flag(L, "is_thumbnail", page.is_thumbnail);
  vk_lua_set_flag(L, "is_rgb", page.is_rgb);
  vk_lua_set_flag(L, "is_big_endian", page.is_big_endian);
  vk_lua_set_number(L, "x_resolution", page.resolution[0]);
  vk_lua_set_number(L, "y_resolution", page.resolution[1]);
  vk_lua_set_integer(L, "resolution_unit", page.resolution_unit);
  vk_lua_set_integer(L, "orientation", page.orientation);
  vk_lua_set_flag(L, "has_loose_predictor", page.has_loose_predictor);
  vk_lua_set_string(L, "maker", page.maker);
  vk_lua_set_string(L, "description", page.description);
  vk_lua_set_string(L, "problem", is_readable ? NULL : error.message);
}

static int tiff_pages(lua_State *L) {
  const tiff_file *file = check_file(L, 1);
  vk_error error;
  lua_newtable(L);
  for (lua_Integer count = 1;; count++) {
    push_page(L, file->tiff);
    lua_rawseti(L, -2, count);
    if (vk_tiff_is_last(file->tiff))
      return 1;
    vk_lua_check_read(L, vk_tiff_next(file->tiff, &error), file->path, &error);
  }
}

static int queue_tiff(lua_State *L) {
  vk_tiff_plane plane = {vk_lua_size_field(L, 2, "offset"),
                         (uint32_t)vk_lua_size_field(L, 2, "block_height"),
                         (uint16_t)vk_lua_check_size(L, 3)};
  vk_error error;
  bool ok =
      vk_tiff_queue(vk_lua_check_loader(L, 1), vk_lua_string_field(L, 2, "path"), plane, &error);
  vk_lua_check(L, ok, &error);
  return 0;
}

static void describe(lua_State *L, int index, void *stack) {
  *(vk_tiff_stack *)stack = (vk_tiff_stack){
      .width = (uint32_t)vk_lua_size_field(L, index, "width"),
      .height = (uint32_t)vk_lua_size_field(L, index, "height"),
      .pages = (uint32_t)vk_lua_size_field(L, index, "pages"),
      .is_rgb = vk_lua_flag_field(L, index, "is_rgb"),
      .compress = vk_lua_flag_field(L, index, "compress"),
      .resolution = {vk_lua_number_field(L, index, "x_resolution"),
                     vk_lua_number_field(L, index, "y_resolution")},
      .description = vk_lua_string_field(L, index, "description"),
  };
}

static bool save(vk_output *output, const vk_array *array, const void *stack, vk_error *error) {
  return vk_tiff_save(output, array, stack, error);
}

static int write_tiffs(lua_State *L) {
  return vk_lua_save_together(L, save, sizeof(vk_tiff_stack), describe);
}

static int output_tiff(lua_State *L) {
  vk_tiff_stack stack;
  describe(L, 3, &stack);
  vk_error error;
  vk_lua_check(L,
               vk_tiff_save(vk_lua_check_output(L, 1), vk_lua_check_source(L, 2), &stack, &error),
               &error);
  return 0;
}

void vk_bind_tiff(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"tiff_open", tiff_open},     {"tiff_pages", tiff_pages},   {"queue_tiff", queue_tiff},
      {"output_tiff", output_tiff}, {"write_tiffs", write_tiffs}, {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
  vk_lua_add_class(L, TIFF_FILE, "TiffFile", tiff_close);
}
