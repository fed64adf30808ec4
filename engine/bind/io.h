// What the bindings of the file formats share. lua/types/io.lua describes their functions.
#pragma once

#include "base/file.h"
#include "bind/bind.h"
#include "bind/fields.h"
#include "io/transfer.h"

vk_output *vk_lua_check_output(lua_State *L, int index); // one that is still open
vk_loader *vk_lua_check_loader(lua_State *L, int index);

// Raises "cannot read PATH: ..." unless `ok`.
void vk_lua_check_read(lua_State *L, bool ok, const char *path, vk_error *error);
