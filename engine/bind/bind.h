// What the files of the Lua binding share. Each adds its functions to the module `voxkiln.core`,
// which lua/types/core.lua describes. Userdata are made first and given their resource second,
// so that a Lua error in between leaks nothing.
#pragma once

#include "device/array.h"
#include "kernel/engine.h"

#include <lauxlib.h>
#include <lua.h>

extern const char VK_ARRAY[], VK_TEXTURE[];

int luaopen_voxkiln_core(lua_State *L);

vk_engine *vk_lua_engine(lua_State *L);
vk_device *vk_lua_device(lua_State *L); // opens it if need be

// These raise an error that names the script's line and the operation under way.
_Noreturn void vk_lua_raise(lua_State *L, const vk_error *error);
_Noreturn void vk_lua_fail(lua_State *L, const char *format, ...) VK_PRINTF(2);

// Raises unless `ok`.
static inline void vk_lua_check(lua_State *L, bool ok, const vk_error *error) {
  if (!ok)
    vk_lua_raise(L, error);
}

// Pushes a zeroed userdata with a metatable from vk_lua_add_class.
void *vk_lua_push_object(lua_State *L, const char *class_name, size_t size);

// As luaL_testudata, but without a lookup by name, for what each launch checks. Objects carry the
// address of their class's name, so `class_name` must be the very array that made this one.
void *vk_lua_to_object(lua_State *L, int index, const char *class_name);

// Makes the metatable, and stores it as core[field] for Lua to give it methods. The module is at
// the top of the stack.
void vk_lua_add_class(lua_State *L, const char *class_name, const char *field, lua_CFunction free);

// The value at `index` in a few words, for a message. Valid until the function returns to Lua.
const char *vk_lua_describe(lua_State *L, int index);

bool vk_lua_to_number(lua_State *L, int index, vk_number *number); // true and false are 1 and 0
void vk_lua_push_number(lua_State *L, vk_number number);
vk_dtype vk_lua_check_dtype(lua_State *L, int index);
size_t vk_lua_check_size(lua_State *L, int index); // a whole number that is not negative

// Stores the `count` numbers of the list at `index` that follow its first `skip`.
void vk_lua_store_list(lua_State *L, int index, size_t skip, size_t count, vk_dtype dtype,
                       void *elements);

// The array at `index`, or that of the volume there; else NULL. A freed one is an error.
vk_array *vk_lua_to_array(lua_State *L, int index);
vk_array *vk_lua_check_array(lua_State *L, int index);
vk_array *vk_lua_push_array(lua_State *L, vk_dtype dtype, size_t length); // contents undefined

// Lua's collector cannot see device memory. Call the first before allocating some. After a
// failure, the second collects, and says whether a second try is worth it.
void vk_lua_expect_allocation(lua_State *L);
bool vk_lua_reclaim(lua_State *L, const vk_error *error);
void vk_lua_collect(lua_State *L);
void vk_lua_own(lua_State *L, vk_array *array); // vk_array_own, with that second try

// Each of these adds its functions to the module at the top of the stack.
void vk_bind_array(lua_State *L);
void vk_bind_cache(lua_State *L);
void vk_bind_files(lua_State *L);
void vk_bind_io(lua_State *L);
void vk_bind_kernel(lua_State *L);
void vk_bind_mesh(lua_State *L);
void vk_bind_nifti(lua_State *L);
void vk_bind_png(lua_State *L);
void vk_bind_stream(lua_State *L);
void vk_bind_template(lua_State *L);
void vk_bind_terminal(lua_State *L);
void vk_bind_texture(lua_State *L);
void vk_bind_tiff(lua_State *L);
void vk_bind_xml(lua_State *L);
