// XML, through expat, as a flat list of elements.
#include "io/xml.h"
#include "base/text.h"
#include "bind/bind.h"
#include "bind/fields.h"

#define PARSER "voxkiln.xml"

enum { AFTER_NAMESPACE = ' ' };

typedef struct {
  lua_State *L; // has the list at the top of its stack
  XML_Parser expat;
  lua_Integer count;
  bool in_leaf; // no element has ended since the last began
  vk_text text;
  int depth;
} parser;

static void on_start(void *data, const char *name, const char **attributes) {
  parser *p = data;
  const char *separator = strrchr(name, AFTER_NAMESPACE), *own = separator ? separator + 1 : name;
  lua_newtable(p->L);
  vk_lua_set_string(p->L, "name", own);
  vk_lua_set_integer(p->L, "depth", ++p->depth);
  lua_newtable(p->L);
  for (; *attributes; attributes += 2)
    vk_lua_set_string(p->L, attributes[0], attributes[1]);
  lua_setfield(p->L, -2, "attributes");
  lua_rawseti(p->L, -2, ++p->count);
  p->in_leaf = true;
  p->text.size = 0;
}

static void on_text(void *data, const char *text, int size) {
  parser *p = data;
  vk_text_add(&p->text, text, (size_t)size);
}

static void on_end(void *data, const char *name) {
  parser *p = data;
  lua_rawgeti(p->L, -1, p->count);
  if (p->in_leaf && p->text.size > 0)
    vk_lua_set_string(p->L, "text", p->text.data);
  lua_pop(p->L, 1);
  p->in_leaf = false;
  p->depth--;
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
  vk_error error;
  if (vk_xml_feed(p->expat, (vk_span){text, size}, true, &error))
    return 1;
  vk_lua_check(L, error.cause != VK_INTERRUPTED, &error);
  lua_pushnil(L);
  lua_pushstring(L, error.message);
  return 2;
}

void vk_bind_xml(lua_State *L) {
  lua_pushcfunction(L, parse_xml);
  lua_setfield(L, -2, "parse_xml");
  vk_lua_add_class(L, PARSER, "XmlParser", parser_free);
}
