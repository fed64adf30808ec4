// Zarr's chunks and JSON, for Lua. lua/types/zarr.lua describes the functions.
#include "bind/io.h"
#include "modules/zarr/zarr.h"

#include <stdio.h>

static vk_zarr_codec check_codec(lua_State *L, int index) {
  static const char *const kinds[] = {"none", "blosc", "zstd", "gzip", "zlib", "bz2", NULL};
  return (vk_zarr_codec){(unsigned)vk_lua_choice_field(L, index, "compressor", kinds),
                         (int)vk_lua_number_field(L, index, "level"),
                         vk_lua_flag_field(L, index, "has_checksum")};
}

static void check_axes(lua_State *L, int index, vk_zarr_array *array) {
  static const char *const names[] = {"other", "x", "y", "z", NULL};
  lua_getfield(L, index, "axes");
  array->axis_count = (int)luaL_len(L, -1);
  luaL_argcheck(L, array->axis_count <= VK_ZARR_MOST_AXES, index, "too many axes");
  array->axes[VK_ZARR_MOST_AXES] = (vk_zarr_axis){.chunk = 1, .shard = 1};
  array->xyz[0] = array->xyz[1] = array->xyz[2] = VK_ZARR_MOST_AXES;
  for (int d = 0; d < array->axis_count; d++) {
    lua_geti(L, -1, d + 1);
    array->axes[d] =
        (vk_zarr_axis){vk_lua_size_field(L, -1, "at"), vk_lua_size_field(L, -1, "chunk"),
                       vk_lua_size_field(L, -1, "shard"), vk_lua_size_field(L, -1, "stride")};
    int name = vk_lua_choice_field(L, -1, "name", names);
    if (name > 0)
      array->xyz[name - 1] = d;
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
}

static int queue(lua_State *L) {
  vk_loader *loader = vk_lua_check_loader(L, 1);
  vk_zarr_array array = {.coding = vk_lua_check_coding(L, 2, loader->array->dtype),
                         .codec = check_codec(L, 2),
                         .is_sharded = vk_lua_flag_field(L, 2, "is_sharded"),
                         .is_index_first = vk_lua_flag_field(L, 2, "is_index_first"),
                         .has_index_checksum = vk_lua_flag_field(L, 2, "has_index_checksum")};
  check_axes(L, 2, &array);
  snprintf(array.prefix, sizeof array.prefix, "%s", vk_lua_string_field(L, 2, "prefix"));
  snprintf(array.separator, sizeof array.separator, "%s", vk_lua_string_field(L, 2, "separator"));
  size_t size;
  lua_getfield(L, 2, "fill");
  const char *fill = luaL_checklstring(L, -1, &size);
  memcpy(array.fill, fill, vk_least(size, sizeof array.fill));
  vk_zarr_range planes = {vk_lua_size_field(L, 3, "first"), vk_lua_size_field(L, 3, "count"),
                          vk_lua_size_field(L, 3, "step")};
  vk_error error;
  vk_lua_check(L, vk_zarr_queue(loader, vk_lua_string_field(L, 2, "path"), &array, planes, &error),
               &error);
  return 0;
}

static bool take_sizes(lua_State *L, int index, const char *key, size_t sizes[3]) {
  bool is_given = lua_getfield(L, index, key) != LUA_TNIL;
  if (is_given)
    vk_lua_store_list(L, lua_gettop(L), 0, 3, VK_U64, sizes);
  lua_pop(L, 1);
  return is_given;
}

static void describe(lua_State *L, int index, void *layout) {
  vk_zarr_file *file = layout;
  *file = (vk_zarr_file){.shard = {1, 1, 1}, .codec = check_codec(L, index)};
  file->is_sharded = take_sizes(L, index, "shard", file->shard);
  bool is_sound = take_sizes(L, index, "size", file->size) &&
                  take_sizes(L, index, "chunk", file->chunk) && file->codec.kind <= VK_ZARR_ZSTD;
  luaL_argcheck(L, is_sound, 1, "no ZarrFile");
}

static int write_files(lua_State *L) {
  return vk_lua_save_together(L, vk_zarr_save, sizeof(vk_zarr_file), describe);
}

int luaopen_voxkiln_zarr(lua_State *L) {
  static const luaL_Reg functions[] = {{"queue", queue}, {"write", write_files}, {NULL, NULL}};
  luaL_newlib(L, functions);
  vk_zarr_bind_json(L);
  return 1;
}
