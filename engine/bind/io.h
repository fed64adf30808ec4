// What the bindings of the file formats share. lua/types/io.lua describes their functions.
#pragma once

#include "base/file.h"
#include "bind/bind.h"
#include "bind/fields.h"
#include "io/loader.h"

vk_output *vk_lua_check_output(lua_State *L, int index); // one that is still open
vk_loader *vk_lua_check_loader(lua_State *L, int index);

// What to write: an array, a volume, or a streamed volume that has a feed. `index` is positive.
const vk_array *vk_lua_check_source(lua_State *L, int index);

// From the fields form, big_endian, stored, slope and intercept of the table at `index`.
vk_coding vk_lua_check_coding(lua_State *L, int index, vk_dtype dtype);

void vk_lua_push_numbers(lua_State *L, const double *numbers, size_t count); // as a list

// Raises "cannot read PATH: ..." unless `ok`.
void vk_lua_check_read(lua_State *L, bool ok, const char *path, vk_error *error);
