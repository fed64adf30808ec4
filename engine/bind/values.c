// Errors, objects and numbers between Lua and C.
#include "bind/bind.h"

#include <stdarg.h>
#include <stdio.h>

void vk_lua_fail(lua_State *L, const char *format, ...) {
  vk_error error = {.cause = VK_FAILED};
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error.message, sizeof error.message, format, arguments);
  va_end(arguments);
  vk_lua_raise(L, &error);
}

// Lua's side finds the script's line, and keeps the cause.
void vk_lua_raise(lua_State *L, const vk_error *error) {
  static const char *const causes[] = {[VK_FAILED] = "failed",
                                       [VK_OUT_OF_MEMORY] = "out_of_memory",
                                       [VK_INTERRUPTED] = "interrupted",
                                       [VK_NOT_COMPILED] = "not_compiled",
                                       [VK_STRAYED] = "failed"};
  luaL_checkstack(L, 5, NULL);
  lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  bool has_raiser = lua_getfield(L, -1, "voxkiln.base.errors") == LUA_TTABLE &&
                    lua_getfield(L, -1, "raise") == LUA_TFUNCTION;
  lua_pushstring(L, error->message);
  if (has_raiser) {
    lua_pushstring(L, causes[error->cause]);
    lua_call(L, 2, 1);
  }
  lua_error(L);
  __builtin_unreachable();
}

void *vk_lua_push_object(lua_State *L, const char *class_name, size_t size) {
  char *object = memset(lua_newuserdatauv(L, size + sizeof class_name, 1), 0, size);
  memcpy(object + size, (const void *)&class_name, sizeof class_name);
  luaL_setmetatable(L, class_name);
  return object;
}

void *vk_lua_to_object(lua_State *L, int index, const char *class_name) {
  char *object = lua_touserdata(L, index);
  size_t size = object ? lua_rawlen(L, index) : 0, tag = sizeof class_name;
  return size >= tag && !memcmp(object + size - tag, (const void *)&class_name, tag) ? object
                                                                                     : NULL;
}

void vk_lua_add_class(lua_State *L, const char *class_name, const char *field, lua_CFunction free) {
  luaL_newmetatable(L, class_name);
  luaL_setfuncs(L, (const luaL_Reg[]){{"__gc", free}, {"__close", free}, {NULL, NULL}}, 0);
  lua_setfield(L, -2, field);
}

const char *vk_lua_describe(lua_State *L, int index) {
  index = lua_absindex(L, index);
  switch (lua_type(L, index)) {
  case LUA_TNONE:
  case LUA_TNIL:
    return "nil";
  case LUA_TBOOLEAN:
  case LUA_TNUMBER:
    return luaL_tolstring(L, index, NULL);
  case LUA_TSTRING:
    return lua_pushfstring(L, "a string of %I bytes", (lua_Integer)lua_rawlen(L, index));
  default:
    break;
  }
  const vk_array *array = vk_lua_to_array(L, index);
  if (array)
    return lua_pushfstring(L, "%s of %s", lua_istable(L, index) ? "a volume" : "an array",
                           vk_dtypes[array->dtype].name);
  bool has_class = luaL_getmetafield(L, index, "class") == LUA_TSTRING;
  return lua_pushfstring(L, "a %s", has_class ? lua_tostring(L, -1) : luaL_typename(L, index));
}

bool vk_lua_to_number(lua_State *L, int index, vk_number *number) {
  if (lua_isinteger(L, index))
    *number = vk_integer(lua_tointeger(L, index));
  else if (lua_type(L, index) == LUA_TNUMBER)
    *number = vk_real(lua_tonumber(L, index));
  else if (lua_isboolean(L, index))
    *number = vk_integer(lua_toboolean(L, index));
  else
    return false;
  return true;
}

void vk_lua_push_number(lua_State *L, vk_number number) {
  if (number.is_integer)
    lua_pushinteger(L, number.integer);
  else
    lua_pushnumber(L, number.real);
}

vk_dtype vk_lua_check_dtype(lua_State *L, int index) {
  vk_dtype dtype;
  if (!vk_dtype_parse(luaL_checkstring(L, index), &dtype))
    vk_lua_fail(L, "'%s' is not a dtype", lua_tostring(L, index));
  return dtype;
}

size_t vk_lua_check_size(lua_State *L, int index) {
  lua_Integer size = luaL_checkinteger(L, index);
  luaL_argcheck(L, size >= 0, index, "negative");
  return (size_t)size;
}

void vk_lua_store_list(lua_State *L, int index, size_t skip, size_t count, vk_dtype dtype,
                       void *elements) {
  const vk_dtype_info *type = &vk_dtypes[dtype];
  for (size_t i = 0; i < count; i++) {
    vk_number number;
    lua_geti(L, index, (lua_Integer)skip + (lua_Integer)i + 1);
    if (!vk_lua_to_number(L, -1, &number) ||
        !vk_number_store(number, dtype, (char *)elements + i * type->size))
      vk_lua_fail(L, "item %zu of the list is %s, but %s holds %s", skip + i + 1,
                  vk_lua_describe(L, -1), type->name, type->holds);
    lua_pop(L, 1);
  }
}
