#include "bind/fields.h"

#include "bind/bind.h"

size_t vk_lua_size_field(lua_State *L, int index, const char *key) {
  lua_getfield(L, index, key);
  size_t size = vk_lua_check_size(L, -1);
  lua_pop(L, 1);
  return size;
}

double vk_lua_number_field(lua_State *L, int index, const char *key) {
  lua_getfield(L, index, key);
  double number = lua_tonumber(L, -1);
  lua_pop(L, 1);
  return number;
}

const char *vk_lua_string_field(lua_State *L, int index, const char *key) {
  const char *string = lua_getfield(L, index, key) == LUA_TSTRING ? lua_tostring(L, -1) : NULL;
  lua_pop(L, 1);
  return string;
}

bool vk_lua_flag_field(lua_State *L, int index, const char *key) {
  lua_getfield(L, index, key);
  bool flag = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return flag;
}

int vk_lua_choice_field(lua_State *L, int index, const char *key, const char *const choices[]) {
  lua_getfield(L, index, key);
  int choice = luaL_checkoption(L, -1, choices[0], choices);
  lua_pop(L, 1);
  return choice;
}

void vk_lua_set_integer(lua_State *L, const char *key, long long value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, key);
}

void vk_lua_set_number(lua_State *L, const char *key, double value) {
  lua_pushnumber(L, value);
  lua_setfield(L, -2, key);
}

void vk_lua_set_string(lua_State *L, const char *key, const char *value) {
  lua_pushstring(L, value);
  lua_setfield(L, -2, key);
}

void vk_lua_set_flag(lua_State *L, const char *key, bool value) {
  lua_pushboolean(L, value);
  lua_setfield(L, -2, key);
}
