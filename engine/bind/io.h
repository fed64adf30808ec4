// What the bindings of the file formats share. lua/types/io.lua describes their functions.
#pragma once

#include "base/file.h"
#include "bind/bind.h"
#include "bind/fields.h"
#include "io/loader.h"
#include "io/together.h"

vk_output *vk_lua_check_output(lua_State *L, int index); // one that is still open
vk_loader *vk_lua_check_loader(lua_State *L, int index);

// What to write: an array, a volume, or a streamed volume that has a feed. `index` is positive.
const vk_array *vk_lua_check_source(lua_State *L, int index);

// Writes the files of the list that is argument 1. Each item has `path` and `pixels`, and the
// fields from which `describe` fills `size` bytes of layout.
int vk_lua_save_together(lua_State *L, vk_file_saver *save, size_t size,
                         void (*describe)(lua_State *L, int index, void *layout));

// From the fields form, big_endian, stored, slope and intercept of the table at `index`.
vk_coding vk_lua_check_coding(lua_State *L, int index, vk_dtype dtype);

void vk_lua_push_numbers(lua_State *L, const double *numbers, size_t count); // as a list

// Raises "cannot read PATH: ..." unless `ok`.
void vk_lua_check_read(lua_State *L, bool ok, const char *path, vk_error *error);
