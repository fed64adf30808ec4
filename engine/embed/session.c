// The sessions of voxkiln.h, their errors, and running Lua in them.
#include "bind/session.h"
#include "base/interrupt.h"
#include "device/cpu/block.h"
#include "embed/call.h"

#include <locale.h>
#include <pthread.h>
#include <stdlib.h>

struct voxkiln {
  vk_session *lua;
  pthread_t owner;
  locale_t plain; // the host's own may have a decimal comma, which would reach headers and kernels
  atomic_bool is_busy, was_interrupted;
};

static _Thread_local vk_error last_error;

const char *voxkiln_version(void) {
  return VK_VERSION;
}

const char *voxkiln_error(void) {
  return last_error.message;
}

void vk_embed_push_function(lua_State *L, const char *name) {
  lua_getglobal(L, "require");
  lua_pushliteral(L, "voxkiln.front.embed");
  lua_call(L, 1, 1);
  lua_getfield(L, -1, name);
  lua_remove(L, -2);
}

void vk_embed_need(lua_State *L, const void *pointer, const char *name) {
  if (!pointer)
    vk_lua_fail(L, "the argument '%s' is NULL", name);
}

static void forget_interruption(voxkiln *session) {
  if (atomic_exchange(&session->was_interrupted, false)) {
    vk_set_interrupted(false);
    vk_end_preempting();
  }
}

void voxkiln_interrupt(voxkiln *session) {
  if (session && session->is_busy) {
    session->was_interrupted = true;
    vk_session_interrupt(session->lua);
    session->was_interrupted = true; // again, in case the call has ended in between
  }
}

bool vk_embed_protect(voxkiln *session, lua_CFunction body, const void *request) {
  if (!session)
    return vk_fail(&last_error, "the argument 'session' is NULL");
  if (!pthread_equal(session->owner, pthread_self()))
    return vk_fail(&last_error, "a session can be used only by the thread that opened it");
  lua_State *L = vk_session_state(session->lua);
  locale_t hosts = uselocale(session->plain);
  forget_interruption(session); // one that came just as the last call ended
  session->is_busy = true;
  lua_pushcfunction(L, body);
  lua_pushlightuserdata(L, (void *)request);
  bool ok = lua_pcall(L, 1, 0, 0) == LUA_OK;
  session->is_busy = false;
  forget_interruption(session);
  if (!ok)
    vk_error_set(&last_error, VK_FAILED, "%s",
                 lua_isstring(L, -1) ? lua_tostring(L, -1) : "failed");
  lua_settop(L, 0);
  uselocale(hosts);
  return ok;
}

static int start(lua_State *L) {
  const char *settings = lua_touserdata(L, 1);
  vk_embed_push_function(L, "start");
  lua_pushstring(L, settings ? settings : "");
  lua_call(L, 1, 0);
  return 0;
}

voxkiln *voxkiln_open(const char *settings) {
  voxkiln *session = calloc(1, sizeof *session);
  if (!session || !(session->plain = newlocale(LC_ALL_MASK, "C", (locale_t)0))) {
    free(session);
    (void)vk_fail_host_memory(&last_error);
    return NULL;
  }
  session->owner = pthread_self();
  session->lua = vk_session_open(&last_error);
  if (session->lua && vk_embed_protect(session, start, settings))
    return session;
  voxkiln_close(session);
  return NULL;
}

void voxkiln_close(voxkiln *session) {
  if (!session)
    return;
  forget_interruption(session);
  if (session->lua)
    vk_session_close(session->lua);
  freelocale(session->plain);
  free(session);
}

static int run(lua_State *L) {
  const char *code = lua_touserdata(L, 1);
  vk_embed_need(L, code, "code");
  vk_embed_push_function(L, "run");
  lua_pushstring(L, code);
  lua_call(L, 1, 0);
  return 0;
}

bool voxkiln_run(voxkiln *session, const char *code) {
  return vk_embed_protect(session, run, code);
}

typedef struct {
  const char *path;
  int count;
  const char *const *arguments;
} script;

static int run_file(lua_State *L) {
  const script *s = lua_touserdata(L, 1);
  vk_embed_need(L, s->path, "path");
  if (s->count < 0)
    vk_lua_fail(L, "the count of arguments is %d", s->count);
  vk_embed_push_function(L, "run_file");
  lua_pushstring(L, s->path);
  lua_newtable(L);
  for (int i = 0; i < s->count; i++) {
    if (!s->arguments || !s->arguments[i])
      vk_lua_fail(L, "argument %d of %d for the script is NULL", i + 1, s->count);
    lua_pushstring(L, s->arguments[i]);
    lua_rawseti(L, -2, i + 1);
  }
  lua_call(L, 2, 0);
  return 0;
}

bool voxkiln_run_file(voxkiln *session, const char *path, int count, const char *const *arguments) {
  return vk_embed_protect(session, run_file, &(script){path, count, arguments});
}
