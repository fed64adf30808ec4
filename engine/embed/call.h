// How each function of voxkiln.h gets into Lua and back.
#pragma once

#include "bind/bind.h"
#include "bind/session.h"
#include "embed/voxkiln.h"

#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>

// A collection takes about as long as a GPU takes to work through this much.
enum { VK_WORTH_COLLECTING = 64 << 20 };

// Each Lua value has at most one, so that a value which is still held is never taken for garbage.
struct voxkiln_handle {
  voxkiln *session;
  char class_name[32];
  size_t bytes;    // that releasing it may free
  vk_memory *loan; // then it stands for no Lua value
  int holders;
  bool is_released; // it is in that list, although it may have been taken up again since
  voxkiln_handle *next_released;
};

struct voxkiln {
  vk_session *lua;
  vk_engine *engine;
  lua_State *running; // the coroutine that has called back, or else the main one
  pthread_t owner;
  bool is_for_any_thread;
  pthread_mutex_t turn; // recursive
  atomic_int depth;     // of calls within callbacks
  int forks;            // that had led to this process when the session was last used
  locale_t plain; // the host's own may have a decimal comma, which would reach headers and kernels
  locale_t hosts;
  atomic_bool was_interrupted;
  int answer;            // the registry's place for the results of the callback under way, or 0
  vk_borrowed *returned; // memory and callbacks' contexts, for the host to be told of

  pthread_mutex_t handles_lock; // for these two, and the handles' holders
  voxkiln_handle *released;
  size_t released_bytes;
};

// session.c

// Runs `body`, which may raise errors, with `request` as the light userdata at index 1.
bool vk_embed_protect(voxkiln *session, lua_CFunction body, const void *request);
voxkiln *vk_embed_session(lua_State *L);

// Around the host's own code, in the middle of a call.
void vk_embed_leave(voxkiln *session);
void vk_embed_enter(voxkiln *session);

// Pushes a function of the Lua module voxkiln.front.embed.
void vk_embed_push_function(lua_State *L, const char *name);

// Raises an error if the caller's argument `name` is NULL.
void vk_embed_need(lua_State *L, const void *pointer, const char *name);

// errors.c
bool vk_embed_fail(voxkiln_cause cause, const char *message);
bool vk_embed_catch(lua_State *L); // fails with the error at the top of the stack
_Noreturn void vk_embed_raise_again(lua_State *L);

// handles.c
void vk_embed_start_handles(lua_State *L);
voxkiln_handle *vk_embed_hold(lua_State *L, int index);
voxkiln_handle *vk_embed_hold_loan(lua_State *L, vk_array *array);
void vk_embed_push_handle(lua_State *L, const voxkiln_handle *handle);
bool vk_embed_let_go(voxkiln_handle *handle); // whether much is now waiting to be freed
void vk_embed_free_released(lua_State *L);
void vk_embed_free_handles(lua_State *L);

// values.c
void vk_embed_push_value(lua_State *L, const voxkiln_value *value);
// These fill in a zeroed value, which the caller must release even after an error.
void vk_embed_take_value(lua_State *L, int index, voxkiln_value *value);
void vk_embed_take_list(lua_State *L, int first, voxkiln_value *list); // up to the top

// As vk_embed_protect, for a `body` that fills in `made`. That then goes to `to`, which it needs.
bool vk_embed_make(voxkiln *session, lua_CFunction body, const void *request, voxkiln_value *made,
                   voxkiln_value *to);

// memory.c
void vk_embed_upload(lua_State *L, const void *elements); // into what is at the top of the stack
