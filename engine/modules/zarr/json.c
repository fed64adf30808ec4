// JSON as Lua values, through Jansson.
#include "bind/bind.h"
#include "modules/zarr/zarr.h"

#include <jansson.h>
#include <stdlib.h>

#define DOCUMENT "voxkiln.json"
#define LIST "voxkiln.json_list"

enum { DEEPEST = 100 };

static int document_close(lua_State *L) {
  json_t **document = luaL_checkudata(L, 1, DOCUMENT);
  json_decref(*document);
  *document = NULL;
  return 0;
}

static json_t **push_document(lua_State *L) {
  json_t **document = vk_lua_push_object(L, DOCUMENT, sizeof(json_t *));
  lua_toclose(L, -1);
  return document;
}

static void push_value(lua_State *L, json_t *value) {
  luaL_checkstack(L, 3, "JSON");
  const char *key;
  size_t index;
  json_t *item;
  if (json_is_object(value)) {
    lua_newtable(L);
    json_object_foreach(value, key, item) {
      push_value(L, item);
      lua_setfield(L, -2, key);
    }
  } else if (json_is_array(value)) {
    lua_newtable(L);
    luaL_setmetatable(L, LIST);
    json_array_foreach(value, index, item) {
      push_value(L, item);
      lua_rawseti(L, -2, (lua_Integer)index + 1);
    }
  } else if (json_is_string(value)) {
    lua_pushstring(L, json_string_value(value));
  } else if (json_is_number(value)) {
    vk_lua_push_number(L, json_is_integer(value)
                              ? vk_integer(json_integer_value(value))
                              : vk_number_simplify(vk_real(json_real_value(value))));
  } else if (json_is_boolean(value)) {
    lua_pushboolean(L, json_is_true(value));
  } else {
    lua_pushlightuserdata(L, NULL);
  }
}

// The second try is for the fill value of a u64 array, which may pass what Jansson's integers hold.
static int decode_json(lua_State *L) {
  size_t size;
  const char *text = luaL_checklstring(L, 1, &size);
  json_t **document = push_document(L);
  json_error_t error;
  *document = json_loadb(text, size, 0, &error);
  if (!*document && json_error_code(&error) == json_error_numeric_overflow)
    *document = json_loadb(text, size, JSON_DECODE_INT_AS_REAL, &error);
  if (*document) {
    push_value(L, *document);
    return 1;
  }
  lua_pushnil(L);
  lua_pushfstring(L, "line %d: %s", error.line, error.text);
  return 2;
}

static bool is_list(lua_State *L) {
  int top = lua_gettop(L);
  bool is = lua_rawlen(L, top) > 0 ||
            (lua_getmetatable(L, top) && luaL_getmetatable(L, LIST) && lua_rawequal(L, -1, -2));
  lua_settop(L, top);
  return is;
}

// Pops a value. NULL, which Jansson's containers refuse too, if JSON cannot hold it.
static json_t *pop_value(lua_State *L, int depth) {
  int top = lua_gettop(L), type = lua_type(L, top);
  bool ok = depth < DEEPEST && lua_checkstack(L, 3);
  json_t *value = NULL;
  if (ok && type == LUA_TTABLE && is_list(L)) {
    value = json_array();
    for (lua_Integer i = 1; ok && lua_rawgeti(L, top, i) != LUA_TNIL; i++)
      ok = json_array_append_new(value, pop_value(L, depth + 1)) == 0;
  } else if (ok && type == LUA_TTABLE) {
    value = json_object();
    for (lua_pushnil(L); ok && lua_next(L, top);) {
      const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : NULL;
      ok = json_object_set_new(value, key, pop_value(L, depth + 1)) == 0;
    }
  } else if (type == LUA_TNUMBER) {
    value = lua_isinteger(L, top) ? json_integer(lua_tointeger(L, top))
                                  : json_real(lua_tonumber(L, top));
  } else if (type == LUA_TSTRING) {
    value = json_stringn(lua_tostring(L, top), lua_rawlen(L, top));
  } else if (type == LUA_TBOOLEAN || type == LUA_TLIGHTUSERDATA) {
    value = type == LUA_TBOOLEAN ? json_boolean(lua_toboolean(L, top)) : json_null();
  }
  lua_settop(L, top - 1);
  if (!ok)
    json_decref(value);
  return ok ? value : NULL;
}

static int add_text(const char *text, size_t size, void *buffer) {
  luaL_addlstring(buffer, text, size);
  return 0;
}

// Jansson prints every number to the same digits, and with all 17, 0.829 is 0.82899999999999996.
static size_t digits_for(const json_t *document) {
  char *text = json_dumps(document, JSON_REAL_PRECISION(15) | JSON_ENCODE_ANY);
  json_t *again = text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
  size_t digits = json_equal(document, again) ? 15 : 17;
  json_decref(again);
  free(text);
  return digits;
}

static int encode_json(lua_State *L) {
  json_t **document = push_document(L);
  lua_pushvalue(L, 1);
  if (!(*document = pop_value(L, 0)))
    vk_lua_fail(L, "JSON holds only finite numbers, and text in UTF-8");
  size_t digits = digits_for(*document);
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  json_dump_callback(*document, add_text, &text,
                     JSON_INDENT(2) | JSON_SORT_KEYS | JSON_ENCODE_ANY |
                         JSON_REAL_PRECISION(digits));
  luaL_pushresult(&text);
  return 1;
}

void vk_zarr_bind_json(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"decode_json", decode_json}, {"encode_json", encode_json}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  lua_pushlightuserdata(L, NULL);
  lua_setfield(L, -2, "null");
  luaL_newmetatable(L, LIST);
  lua_setfield(L, -2, "list");
  vk_lua_add_class(L, DOCUMENT, "Document", document_close);
}
