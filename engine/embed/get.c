// The values of Lua expressions into C memory. The Lua module voxkiln.embed has checked each one.
#include "bind/fields.h"
#include "embed/call.h"

typedef struct query {
  const char *expression;
  const char *getter;                              // its function in voxkiln.embed
  void (*take)(lua_State *, const struct query *); // from the top of the stack
  void *to;
  const char *dtype;
  size_t count;
} query;

static int answer(lua_State *L) {
  const query *q = lua_touserdata(L, 1);
  vk_embed_need(L, q->expression, "expression");
  if (!q->to && q->count > 0)
    vk_lua_fail(L, "the place for the value of %s is NULL", q->expression);
  vk_embed_push_function(L, q->getter);
  lua_pushstring(L, q->expression);
  lua_pushstring(L, q->dtype);
  lua_pushinteger(L, (lua_Integer)q->count);
  lua_call(L, 3, 1);
  q->take(L, q);
  return 0;
}

static void take_number(lua_State *L, const query *q) {
  *(double *)q->to = lua_tonumber(L, -1);
}

bool voxkiln_get_number(voxkiln *session, const char *expression, double *value) {
  query q = {expression, "get_number", take_number, value, .count = 1};
  return vk_embed_protect(session, answer, &q);
}

static void take_integer(lua_State *L, const query *q) {
  *(int64_t *)q->to = lua_tointeger(L, -1);
}

bool voxkiln_get_integer(voxkiln *session, const char *expression, int64_t *value) {
  query q = {expression, "get_integer", take_integer, value, .count = 1};
  return vk_embed_protect(session, answer, &q);
}

static void take_string(lua_State *L, const query *q) {
  *(const char **)q->to = lua_tostring(L, -1);
}

bool voxkiln_get_string(voxkiln *session, const char *expression, const char **value) {
  query q = {expression, "get_string", take_string, (void *)value, .count = 1};
  return vk_embed_protect(session, answer, &q);
}

static void take_field(lua_State *L, const char *key, vk_dtype dtype, size_t count, void *to) {
  lua_getfield(L, -1, key);
  vk_lua_store_list(L, lua_gettop(L), 0, count, dtype, to);
  lua_pop(L, 1);
}

static void take_layout(lua_State *L, const query *q) {
  voxkiln_layout layout = {.dtype = vk_lua_string_field(L, -1, "dtype"),
                           .unit = vk_lua_string_field(L, -1, "unit")};
  take_field(L, "size", VK_I64, 3, layout.size);
  take_field(L, "spacing", VK_F64, 3, layout.spacing);
  take_field(L, "origin", VK_F64, 3, layout.origin);
  take_field(L, "direction", VK_F64, 9, layout.direction);
  *(voxkiln_layout *)q->to = layout;
}

bool voxkiln_get_layout(voxkiln *session, const char *expression, voxkiln_layout *layout) {
  query q = {expression, "get_layout", take_layout, layout, .count = 1};
  return vk_embed_protect(session, answer, &q);
}

static void take_data(lua_State *L, const query *q) {
  int value = lua_gettop(L);
  lua_pushstring(L, q->dtype);
  vk_dtype dtype = vk_lua_check_dtype(L, -1);
  size_t bytes = q->count * vk_dtypes[dtype].size;
  const vk_array *array = vk_lua_to_array(L, value);
  vk_error error;
  if (!array)
    vk_lua_store_list(L, value, 0, q->count, dtype, q->to);
  else if (bytes > 0)
    vk_lua_check(L, vk_array_read(array, 0, q->to, bytes, &error), &error);
}

bool voxkiln_get_data(voxkiln *session, const char *expression, const char *dtype, void *elements,
                      size_t count) {
  query q = {expression, "get_data", take_data, elements, dtype, count};
  return vk_embed_protect(session, answer, &q);
}
