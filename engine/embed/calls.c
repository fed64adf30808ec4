// Calls by name or by handle, and calls back into the host.
#include "embed/call.h"

#include <stdlib.h>

typedef struct {
  const char *name;
  voxkiln_value subject; // a function, or what has the field
  size_t count;
  const voxkiln_value *arguments;
  voxkiln_value made;
} request;

static int push_arguments(lua_State *L, const request *r) {
  if (r->count > 0)
    vk_embed_need(L, r->arguments, "arguments");
  for (size_t i = 0; i < r->count; i++)
    vk_embed_push_value(L, &r->arguments[i]);
  return (int)r->count;
}

static int call(lua_State *L) {
  request *r = lua_touserdata(L, 1);
  vk_embed_push_function(L, "call");
  vk_embed_push_value(L, &r->subject);
  lua_call(L, 1 + push_arguments(L, r), LUA_MULTRET);
  vk_embed_take_list(L, 2, &r->made);
  return 0;
}

bool voxkiln_call_value(voxkiln *session, voxkiln_value function, size_t count,
                        const voxkiln_value *arguments, voxkiln_value *results) {
  request r = {.subject = function, .count = count, .arguments = arguments};
  return vk_embed_make(session, call, &r, &r.made, results);
}

bool voxkiln_call(voxkiln *session, const char *name, size_t count, const voxkiln_value *arguments,
                  voxkiln_value *results) {
  if (!name)
    return vk_embed_fail(VOXKILN_FAILED, "the argument 'name' is NULL");
  return voxkiln_call_value(session, voxkiln_string(name), count, arguments, results);
}

static int get_field(lua_State *L) {
  request *r = lua_touserdata(L, 1);
  vk_embed_need(L, r->name, "name");
  vk_embed_push_handle(L, r->subject.type == VOXKILN_HANDLE ? r->subject.as.handle : NULL);
  lua_getfield(L, -1, r->name);
  vk_embed_take_value(L, -1, &r->made);
  return 0;
}

bool voxkiln_get_field(voxkiln *session, voxkiln_value handle, const char *name,
                       voxkiln_value *value) {
  request r = {name, handle};
  return vk_embed_make(session, get_field, &r, &r.made, value);
}

static int get_value(lua_State *L) {
  request *r = lua_touserdata(L, 1);
  vk_embed_need(L, r->name, "expression");
  vk_embed_push_function(L, "evaluate");
  lua_pushstring(L, r->name);
  lua_call(L, 1, 1);
  vk_embed_take_value(L, -1, &r->made);
  return 0;
}

bool voxkiln_get_value(voxkiln *session, const char *expression, voxkiln_value *value) {
  request r = {expression};
  return vk_embed_make(session, get_value, &r, &r.made, value);
}

// Callbacks ---------------------------------------------------------------------------------------

static const char CALLBACK[] = "voxkiln.callback";

typedef struct {
  voxkiln_callback call;
  vk_borrowed *context; // given back outside Lua, like borrowed memory
} callback;

static int take_arguments(lua_State *L) {
  vk_embed_take_list(L, 2, lua_touserdata(L, 1));
  return 0;
}

// Its results are the table at the top of the stack, and `n` in that is their count.
static int unpack_answer(lua_State *L) {
  int answer = lua_gettop(L);
  lua_getfield(L, answer, "n");
  int count = (int)lua_tointeger(L, -1);
  luaL_checkstack(L, count, "too many results");
  for (int i = 1; i <= count; i++)
    lua_rawgeti(L, answer, i);
  return count;
}

static bool call_host(lua_State *L, const callback *c, voxkiln_value arguments) {
  voxkiln *session = vk_embed_session(L);
  lua_State *outer = session->running;
  int outer_answer = session->answer;
  lua_newtable(L);
  lua_pushvalue(L, -1);
  session->answer = luaL_ref(L, LUA_REGISTRYINDEX);
  session->running = L;
  vk_embed_leave(session);
  bool ok = c->call(session, arguments, c->context->context);
  vk_embed_enter(session);
  luaL_unref(L, LUA_REGISTRYINDEX, session->answer);
  session->running = outer;
  session->answer = outer_answer;
  return ok;
}

static int call_back(lua_State *L) {
  voxkiln_value arguments = {0};
  lua_pushcfunction(L, take_arguments);
  lua_pushlightuserdata(L, &arguments);
  lua_rotate(L, 1, 2);
  bool has_arguments = lua_pcall(L, lua_gettop(L) - 1, 0, 0) == LUA_OK;
  bool ok = has_arguments && call_host(L, lua_touserdata(L, lua_upvalueindex(1)), arguments);
  arguments.is_yours = true;
  voxkiln_release(&arguments);
  if (!has_arguments)
    lua_error(L);
  if (!ok)
    vk_embed_raise_again(L);
  vk_embed_free_released(L); // as one call may call back for hours
  return unpack_answer(L);
}

static int forget_callback(lua_State *L) {
  voxkiln *session = vk_embed_session(L);
  vk_borrowed *context = ((callback *)lua_touserdata(L, 1))->context;
  if (context) {
    context->next = session->returned;
    session->returned = context;
  }
  return 0;
}

typedef struct {
  voxkiln_callback call;
  vk_borrowed context;
  voxkiln_value made;
} new_callback;

static int make_function(lua_State *L) {
  new_callback *r = lua_touserdata(L, 1);
  if (!r->call)
    vk_embed_need(L, NULL, "callback");
  if (luaL_newmetatable(L, CALLBACK))
    luaL_setfuncs(L, (const luaL_Reg[]){{"__gc", forget_callback}, {NULL, NULL}}, 0);
  callback *c = vk_lua_push_object(L, CALLBACK, sizeof *c);
  lua_pushcclosure(L, call_back, 1);
  vk_embed_take_value(L, -1, &r->made);
  r->made.as.handle->bytes = VK_WORTH_COLLECTING; // for all that we know, its context holds more
  *c = (callback){r->call, malloc(sizeof *c->context)};
  if (!c->context)
    vk_lua_fail(L, "out of host memory");
  *c->context = r->context;
  return 0;
}

bool voxkiln_make_function(voxkiln *session, voxkiln_callback host_function,
                           void (*forget)(void *context), void *context, voxkiln_value *function) {
  new_callback r = {host_function, {forget, context}};
  return vk_embed_make(session, make_function, &r, &r.made, function);
}

static int keep_answer(lua_State *L) {
  const request *r = lua_touserdata(L, 1);
  int place = vk_embed_session(L)->answer;
  if (place == 0)
    vk_lua_fail(L, "voxkiln_return is for callbacks");
  lua_rawgeti(L, LUA_REGISTRYINDEX, place);
  for (int i = push_arguments(L, r); i > 0; i--)
    lua_rawseti(L, 2, i);
  lua_pushinteger(L, (lua_Integer)r->count);
  lua_setfield(L, 2, "n");
  return 0;
}

bool voxkiln_return(voxkiln *session, size_t count, const voxkiln_value *results) {
  return vk_embed_protect(session, keep_answer, &(request){.count = count, .arguments = results});
}
