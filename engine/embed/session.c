// The sessions of voxkiln.h, whose turn it is in one, and running Lua there.
#include "base/interrupt.h"
#include "device/cpu/block.h"
#include "embed/call.h"

#include <stdlib.h>

static const char SESSION_KEY, MODULE_KEY; // in the registry
static int forks;

static void count_fork(void) {
  forks++;
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, count_fork);
}

const char *voxkiln_version(void) {
  return VK_VERSION;
}

voxkiln *vk_embed_session(lua_State *L) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &SESSION_KEY);
  voxkiln *session = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return session;
}

void vk_embed_push_function(lua_State *L, const char *name) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &MODULE_KEY);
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
  if (session && session->depth > 0) {
    session->was_interrupted = true;
    vk_session_interrupt(session->lua);
    session->was_interrupted = true; // again, in case the call has ended in between
  }
}

// Only a session that threads share makes its GPU current for each call, and then undoes that.
void vk_embed_enter(voxkiln *session) {
  vk_device *device = session->engine->device;
  session->hosts = uselocale(session->plain);
  if (session->is_for_any_thread && device && device->sharing)
    device->sharing->enter(device);
}

void vk_embed_leave(voxkiln *session) {
  vk_device *device = session->engine->device;
  if (session->is_for_any_thread && device && device->sharing)
    device->sharing->leave(device);
  uselocale(session->hosts);
}

// Neither CUDA nor OpenMP's threads survive a fork.
static bool may_call(voxkiln *session) {
  if (!session)
    return vk_embed_fail(VOXKILN_FAILED, "the argument 'session' is NULL");
  if (!session->is_for_any_thread && !pthread_equal(session->owner, pthread_self()))
    return vk_embed_fail(VOXKILN_FAILED, "a session can be used only by the thread that opened it");
  if (session->forks != forks && (session->engine->device || session->depth > 0))
    return vk_embed_fail(VOXKILN_FAILED, "Voxkiln was used before this process was forked, so it "
                                         "cannot be used here; spawn the process instead");
  session->forks = forks;
  return true;
}

static bool run_protected(voxkiln *session, lua_CFunction body, const void *request) {
  lua_State *L = session->running;
  int top = lua_gettop(L);
  if (!lua_checkstack(L, LUA_MINSTACK))
    return vk_embed_fail(VOXKILN_FAILED, "out of host memory");
  if (session->depth == 0)
    forget_interruption(session); // one that came just as the last call ended
  session->depth++;
  vk_embed_free_released(L);
  lua_pushcfunction(L, body);
  lua_pushlightuserdata(L, (void *)request);
  bool ok = lua_pcall(L, 1, 0, 0) == LUA_OK, was_interrupted = session->was_interrupted;
  if (session->engine->device)
    vk_device_return_borrowed(session->engine->device);
  if (--session->depth == 0)
    forget_interruption(session);
  if (!ok && !vk_embed_catch(L) && was_interrupted)
    vk_embed_fail(VOXKILN_INTERRUPTED, voxkiln_error());
  lua_settop(L, top);
  return ok;
}

// The host's code runs here outside Lua, so it may call again.
static void give_back(voxkiln *session) {
  for (vk_borrowed *first; (first = session->returned); free(first)) {
    session->returned = first->next;
    if (first->give_back)
      first->give_back(first->context);
  }
}

bool vk_embed_protect(voxkiln *session, lua_CFunction body, const void *request) {
  if (!may_call(session))
    return false;
  pthread_mutex_lock(&session->turn);
  vk_embed_enter(session);
  bool ok = run_protected(session, body, request);
  vk_embed_leave(session);
  if (ok) // as a call from there could replace the error
    give_back(session);
  pthread_mutex_unlock(&session->turn);
  return ok;
}

static int nothing(lua_State *L) {
  return 0;
}

bool voxkiln_tidy(voxkiln *session) {
  return vk_embed_protect(session, nothing, NULL);
}

static int load_module(lua_State *L) {
  lua_rawsetp(L, LUA_REGISTRYINDEX, &SESSION_KEY);
  vk_embed_start_handles(L);
  lua_getglobal(L, "require");
  lua_pushliteral(L, "voxkiln.front.embed");
  lua_call(L, 1, 1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &MODULE_KEY);
  return 0;
}

static bool open_lua(voxkiln *session) {
  vk_error error;
  if (!(session->lua = vk_session_open(&error))) {
    vk_embed_fail(VOXKILN_FAILED, error.message);
    return false;
  }
  lua_State *L = session->running = vk_session_state(session->lua);
  session->engine = vk_lua_engine(L);
  lua_pushcfunction(L, load_module);
  lua_pushlightuserdata(L, session);
  vk_embed_enter(session);
  bool ok = lua_pcall(L, 1, 0, 0) == LUA_OK || vk_embed_catch(L);
  vk_embed_leave(session);
  return ok;
}

static int start(lua_State *L) {
  const char *settings = lua_touserdata(L, 1);
  vk_embed_push_function(L, "start");
  lua_pushstring(L, settings ? settings : "");
  lua_call(L, 1, 1);
  vk_embed_session(L)->is_for_any_thread = lua_toboolean(L, -1);
  return 0;
}

voxkiln *voxkiln_open(const char *settings) {
  voxkiln *session = malloc(sizeof *session);
  locale_t plain = session ? newlocale(LC_ALL_MASK, "C", (locale_t)0) : NULL;
  if (!plain) {
    free(session);
    vk_embed_fail(VOXKILN_FAILED, "out of host memory");
    return NULL;
  }
  *session = (voxkiln){.owner = pthread_self(),
                       .turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                       .forks = forks,
                       .plain = plain,
                       .handles_lock = PTHREAD_MUTEX_INITIALIZER};
  if (open_lua(session) && vk_embed_protect(session, start, settings))
    return session;
  voxkiln_close(session);
  return NULL;
}

static void close_lua(voxkiln *session) {
  vk_embed_enter(session);
  vk_embed_free_handles(session->running);
  vk_session_close(session->lua);
  uselocale(session->hosts);
}

void voxkiln_close(voxkiln *session) {
  if (!session)
    return;
  forget_interruption(session);
  if (session->lua)
    close_lua(session);
  give_back(session);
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
