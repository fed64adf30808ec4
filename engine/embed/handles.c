// Handles keep Lua's values alive for the host. Any thread may let go of one, so they are only
// listed then, and freed in the session's next call.
#include "embed/call.h"

#include <stdio.h>
#include <stdlib.h>

// In the registry: a table from each handle to its value, and one from each value to its handle.
static const char VALUES_KEY, HANDLES_KEY;

void vk_embed_start_handles(lua_State *L) {
  lua_newtable(L);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &VALUES_KEY);
  lua_newtable(L);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &HANDLES_KEY);
}

// A volume has its array in a field, and a mesh has its arrays in a table there. What is streamed
// holds files instead.
// NOLINTNEXTLINE(misc-no-recursion)
static size_t bytes_of(lua_State *L, int index, int depth) {
  const vk_array *array = vk_lua_to_object(L, index, VK_ARRAY);
  if (array || !lua_istable(L, index) || depth == 0)
    return array && array->memory ? array->memory->bytes : 0;
  size_t bytes = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : "";
    if (!strcmp(key, "_store") || !strcmp(key, "_stored"))
      bytes += VK_WORTH_COLLECTING;
    else
      bytes += bytes_of(L, lua_gettop(L), strcmp(key, "_parts") ? 0 : depth - 1);
  }
  return bytes;
}

// Pops the value that it stands for.
static voxkiln_handle *make_handle(lua_State *L, const char *class_name, size_t bytes) {
  voxkiln_handle *handle = malloc(sizeof *handle);
  if (!handle)
    vk_lua_fail(L, "out of host memory");
  *handle = (voxkiln_handle){.session = vk_embed_session(L), .bytes = bytes, .holders = 1};
  snprintf(handle->class_name, sizeof handle->class_name, "%s", class_name);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &VALUES_KEY);
  lua_insert(L, -2);
  lua_rawsetp(L, -2, handle);
  lua_pop(L, 1);
  return handle;
}

static void take_up(voxkiln_handle *handle) {
  pthread_mutex_lock(&handle->session->handles_lock);
  handle->holders++;
  pthread_mutex_unlock(&handle->session->handles_lock);
}

voxkiln_handle *vk_embed_hold(lua_State *L, int index) {
  int top = lua_gettop(L), handles = top + 1;
  index = lua_absindex(L, index);
  luaL_checkstack(L, 12, NULL);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &HANDLES_KEY);
  lua_pushvalue(L, index);
  lua_rawget(L, handles);
  voxkiln_handle *handle = lua_touserdata(L, -1);
  if (handle) {
    take_up(handle);
  } else {
    bool has_class = luaL_getmetafield(L, index, "class") == LUA_TSTRING;
    const char *class_name = has_class ? lua_tostring(L, -1) : luaL_typename(L, index);
    size_t bytes = bytes_of(L, index, 2);
    lua_pushvalue(L, index);
    handle = make_handle(L, class_name, bytes);
    lua_pushvalue(L, index);
    lua_pushlightuserdata(L, handle);
    lua_rawset(L, handles);
  }
  lua_settop(L, top);
  return handle;
}

voxkiln_handle *vk_embed_hold_loan(lua_State *L, vk_array *array) {
  lua_pushboolean(L, true);
  voxkiln_handle *handle = make_handle(L, "loan", array->memory->bytes);
  handle->loan = vk_array_lend(array);
  return handle;
}

void vk_embed_push_handle(lua_State *L, const voxkiln_handle *handle) {
  vk_embed_need(L, handle, "handle");
  if (handle->session != vk_embed_session(L))
    vk_lua_fail(L, "the %s belongs to another session", handle->class_name);
  if (handle->loan)
    vk_lua_fail(L, "a loan is no value; it can only be released");
  lua_rawgetp(L, LUA_REGISTRYINDEX, &VALUES_KEY);
  lua_rawgetp(L, -1, handle);
  lua_remove(L, -2);
}

voxkiln_value voxkiln_keep(voxkiln_value handle) {
  if (!voxkiln_class(handle))
    return (voxkiln_value){0};
  take_up(handle.as.handle);
  handle.is_yours = true;
  return handle;
}

const char *voxkiln_class(voxkiln_value handle) {
  return handle.type == VOXKILN_HANDLE && handle.as.handle ? handle.as.handle->class_name : NULL;
}

bool vk_embed_let_go(voxkiln_handle *handle) {
  voxkiln *session = handle->session;
  pthread_mutex_lock(&session->handles_lock);
  if (--handle->holders == 0 && !handle->is_released) {
    handle->is_released = true;
    handle->next_released = session->released;
    session->released = handle;
    session->released_bytes += handle->bytes;
  }
  bool is_much = session->released_bytes >= VK_WORTH_COLLECTING;
  pthread_mutex_unlock(&session->handles_lock);
  return is_much;
}

// Those that nobody has taken up again.
static voxkiln_handle *take_released(voxkiln *session) {
  voxkiln_handle *unheld = NULL;
  pthread_mutex_lock(&session->handles_lock);
  for (voxkiln_handle *handle; (handle = session->released);) {
    session->released = handle->next_released;
    handle->is_released = false;
    if (handle->holders == 0) {
      handle->next_released = unheld;
      unheld = handle;
    }
  }
  session->released_bytes = 0;
  pthread_mutex_unlock(&session->handles_lock);
  return unheld;
}

// Nothing here allocates, so nothing raises an error.
static void free_handle(lua_State *L, voxkiln_handle *handle) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &VALUES_KEY);
  if (handle->loan) {
    vk_memory_end_loan(handle->loan);
  } else {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &HANDLES_KEY);
    lua_rawgetp(L, -2, handle);
    lua_pushnil(L);
    lua_rawset(L, -3);
    lua_pop(L, 1);
  }
  lua_pushnil(L);
  lua_rawsetp(L, -2, handle);
  lua_pop(L, 1);
  free(handle);
}

// Whoever had a loan may have work on it queued, on a stream that we were never told of.
static void wait_for_lenders(lua_State *L) {
  vk_device *device = vk_lua_engine(L)->device;
  if (device->sharing)
    device->sharing->wait_for_all(device);
}

void vk_embed_free_released(lua_State *L) {
  bool has_waited = false;
  size_t garbage = 0;
  for (voxkiln_handle *handle = take_released(vk_embed_session(L)), *next; handle; handle = next) {
    if (handle->loan && !has_waited)
      wait_for_lenders(L);
    has_waited |= handle->loan != NULL;
    garbage += handle->loan ? 0 : handle->bytes;
    next = handle->next_released;
    free_handle(L, handle);
  }
  if (garbage >= VK_WORTH_COLLECTING)
    vk_lua_collect(L);
}

void vk_embed_free_handles(lua_State *L) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &VALUES_KEY) != LUA_TTABLE)
    return;
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    voxkiln_handle *handle = lua_touserdata(L, -2);
    if (handle->loan)
      wait_for_lenders(L);
    free_handle(L, handle);
  }
}
