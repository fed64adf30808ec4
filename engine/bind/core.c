// The module voxkiln.core: the engine's settings, device and counters.
#include "base/progress.h"
#include "bind/bind.h"
#include "bind/fields.h"
#include "device/cuda/gpu.h"
#include "device/cuda/nvrtc_compiler.h"

#include <omp.h>
#include <resolv.h>
#include <stdio.h>
#include <unistd.h>

#define ENGINE "voxkiln.engine"
#define PROGRESS "voxkiln.progress"

static const char ENGINE_KEY; // its address is the engine's key in the registry

vk_engine *vk_lua_engine(lua_State *L) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &ENGINE_KEY);
  vk_engine *engine = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return engine;
}

vk_device *vk_lua_device(lua_State *L) {
  vk_error error;
  vk_device *device = vk_engine_device(vk_lua_engine(L), &error);
  vk_lua_check(L, device, &error);
  return device;
}

static void take_string(lua_State *L, const char *key, char *setting, size_t size) {
  if (lua_getfield(L, 1, key) == LUA_TNIL)
    return;
  if (lua_rawlen(L, -1) >= size)
    vk_lua_fail(L, "the %s setting is too long", key);
  snprintf(setting, size, "%s", luaL_checkstring(L, -1));
}

static void take_size(lua_State *L, const char *key, size_t *setting) {
  if (lua_getfield(L, 1, key) != LUA_TNIL)
    *setting = vk_lua_check_size(L, -1);
}

static void take_flag(lua_State *L, const char *key, bool *setting) {
  if (lua_getfield(L, 1, key) != LUA_TNIL)
    *setting = lua_toboolean(L, -1);
}

static int configure(lua_State *L) {
  vk_engine *engine = vk_lua_engine(L);
  bool quiet = vk_is_quiet();
  luaL_checktype(L, 1, LUA_TTABLE);
  take_string(L, "templates", engine->templates, sizeof engine->templates);
  take_string(L, "device", engine->wanted.name, sizeof engine->wanted.name);
  take_string(L, "cache", engine->cache.folders, sizeof engine->cache.folders);
  take_string(L, "shipped", engine->shipped.folders, sizeof engine->shipped.folders);
  engine->shipped.is_read_only = true;
  take_size(L, "cache_size", &engine->cache.cap);
  take_size(L, "memory", &engine->wanted.memory_limit);
  if (lua_getfield(L, 1, "turn") != LUA_TNIL)
    engine->wanted.turn = (int)vk_lua_check_size(L, -1);
  take_flag(L, "check", &engine->wanted.check);
  take_flag(L, "in_order", &engine->wanted.in_order);
  take_flag(L, "specialize", &engine->specialize);
  take_flag(L, "no_compile", &engine->no_compile);
  take_flag(L, "quiet", &quiet);
  vk_set_quiet(quiet);
  return 0;
}

static int device(lua_State *L) {
  const vk_device *device = vk_lua_device(L);
  vk_target_name target = vk_target_format(device->target);
  lua_newtable(L);
  vk_lua_set_string(L, "kind", device->target.kind == VK_CUDA ? "cuda" : target.text);
  vk_lua_set_string(L, "target", target.text);
  vk_lua_set_string(L, "name", device->name);
  vk_lua_set_integer(L, "index", device->index);
  vk_lua_set_integer(L, "processors", device->processors);
  vk_lua_set_integer(L, "memory", (long long)device->memory_limit);
  vk_lua_set_integer(L, "free_memory", (long long)device->memory_free);
  vk_lua_set_integer(L, "shared_memory", (long long)device->max_shared);
  lua_pushboolean(L, device->has_watchdog);
  lua_setfield(L, -2, "watchdog");
  return 1;
}

// Nothing where there is no GPU to open. Whoever needs the device later is told why.
static int card(lua_State *L) {
  vk_error ignored;
  vk_engine *engine = vk_lua_engine(L);
  const vk_device *device = vk_engine_device(engine, &ignored);
  if (!device || device->target.kind != VK_CUDA)
    return 0;
  lua_newtable(L);
  lua_pushlstring(L, device->identity, sizeof device->identity);
  lua_setfield(L, -2, "identity");
  vk_lua_set_integer(L, "free", (long long)device->memory_free);
  lua_pushboolean(L, engine->wanted.memory_limit > 0);
  lua_setfield(L, -2, "has_cap");
  return 1;
}

static int plan_for(lua_State *L) {
  vk_device_plan_for(vk_lua_device(L), vk_lua_check_size(L, 1));
  return 0;
}

static int sync_device(lua_State *L) {
  vk_device *device = vk_lua_engine(L)->device;
  vk_error error;
  vk_lua_check(L, !device || device->ops->sync(device, &error), &error);
  return 0;
}

static int has_device(lua_State *L) {
  lua_pushboolean(L, vk_lua_engine(L)->device != NULL);
  return 1;
}

static int release_memory(lua_State *L) {
  vk_device *device = vk_lua_engine(L)->device;
  vk_lua_collect(L);
  if (device && device->sharing)
    device->sharing->trim(device);
  return 0;
}

static int seconds(lua_State *L) {
  lua_pushnumber(L, vk_seconds());
  return 1;
}

static int stats(lua_State *L) {
  const vk_engine *engine = vk_lua_engine(L);
  vk_device *device = engine->device;
  bool resets_peak = lua_toboolean(L, 1);
  lua_newtable(L);
  vk_lua_set_integer(L, "compiles", engine->compiles);
  vk_lua_set_integer(L, "cache_hits", engine->cache_hits);
  vk_lua_set_integer(L, "launches", engine->launches);
  vk_lua_set_integer(L, "bytes_in_use", device ? (long long)device->bytes_in_use : 0);
  vk_lua_set_integer(L, "peak_bytes", device ? (long long)device->peak_bytes : 0);
  if (device && resets_peak)
    device->peak_bytes = device->bytes_in_use;
  return 1;
}

static int can_compile(lua_State *L) {
  vk_error error;
  vk_target target;
  bool can = vk_target_parse(luaL_checkstring(L, 1), &target, &error) &&
             vk_compiler_available(target, &error);
  lua_pushboolean(L, can);
  lua_pushstring(L, can ? NULL : error.message);
  return 2;
}

static int find_nvrtc(lua_State *L) {
  vk_error error;
  vk_target target;
  vk_text library = {0}, folders = {0};
  bool ok = vk_target_parse(luaL_checkstring(L, 1), &target, &error) &&
            vk_nvrtc_describe(target.arch, &library, &folders, &error);
  lua_pushstring(L, library.data);
  lua_pushstring(L, ok ? folders.data : error.message);
  vk_text_free(&library);
  vk_text_free(&folders);
  lua_pushboolean(L, vk_nvrtc_is_installed());
  return 3;
}

static int note(lua_State *L) {
  vk_note("%s", luaL_checkstring(L, 1));
  return 0;
}

static int warn(lua_State *L) {
  vk_warn("%s", luaL_checkstring(L, 1));
  return 0;
}

static int slip_distance(lua_State *L) {
  int distance = vk_slip_distance(luaL_checkstring(L, 1), luaL_checkstring(L, 2));
  lua_pushinteger(L, distance);
  return distance >= 0;
}

static int base64(lua_State *L) {
  size_t size;
  const unsigned char *bytes = (const unsigned char *)luaL_checklstring(L, 1, &size);
  size_t length = (size + 2) / 3 * 4;
  luaL_Buffer text;
  b64_ntop(bytes, size, luaL_buffinitsize(L, &text, length + 1), length + 1);
  luaL_pushresultsize(&text, length);
  return 1;
}

static int format_size(lua_State *L) {
  lua_pushstring(L, vk_format_size(luaL_checknumber(L, 1)).text);
  return 1;
}

static int format_number(lua_State *L) {
  vk_number number;
  luaL_argexpected(L, vk_lua_to_number(L, 1, &number), 1, "number");
  lua_pushstring(L, vk_number_format(vk_number_simplify(number), lua_toboolean(L, 2)).text);
  return 1;
}

static int progress(lua_State *L) {
  vk_progress started = vk_progress_start(luaL_checkstring(L, 1), luaL_checkinteger(L, 2));
  *(vk_progress *)vk_lua_push_object(L, PROGRESS, sizeof started) = started;
  return 1;
}

static int progress_update(lua_State *L) {
  vk_progress *progress = luaL_checkudata(L, 1, PROGRESS);
  progress->total = luaL_optinteger(L, 3, progress->total);
  vk_progress_update(progress, luaL_checkinteger(L, 2));
  return 0;
}

static int progress_finish(lua_State *L) {
  vk_progress_finish(luaL_checkudata(L, 1, PROGRESS));
  return 0;
}

static int all_results(lua_State *L, int status, lua_KContext context) {
  return lua_gettop(L);
}

static int call_anchored(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  lua_callk(L, lua_gettop(L) - 1, LUA_MULTRET, 0, all_results);
  return lua_gettop(L);
}

// `return f(x)` drops the caller's frame, and with it the script's line and folder, unless f is a C
// function. This makes one of a Lua function.
static int anchor(lua_State *L) {
  lua_settop(L, 1);
  lua_pushcclosure(L, call_anchored, 1);
  return 1;
}

// Lua runs finalisers newest first, so the engine outlives everything that was made from it.
static int close_engine(lua_State *L) {
  vk_engine_close(luaL_checkudata(L, 1, ENGINE));
  return 0;
}

int luaopen_voxkiln_core(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"configure", configure},
      {"device", device},
      {"card", card},
      {"plan_for", plan_for},
      {"sync", sync_device},
      {"has_device", has_device},
      {"release_memory", release_memory},
      {"seconds", seconds},
      {"stats", stats},
      {"can_compile", can_compile},
      {"find_nvrtc", find_nvrtc},
      {"anchor", anchor},
      {"note", note},
      {"warn", warn},
      {"slip_distance", slip_distance},
      {"base64", base64},
      {"format_size", format_size},
      {"format_number", format_number},
      {"progress", progress},
      {"progress_update", progress_update},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  vk_lua_set_string(L, "version", VK_VERSION);
  vk_lua_set_integer(L, "cores", omp_get_num_procs());
  lua_pushboolean(L, vk_has_cuda);
  lua_setfield(L, -2, "has_cuda");
  vk_lua_add_class(L, PROGRESS, "Progress", progress_finish);
  vk_lua_add_class(L, ENGINE, "Engine", close_engine);
  if (!vk_lua_engine(L)) {
    vk_lua_push_object(L, ENGINE, sizeof(vk_engine));
    lua_rawsetp(L, LUA_REGISTRYINDEX, &ENGINE_KEY);
  }
  vk_bind_array(L);
  vk_bind_cache(L);
  vk_bind_files(L);
  vk_bind_io(L);
  vk_bind_kernel(L);
  vk_bind_mesh(L);
  vk_bind_nifti(L);
  vk_bind_png(L);
  vk_bind_stream(L);
  vk_bind_template(L);
  vk_bind_terminal(L);
  vk_bind_texture(L);
  vk_bind_tiff(L);
  vk_bind_xml(L);
  return 1;
}
