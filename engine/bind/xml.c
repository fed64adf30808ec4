// XML, through expat, as a flat list of elements.
#include "base/text.h"
#include "bind/bind.h"
#include "bind/fields.h"

#include <expat.h>
#include <limits.h>

#define PARSER "voxkiln.xml"

enum { AFTER_NAMESPACE = ' ' };

typedef struct {
  lua_State *L; // has the list at the top of its stack
  XML_Parser expat;
  lua_Integer count;
  bool in_leaf; // no element has ended since the last began
  vk_text text;
} parser;

static void on_start(void *data, const char *name, const char **attributes) {
  parser *p = data;
  const char *separator = strrchr(name, AFTER_NAMESPACE);
  lua_newtable(p->L);
  vk_lua_set_string(p->L, "name", separator ? separator + 1 : name);
  lua_newtable(p->L);
  for (; *attributes; attributes += 2)
    vk_lua_set_string(p->L, attributes[0], attributes[1]);
  lua_setfield(p->L, -2, "attributes");
  lua_rawseti(p->L, -2, ++p->count);
  p->in_leaf = true;
  p->text.size = 0;
}

static void on_text(void *data, const char *text, int size) {
  vk_text_add(&((parser *)data)->text, text, (size_t)size);
}

static void on_end(void *data, const char *name) {
  parser *p = data;
  if (p->in_leaf && p->text.size > 0) {
    lua_rawgeti(p->L, -1, p->count);
    vk_lua_set_string(p->L, "text", p->text.data);
    lua_pop(p->L, 1);
  }
  p->in_leaf = false;
}

static int parser_free(lua_State *L) {
  parser *p = luaL_checkudata(L, 1, PARSER);
  XML_ParserFree(p->expat);
  p->expat = NULL;
  vk_text_free(&p->text);
  return 0;
}

static int parse_xml(lua_State *L) {
  size_t size;
  const char *text = luaL_checklstring(L, 1, &size);
  luaL_argcheck(L, size <= INT_MAX, 1, "too long");
  parser *p = vk_lua_push_object(L, PARSER, sizeof *p);
  lua_toclose(L, -1);
  p->L = L;
  p->expat = XML_ParserCreateNS(NULL, AFTER_NAMESPACE);
  if (!p->expat)
    vk_lua_fail(L, "out of host memory");
  XML_SetUserData(p->expat, p);
  XML_SetElementHandler(p->expat, on_start, on_end);
  XML_SetCharacterDataHandler(p->expat, on_text);
  lua_newtable(L);
  if (XML_Parse(p->expat, text, (int)size, XML_TRUE) == XML_STATUS_OK)
    return 1;
  lua_pushnil(L);
  lua_pushstring(L, XML_ErrorString(XML_GetErrorCode(p->expat)));
  return 2;
}

void vk_bind_xml(lua_State *L) {
  lua_pushcfunction(L, parse_xml);
  lua_setfield(L, -2, "parse_xml");
  vk_lua_add_class(L, PARSER, "XmlParser", parser_free);
}
