// The fields of Lua tables.
#pragma once

#include <lua.h>
#include <stdbool.h>

// Of the table at `index`. A string stays valid for as long as the table holds it.
size_t vk_lua_size_field(lua_State *L, int index, const char *key);
double vk_lua_number_field(lua_State *L, int index, const char *key);      // or 0
const char *vk_lua_string_field(lua_State *L, int index, const char *key); // or NULL
bool vk_lua_flag_field(lua_State *L, int index, const char *key);
// Its place among `choices`, which end in NULL. The first is the default.
int vk_lua_choice_field(lua_State *L, int index, const char *key, const char *const choices[]);

// Of the table at the top of the stack.
void vk_lua_set_integer(lua_State *L, const char *key, long long value);
void vk_lua_set_number(lua_State *L, const char *key, double value);
void vk_lua_set_string(lua_State *L, const char *key, const char *value); // NULL is nil
void vk_lua_set_flag(lua_State *L, const char *key, bool value);
