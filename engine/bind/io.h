// What the bindings of the file formats share. lua/types/io.lua describes their functions.
#pragma once

#include "base/file.h"
#include "bind/bind.h"
#include "io/transfer.h"

vk_output *vk_lua_check_output(lua_State *L, int index); // one that is still open
vk_loader *vk_lua_check_loader(lua_State *L, int index);

// Raises "cannot read PATH: ..." unless `ok`.
void vk_lua_check_read(lua_State *L, bool ok, const char *path, vk_error *error);

// Fields of the table at `index`. A string stays valid for as long as the table holds it.
size_t vk_lua_size_field(lua_State *L, int index, const char *key);
const char *vk_lua_string_field(lua_State *L, int index, const char *key); // or NULL
bool vk_lua_flag_field(lua_State *L, int index, const char *key);

// Sets a field of the table at the top of the stack.
void vk_lua_set_size(lua_State *L, const char *key, size_t value);
