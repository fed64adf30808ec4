#include "bind/session.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "bind/bind.h"
#include "bind/fields.h"
#include "device/cpu/block.h"

#include <errno.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

enum { POLL_INSTRUCTIONS = 1000 };

// A session is its Lua state.
lua_State *vk_session_state(vk_session *session) {
  return (lua_State *)session;
}

static bool is_own_code(lua_State *L, lua_Debug *frame) {
  lua_getfield(L, LUA_REGISTRYINDEX, "voxkiln.own_source");
  lua_getinfo(L, "S", frame);
  bool is_ours = !strncmp(frame->source, lua_tostring(L, -1), lua_rawlen(L, -1));
  lua_pop(L, 1);
  return is_ours;
}

// The hook stays until the interruption has been reported, so that a script's own pcall cannot
// swallow Ctrl-C. Voxkiln's own Lua is stopped only once, as it then has to clean up and report.
static void stop_script(lua_State *L, lua_Debug *frame) {
  bool is_main = lua_pushthread(L);
  lua_pop(L, 1);
  if (!vk_is_interrupted())
    lua_sethook(L, stop_script, is_main ? 0 : LUA_MASKCOUNT, POLL_INSTRUCTIONS);
  if (!vk_is_interrupted()) // again, for a signal whose hook that has just replaced
    return;
  lua_sethook(L, stop_script, LUA_MASKCOUNT, 1);
  vk_error error;
  if (!vk_is_stopping() || !is_own_code(L, frame))
    vk_lua_check(L, vk_keep_going(&error), &error);
}

// Stands in for coroutine.create and coroutine.wrap. A signal handler cannot tell which coroutine
// is running, so each one polls.
static int make_coroutine(lua_State *L) {
  luaL_checktype(L, 1, LUA_TFUNCTION);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_pushvalue(L, 1);
  lua_call(L, 1, 1);
  int result = lua_gettop(L);
  if (lua_isthread(L, result) || lua_getupvalue(L, result, 1))
    lua_sethook(lua_tothread(L, -1), stop_script, LUA_MASKCOUNT, POLL_INSTRUCTIONS);
  lua_settop(L, result);
  return 1;
}

static void watch_coroutines(lua_State *L) {
  static const char *const makers[] = {"create", "wrap"};
  lua_getglobal(L, "coroutine");
  for (int i = 0; i < VK_COUNT(makers); i++) {
    lua_getfield(L, -1, makers[i]);
    lua_pushcclosure(L, make_coroutine, 1);
    lua_setfield(L, -2, makers[i]);
  }
}

void vk_session_interrupt(vk_session *session) {
  vk_set_interrupted(true);
  vk_preempt_kernels();
  lua_sethook(vk_session_state(session), stop_script, LUA_MASKCOUNT, 1);
}

// The folder that holds lua/ and templates/.
static void find_root(lua_State *L, const char *libraries, char root[PATH_MAX]) {
  static const char *const places[] = {VK_LIBRARIES_TO_DATA, "../share/voxkiln"};
  char candidate[2 * PATH_MAX];
  for (int i = 0; i < VK_COUNT(places); i++) {
    // In a build folder, lua is a link into the checkout, and messages should name the real files.
    snprintf(candidate, sizeof candidate, "%s/%s/lua/..", libraries, places[i]);
    if (realpath(candidate, root))
      return;
  }
  vk_lua_fail(L, "cannot find %s/%s; move an installation as a whole", libraries, places[0]);
}

void vk_session_attach(lua_State *L) {
  char libraries[PATH_MAX], root[PATH_MAX];
  if (!vk_own_folder(libraries))
    vk_lua_fail(L, "cannot find its own folder: %s", strerror(errno));
  find_root(L, libraries, root);
  lua_pushfstring(L, "@%s/lua/", root);
  lua_setfield(L, LUA_REGISTRYINDEX, "voxkiln.own_source");
  lua_getglobal(L, "package");
  lua_getfield(L, -1, "path");
  lua_pushfstring(L, "%s/lua/?.lua;%s/lua/?/init.lua;%s", root, root, lua_tostring(L, -1));
  lua_setfield(L, -3, "path");
  luaL_requiref(L, "voxkiln.core", luaopen_voxkiln_core, 0);
  vk_lua_set_string(L, "libraries", libraries);
  lua_pop(L, 3);
}

static int prepare(lua_State *L) {
  luaL_openlibs(L);
  watch_coroutines(L);
  vk_session_attach(L);
  return 0;
}

vk_session *vk_session_open(vk_error *error) {
  lua_State *L = luaL_newstate();
  if (!L) {
    (void)vk_fail_host_memory(error);
    return NULL;
  }
  lua_pushcfunction(L, prepare);
  if (lua_pcall(L, 0, 0, 0) == LUA_OK)
    return (vk_session *)L;
  vk_error_set(error, VK_FAILED, "%s", lua_tostring(L, -1));
  lua_close(L);
  return NULL;
}

void vk_session_close(vk_session *session) {
  lua_close(vk_session_state(session));
}

typedef struct {
  const char *module, *name;
  int count;
  const char *const *arguments;
} call;

static int call_protected(lua_State *L) {
  const call *c = lua_touserdata(L, 1);
  lua_getglobal(L, "require");
  lua_pushstring(L, c->module);
  lua_call(L, 1, 1);
  lua_getfield(L, -1, c->name);
  luaL_checkstack(L, c->count, "too many arguments");
  for (int i = 0; i < c->count; i++)
    lua_pushstring(L, c->arguments[i]);
  lua_call(L, c->count, 1);
  return 1;
}

// Leaves the result, and nothing else, on the stack.
static bool call_function(lua_State *L, call c) {
  lua_settop(L, 0);
  lua_pushcfunction(L, call_protected);
  lua_pushlightuserdata(L, &c);
  bool ok = lua_pcall(L, 1, 1, 0) == LUA_OK;
  if (!ok)
    fprintf(stderr, "voxkiln: %s\n", lua_isstring(L, -1) ? lua_tostring(L, -1) : "failed");
  return ok;
}

int vk_session_command(vk_session *session, int argc, char **argv) {
  lua_State *L = vk_session_state(session);
  if (!call_function(L, (call){"voxkiln.front.cli", "main", argc, (const char *const *)argv}))
    return 1;
  return lua_isinteger(L, -1) ? (int)lua_tointeger(L, -1) : VK_WANTS_REPL;
}

bool vk_session_call(vk_session *session, const char *module, const char *name,
                     const char *argument, vk_text *result) {
  lua_State *L = vk_session_state(session);
  bool ok = call_function(L, (call){module, name, 1, &argument});
  if (ok && result && lua_type(L, -1) == LUA_TSTRING)
    vk_text_puts(result, lua_tostring(L, -1));
  return ok;
}
