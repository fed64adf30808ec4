// Lua's values as the bytes of a kernel's arguments and variables.
#pragma once

#include "bind/bind.h"
#include "kernel/module.h"

// What is being stored, for messages.
typedef struct {
  const vk_member *member;
  int argument;    // from 0, or -1 for a variable
  bool has_handle; // set once it holds an address or a texture
} vk_destination;

// Stores the value at `index` as the type at `node`, into zeroed bytes, or raises.
void vk_lua_store(lua_State *L, int index, const vk_node *node, char *bytes, vk_destination *to);

// The same for a list of what the pointer at `node` points at. The bytes are pushed, as a userdata.
void vk_lua_store_pointees(lua_State *L, int index, const vk_node *node, vk_destination *to);

bool vk_lua_is_plain_table(lua_State *L, int index); // or a vector; but no volume
vk_span vk_argument_name(const vk_member *function, int argument);

vk_shape vk_lua_check_shape(lua_State *L, const vk_blocks *declared); // at index 2
