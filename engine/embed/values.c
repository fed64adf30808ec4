// A voxkiln_value into Lua, and out of it.
#include "embed/call.h"

#include <stdlib.h>

enum { DEEPEST = 100 };

voxkiln_value voxkiln_boolean(bool boolean) {
  return (voxkiln_value){VOXKILN_BOOLEAN, .as.boolean = boolean};
}

voxkiln_value voxkiln_integer(int64_t integer) {
  return (voxkiln_value){VOXKILN_INTEGER, .as.integer = integer};
}

voxkiln_value voxkiln_number(double number) {
  return (voxkiln_value){VOXKILN_NUMBER, .as.number = number};
}

voxkiln_value voxkiln_string(const char *string) {
  if (!string)
    return (voxkiln_value){0};
  return (voxkiln_value){VOXKILN_STRING, .length = strlen(string), .as.string = string};
}

voxkiln_value voxkiln_list(size_t length, const voxkiln_value *items) {
  return (voxkiln_value){VOXKILN_LIST, .length = length, .as.items = items};
}

voxkiln_value voxkiln_table(size_t pairs, const voxkiln_value *items) {
  return (voxkiln_value){VOXKILN_TABLE, .length = pairs, .as.items = items};
}

static size_t count_items(const voxkiln_value *value) {
  if (value->type == VOXKILN_TABLE)
    return 2 * value->length;
  return value->type == VOXKILN_LIST || value->type == VOXKILN_VECTOR ? value->length : 0;
}

// NOLINTBEGIN(misc-no-recursion)

static bool release(const voxkiln_value *value) {
  if (value->type == VOXKILN_HANDLE)
    return vk_embed_let_go(value->as.handle);
  bool is_much = false;
  for (size_t i = 0; i < count_items(value); i++)
    is_much |= release(&value->as.items[i]);
  if (value->type >= VOXKILN_STRING)
    free((void *)value->as.items);
  return is_much;
}

bool voxkiln_release(voxkiln_value *value) {
  if (!value)
    return false;
  bool is_much = value->is_yours && release(value);
  *value = (voxkiln_value){0};
  return is_much;
}

static void go_deeper(lua_State *L, int depth) {
  if (depth > DEEPEST)
    vk_lua_fail(L, "a table holds itself, or lies within %d others", DEEPEST);
  luaL_checkstack(L, 8, NULL);
}

// Into Lua ----------------------------------------------------------------------------------------

static void push(lua_State *L, const voxkiln_value *value, int depth);

static void push_items(lua_State *L, const voxkiln_value *value, int depth) {
  bool has_keys = value->type == VOXKILN_TABLE;
  go_deeper(L, depth);
  if (value->length > 0)
    vk_embed_need(L, value->as.items, "items");
  if (value->length > INT32_MAX)
    vk_lua_fail(L, "%zu items are too many for a list; use an array", value->length);
  lua_createtable(L, has_keys ? 0 : (int)value->length, has_keys ? (int)value->length : 0);
  const voxkiln_value *item = value->as.items;
  for (size_t i = 1; i <= value->length; i++) {
    if (has_keys)
      push(L, item++, depth + 1);
    else
      lua_pushinteger(L, (lua_Integer)i);
    push(L, item++, depth + 1);
    lua_rawset(L, -3);
  }
}

static void push(lua_State *L, const voxkiln_value *value, int depth) {
  switch (value->type) {
  case VOXKILN_NIL:
    lua_pushnil(L);
    return;
  case VOXKILN_BOOLEAN:
    lua_pushboolean(L, value->as.boolean);
    return;
  case VOXKILN_INTEGER:
    lua_pushinteger(L, value->as.integer);
    return;
  case VOXKILN_NUMBER:
    lua_pushnumber(L, value->as.number);
    return;
  case VOXKILN_STRING:
    vk_embed_need(L, value->as.string, "string");
    lua_pushlstring(L, value->as.string, value->length);
    return;
  case VOXKILN_LIST:
  case VOXKILN_VECTOR:
  case VOXKILN_TABLE:
    push_items(L, value, depth);
    return;
  case VOXKILN_HANDLE:
    vk_embed_push_handle(L, value->as.handle);
    return;
  }
  vk_lua_fail(L, "a value has the unknown type %d", (int)value->type);
}

void vk_embed_push_value(lua_State *L, const voxkiln_value *value) {
  luaL_checkstack(L, 8, "too many values");
  push(L, value, 0);
}

// Out of Lua --------------------------------------------------------------------------------------

static void *allocate(lua_State *L, size_t count, size_t size) {
  void *memory = calloc(count + 1, size);
  if (!memory)
    vk_lua_fail(L, "out of host memory");
  return memory;
}

static voxkiln_value *make_items(lua_State *L, voxkiln_type type, size_t length,
                                 voxkiln_value *value) {
  voxkiln_value *items = allocate(L, type == VOXKILN_TABLE ? 2 * length : length, sizeof *items);
  *value = (voxkiln_value){type, .length = length, .as.items = items};
  return items;
}

// Its keys are 1 to their count in a list.
static size_t count_keys(lua_State *L, int index, bool *is_list) {
  size_t count = 0;
  lua_Integer greatest = 0;
  *is_list = true;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1), count++) {
    lua_Integer key = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
    *is_list &= key > 0;
    greatest = key > greatest ? key : greatest;
  }
  *is_list &= (size_t)greatest == count;
  return count;
}

static void take(lua_State *L, int index, voxkiln_value *value, int depth);

static void take_items(lua_State *L, int index, voxkiln_type type, voxkiln_value *value,
                       int depth) {
  bool is_list;
  go_deeper(L, depth);
  size_t count = count_keys(L, index, &is_list);
  voxkiln_value *items = make_items(L, is_list ? type : VOXKILN_TABLE, count, value);
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    int top = lua_gettop(L);
    if (!is_list)
      take(L, top - 1, items++, depth + 1);
    take(L, top, is_list ? &items[lua_tointeger(L, top - 1) - 1] : items++, depth + 1);
  }
}

static voxkiln_type type_of_table(lua_State *L, int index) {
  if (luaL_getmetafield(L, index, "class") == LUA_TNIL)
    return VOXKILN_LIST;
  bool is_vector = lua_isstring(L, -1) && !strcmp(lua_tostring(L, -1), "vector");
  lua_pop(L, 1);
  return is_vector ? VOXKILN_VECTOR : VOXKILN_HANDLE;
}

static void take(lua_State *L, int index, voxkiln_value *value, int depth) {
  int type = lua_type(L, index);
  voxkiln_type as_table = type == LUA_TTABLE ? type_of_table(L, index) : VOXKILN_HANDLE;
  if (type == LUA_TBOOLEAN) {
    *value = voxkiln_boolean(lua_toboolean(L, index));
  } else if (type == LUA_TNUMBER) {
    *value = lua_isinteger(L, index) ? voxkiln_integer(lua_tointeger(L, index))
                                     : voxkiln_number(lua_tonumber(L, index));
  } else if (type == LUA_TSTRING) {
    size_t length = lua_rawlen(L, index);
    const char *copy = memcpy(allocate(L, length, 1), lua_tostring(L, index), length);
    *value = (voxkiln_value){VOXKILN_STRING, .length = length, .as.string = copy};
  } else if (as_table != VOXKILN_HANDLE) {
    take_items(L, index, as_table, value, depth);
  } else if (type != LUA_TNIL) {
    voxkiln_handle *handle = vk_embed_hold(L, index);
    *value = (voxkiln_value){VOXKILN_HANDLE, .as.handle = handle};
  }
}

// NOLINTEND(misc-no-recursion)

void vk_embed_take_value(lua_State *L, int index, voxkiln_value *value) {
  take(L, lua_absindex(L, index), value, 0);
}

void vk_embed_take_list(lua_State *L, int first, voxkiln_value *list) {
  int count = lua_gettop(L) - first + 1;
  luaL_checkstack(L, 8, NULL);
  voxkiln_value *items = make_items(L, VOXKILN_LIST, (size_t)count, list);
  for (int i = 0; i < count; i++)
    take(L, first + i, &items[i], 0);
}

bool vk_embed_make(voxkiln *session, lua_CFunction body, const void *request, voxkiln_value *made,
                   voxkiln_value *to) {
  if (!to)
    return vk_embed_fail(VOXKILN_FAILED, "the place for the result is NULL");
  bool ok = vk_embed_protect(session, body, request);
  made->is_yours = true;
  if (ok)
    *to = *made;
  else
    voxkiln_release(made);
  return ok;
}
