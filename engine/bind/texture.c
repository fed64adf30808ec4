#include "bind/bind.h"

const char VK_TEXTURE[] = "voxkiln.texture";

static int texture_new(lua_State *L) {
  static const char *const layouts[] = {"3d", "2d", "layered", NULL};
  static const char *const addresses[] = {"wrap", "clamp", "mirror", "border", NULL};
  const vk_array *array = vk_lua_check_array(L, 1);
  vk_texture wanted = {
      .dtype = array->dtype,
      .size = {(int)vk_lua_check_size(L, 2), (int)vk_lua_check_size(L, 3),
               (int)vk_lua_check_size(L, 4)},
      .layout = (vk_texture_layout)luaL_checkoption(L, 5, NULL, layouts),
      .address = (vk_texture_address)luaL_checkoption(L, 6, NULL, addresses),
      .linear = lua_toboolean(L, 7),
      .normalized = lua_toboolean(L, 8),
      .scaled = lua_toboolean(L, 9),
      .is_surface = lua_toboolean(L, 10),
  };
  luaL_argcheck(L, vk_texture_bytes(&wanted) == array->memory->bytes, 2, "not the array's size");
  vk_lua_expect_allocation(L);
  vk_texture *texture = vk_lua_push_object(L, VK_TEXTURE, sizeof *texture);
  *texture = wanted;
  vk_device *device = array->memory->device;
  const void *voxels = array->memory->address;
  vk_error error;
  if (!vk_texture_make(device, texture, voxels, &error))
    vk_lua_check(L, vk_lua_reclaim(L, &error) && vk_texture_make(device, texture, voxels, &error),
                 &error);
  return 1;
}

static int texture_read(lua_State *L) {
  const vk_texture *texture = luaL_checkudata(L, 1, VK_TEXTURE);
  if (!texture->storage)
    vk_lua_fail(L, "the texture was freed");
  size_t length = vk_texture_bytes(texture) / vk_dtypes[texture->dtype].size;
  const vk_memory *memory = vk_lua_push_array(L, texture->dtype, length)->memory;
  vk_error error;
  vk_device *device = memory->device;
  vk_lua_check(L, device->ops->read_texture(device, texture, memory->address, &error), &error);
  return 1;
}

static int texture_free(lua_State *L) {
  vk_texture_free(vk_lua_engine(L)->device, luaL_checkudata(L, 1, VK_TEXTURE));
  return 0;
}

void vk_bind_texture(lua_State *L) {
  static const luaL_Reg functions[] = {{"texture_new", texture_new},
                                       {"texture_read", texture_read},
                                       {"texture_free", texture_free},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  vk_lua_add_class(L, VK_TEXTURE, "Texture", texture_free);
}
