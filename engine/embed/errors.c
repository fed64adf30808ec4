// The last failure on each thread, and where warnings go.
#include "embed/call.h"

#include <stdio.h>

// As lua/voxkiln/base/errors.lua names them.
static const char *const CAUSES[] = {
    [VOXKILN_FAILED] = "failed",
    [VOXKILN_OUT_OF_MEMORY] = "out_of_memory",
    [VOXKILN_INTERRUPTED] = "interrupted",
    [VOXKILN_NOT_COMPILED] = "not_compiled",
    [VOXKILN_MISSING_FILE] = "missing_file",
    [VOXKILN_MISSING_INPUT] = "missing_input",
    [VOXKILN_CALLBACK_FAILED] = "callback_failed",
};

static _Thread_local char last_message[sizeof(vk_error)];
static _Thread_local voxkiln_cause last_cause;

const char *voxkiln_error(void) {
  return last_message;
}

voxkiln_cause voxkiln_error_cause(void) {
  return last_cause;
}

bool vk_embed_fail(voxkiln_cause cause, const char *message) {
  last_cause = cause;
  if (message != last_message)
    snprintf(last_message, sizeof last_message, "%s", message);
  return false;
}

bool voxkiln_fail(const char *message) {
  return vk_embed_fail(VOXKILN_CALLBACK_FAILED, message ? message : "the callback failed");
}

static int find_cause(lua_State *L) {
  vk_embed_push_function(L, "cause");
  lua_pushvalue(L, 1);
  lua_call(L, 1, 1);
  return 1;
}

bool vk_embed_catch(lua_State *L) {
  vk_embed_fail(VOXKILN_FAILED, lua_isstring(L, -1) ? lua_tostring(L, -1) : "failed");
  lua_pushcfunction(L, find_cause);
  lua_insert(L, -2);
  bool is_known = lua_pcall(L, 1, 1, 0) == LUA_OK;
  for (int i = 0; is_known && i < VK_COUNT(CAUSES); i++)
    if (!strcmp(lua_tostring(L, -1), CAUSES[i]))
      last_cause = (voxkiln_cause)i;
  return false;
}

void vk_embed_raise_again(lua_State *L) {
  vk_embed_push_function(L, "raise");
  lua_pushstring(L, last_message);
  lua_pushstring(L, CAUSES[last_cause]);
  lua_call(L, 2, 0);
  __builtin_unreachable();
}

void voxkiln_listen(void (*listener)(void *context, bool is_warning, const char *text),
                    void *context) {
  vk_set_listener(listener, context);
}
