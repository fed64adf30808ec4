// What the viewer needs of the web. lua/types/web.lua describes the functions.
#include "base/interrupt.h"
#include "modules/web/images.h"
#include "modules/web/server.h"

#include <errno.h>
#include <math.h>
#include <poll.h>

#define SERVER "voxkiln.web_server"

enum { MOMENT_MS = 50 }; // another thread may have had the signal, so Ctrl-C is looked for

static vk_web_server *check_server(lua_State *L) {
  vk_web_server *server = *(vk_web_server **)luaL_checkudata(L, 1, SERVER);
  if (!server)
    vk_lua_fail(L, "the server is closed");
  return server;
}

static int server_close(lua_State *L) {
  vk_web_server **server = luaL_checkudata(L, 1, SERVER);
  vk_web_close(*server);
  *server = NULL;
  return 0;
}

static int server_listen(lua_State *L) {
  lua_Integer port = luaL_checkinteger(L, 1);
  luaL_argcheck(L, port >= 0 && port <= UINT16_MAX, 1, "not a port");
  vk_web_server **server = vk_lua_push_object(L, SERVER, sizeof(vk_web_server *));
  vk_error error;
  *server = vk_web_listen((uint16_t)port, &error);
  if (!*server && errno == EADDRINUSE)
    return 0;
  vk_lua_check(L, *server, &error);
  return 1;
}

static int server_port(lua_State *L) {
  lua_pushinteger(L, vk_web_port(check_server(L)));
  return 1;
}

static int server_token(lua_State *L) {
  lua_pushstring(L, vk_web_token(check_server(L)));
  return 1;
}

static int server_descriptor(lua_State *L) {
  lua_pushinteger(L, vk_web_descriptor(check_server(L)));
  return 1;
}

static enum MHD_Result set_argument(void *L, enum MHD_ValueKind kind, const char *key,
                                    size_t key_size, const char *value, size_t value_size) {
  lua_pushlstring(L, key, key_size);
  lua_pushlstring(L, value, value_size);
  lua_rawset(L, -3);
  return MHD_YES;
}

static void push_request(lua_State *L, const vk_web_request *request) {
  lua_createtable(L, 0, 3);
  lua_pushinteger(L, request->id);
  lua_setfield(L, -2, "id");
  lua_pushstring(L, request->name);
  lua_setfield(L, -2, "name");
  lua_newtable(L);
  MHD_get_connection_values_n(request->connection, MHD_GET_ARGUMENT_KIND, set_argument, L);
  lua_setfield(L, -2, "query");
}

static int server_take(lua_State *L) {
  vk_web_server *server = check_server(L);
  struct pollfd untaken = {vk_web_descriptor(server), POLLIN};
  vk_error error;
  double left_ms = 1e3 * luaL_checknumber(L, 2);
  while (left_ms > 0 && poll(&untaken, 1, (int)ceil(fmin(left_ms, MOMENT_MS))) <= 0) {
    vk_lua_check(L, vk_keep_going(&error), &error);
    left_ms -= MOMENT_MS;
  }
  lua_newtable(L);
  lua_Integer count = 0;
  for (const vk_web_request *request; (request = vk_web_take(server));) {
    push_request(L, request);
    lua_rawseti(L, -2, ++count);
  }
  return 1;
}

static int server_is_open(lua_State *L) {
  lua_pushboolean(L, vk_web_is_open(check_server(L), luaL_checkinteger(L, 2)));
  return 1;
}

static int server_answer(lua_State *L) {
  vk_web_server *server = check_server(L);
  lua_Integer id = luaL_checkinteger(L, 2), status = luaL_checkinteger(L, 3);
  size_t size;
  const char *type = luaL_checkstring(L, 4), *body = luaL_checklstring(L, 5, &size);
  luaL_argcheck(L, vk_web_answer(server, id, (unsigned)status, type, body, size), 2,
                "no such request waits");
  return 0;
}

int luaopen_voxkiln_web(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"listen", server_listen}, {"jpeg", vk_web_jpeg}, {"png", vk_web_png}, {NULL, NULL}};
  static const luaL_Reg methods[] = {
      {"port", server_port},
      {"token", server_token},
      {"descriptor", server_descriptor},
      {"take", server_take},
      {"is_open", server_is_open},
      {"answer", server_answer},
      {"close", server_close},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  vk_lua_add_class(L, SERVER, "Server", server_close);
  luaL_getmetatable(L, SERVER);
  luaL_newlib(L, methods);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
  return 1;
}
