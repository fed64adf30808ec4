// Device arrays, and keeping Lua's collector in step with the memory that they hold.
#include "bind/bind.h"

const char VK_ARRAY[] = "voxkiln.array";

enum { CHUNK_BYTES = 1 << 16 }; // lists travel through a buffer of this size

static const char SURVIVORS_KEY; // registry: device bytes in use after the last collection

static size_t bytes_held(lua_State *L) {
  const vk_device *device = vk_lua_engine(L)->device;
  return device ? device->bytes_in_use + device->bytes_borrowed : 0;
}

void vk_lua_collect(lua_State *L) {
  lua_gc(L, LUA_GCCOLLECT);
  lua_pushinteger(L, (lua_Integer)bytes_held(L));
  lua_rawsetp(L, LUA_REGISTRYINDEX, &SURVIVORS_KEY);
}

// Collects when garbage could have grown to half of what is alive. A collection takes time in
// proportion to Lua's own heap, so a large heap earns more slack.
void vk_lua_expect_allocation(lua_State *L) {
  size_t in_use = bytes_held(L);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &SURVIVORS_KEY);
  size_t survivors = (size_t)lua_tointeger(L, -1);
  lua_pop(L, 1);
  if (in_use < survivors) { // some were freed by hand
    survivors = in_use;
    lua_pushinteger(L, (lua_Integer)survivors);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &SURVIVORS_KEY);
  }
  size_t slack = survivors / 2 + 8 * ((size_t)lua_gc(L, LUA_GCCOUNT) << 10);
  if (in_use > survivors + slack)
    vk_lua_collect(L);
}

bool vk_lua_reclaim(lua_State *L, const vk_error *error) {
  if (error->cause == VK_OUT_OF_MEMORY)
    vk_lua_collect(L);
  return error->cause == VK_OUT_OF_MEMORY;
}

void vk_lua_own(lua_State *L, vk_array *array) {
  vk_error error;
  if (!vk_array_own(array, &error))
    vk_lua_check(L, vk_lua_reclaim(L, &error) && vk_array_own(array, &error), &error);
}

vk_array *vk_lua_push_array(lua_State *L, vk_dtype dtype, size_t length) {
  vk_device *device = vk_lua_device(L);
  vk_lua_expect_allocation(L);
  vk_array *array = vk_lua_push_object(L, VK_ARRAY, sizeof *array);
  vk_error error;
  if (!vk_array_make(array, device, dtype, length, &error))
    vk_lua_check(L,
                 vk_lua_reclaim(L, &error) && vk_array_make(array, device, dtype, length, &error),
                 &error);
  return array;
}

vk_array *vk_lua_to_array(lua_State *L, int index) {
  vk_array *array;
  bool is_volume = lua_istable(L, index);
  if (is_volume) {
    index = lua_absindex(L, index);
    lua_pushliteral(L, "_array");
    lua_rawget(L, index);
    array = vk_lua_to_object(L, -1, VK_ARRAY);
    lua_pop(L, 1);
  } else {
    array = vk_lua_to_object(L, index, VK_ARRAY);
  }
  if (is_volume && !array) {
    lua_pushliteral(L, "_store");
    if (lua_rawget(L, index) != LUA_TNIL)
      vk_lua_fail(L, "a kernel cannot reach a streamed volume; load() it, or launch from an "
                     "operation that declares its halo=");
    lua_pop(L, 1);
  }
  if (array && !array->memory)
    vk_lua_fail(L, "the %s was freed", is_volume ? "volume" : "array");
  return array;
}

vk_array *vk_lua_check_array(lua_State *L, int index) {
  vk_array *array = vk_lua_to_array(L, index);
  if (!array)
    vk_lua_fail(L, "expected a volume or an array, not %s", vk_lua_describe(L, index));
  return array;
}

static size_t element_size(const vk_array *array) {
  return vk_dtypes[array->dtype].size;
}

static int array_new(lua_State *L) {
  vk_lua_push_array(L, vk_lua_check_dtype(L, 1), vk_lua_check_size(L, 2));
  return 1;
}

static int array_free(lua_State *L) {
  vk_array_free(luaL_checkudata(L, 1, VK_ARRAY));
  return 0;
}

static int array_info(lua_State *L) {
  const vk_array *array = luaL_checkudata(L, 1, VK_ARRAY);
  lua_pushstring(L, vk_dtypes[array->dtype].name);
  lua_pushinteger(L, (lua_Integer)array->length);
  lua_pushboolean(L, !array->memory);
  return 3;
}

// With a dtype, the new array sees the same bytes as that type.
static int array_share(lua_State *L) {
  const vk_array *array = vk_lua_check_array(L, 1);
  vk_dtype dtype = lua_isnoneornil(L, 2) ? array->dtype : vk_lua_check_dtype(L, 2);
  size_t bytes = array->memory->bytes, length = bytes / vk_dtypes[dtype].size;
  if (vk_array_is_exposed(array)) {
    vk_error error;
    vk_array *copy = vk_lua_push_array(L, dtype, length);
    vk_lua_check(L, vk_array_copy(copy, 0, array, 0, copy->memory->bytes, &error), &error);
    return 1;
  }
  vk_array *shared = vk_lua_push_object(L, VK_ARRAY, sizeof *shared);
  *shared = (vk_array){vk_array_share(array).memory, dtype, length};
  return 1;
}

static int array_is_same(lua_State *L) {
  lua_pushboolean(L, vk_lua_check_array(L, 1)->memory->address ==
                         vk_lua_check_array(L, 2)->memory->address);
  return 1;
}

static int array_part(lua_State *L) {
  const vk_array *whole = vk_lua_check_array(L, 1);
  vk_dtype dtype = vk_lua_check_dtype(L, 2);
  size_t offset = vk_lua_check_size(L, 3), length = vk_lua_check_size(L, 4);
  vk_array *part = vk_lua_push_object(L, VK_ARRAY, sizeof *part);
  vk_error error;
  if (!vk_array_part(part, whole, dtype, offset, length, &error))
    vk_lua_check(
        L, vk_lua_reclaim(L, &error) && vk_array_part(part, whole, dtype, offset, length, &error),
        &error);
  return 1;
}

static vk_array *check_writable(lua_State *L, int index) {
  vk_array *array = vk_lua_check_array(L, index);
  vk_lua_own(L, array);
  return array;
}

static int array_zero(lua_State *L) {
  vk_error error;
  vk_lua_check(L, vk_array_zero(check_writable(L, 1), &error), &error);
  return 0;
}

static int array_copy(lua_State *L) {
  vk_array *to = check_writable(L, 1);
  const vk_array *from = vk_lua_check_array(L, 3);
  vk_error error;
  bool ok = vk_array_copy(to, vk_lua_check_size(L, 2), from, vk_lua_check_size(L, 4),
                          vk_lua_check_size(L, 5), &error);
  vk_lua_check(L, ok, &error);
  return 0;
}

static int array_write(lua_State *L) {
  size_t size;
  const char *bytes = luaL_checklstring(L, 3, &size);
  vk_error error;
  bool ok = vk_array_write(check_writable(L, 1), vk_lua_check_size(L, 2), bytes, size, &error);
  vk_lua_check(L, ok, &error);
  return 0;
}

static int array_read(lua_State *L) {
  const vk_array *array = vk_lua_check_array(L, 1);
  size_t offset = vk_lua_check_size(L, 2), size = vk_lua_check_size(L, 3);
  luaL_Buffer buffer;
  vk_error error;
  char *bytes = luaL_buffinitsize(L, &buffer, size);
  vk_lua_check(L, vk_array_read(array, offset, bytes, size, &error), &error);
  luaL_pushresultsize(&buffer, size);
  return 1;
}

static int array_get(lua_State *L) {
  const vk_array *array = vk_lua_check_array(L, 1);
  size_t size = element_size(array);
  uint64_t element;
  vk_error error;
  vk_lua_check(L, vk_array_read(array, vk_lua_check_size(L, 2) * size, &element, size, &error),
               &error);
  vk_lua_push_number(L, vk_number_load(array->dtype, &element));
  return 1;
}

// A number as the bytes of one element.
static int encode(lua_State *L) {
  vk_dtype dtype = vk_lua_check_dtype(L, 1);
  const vk_dtype_info *type = &vk_dtypes[dtype];
  vk_number number;
  char element[8];
  if (!vk_lua_to_number(L, 2, &number) || !vk_number_store(number, dtype, element))
    vk_lua_fail(L, "%s does not fit %s, which holds %s", vk_lua_describe(L, 2), type->name,
                type->holds);
  lua_pushlstring(L, element, type->size);
  return 1;
}

static size_t chunk_length(const vk_array *array, size_t done) {
  size_t most = CHUNK_BYTES / element_size(array);
  return array->length - done < most ? array->length - done : most;
}

static int array_from_list(lua_State *L) {
  vk_array *array = check_writable(L, 1);
  size_t size = element_size(array);
  char chunk[CHUNK_BYTES];
  vk_error error;
  for (size_t done = 0, count; (count = chunk_length(array, done)) > 0; done += count) {
    vk_lua_store_list(L, 2, done, count, array->dtype, chunk);
    vk_lua_check(L, vk_array_write(array, done * size, chunk, count * size, &error), &error);
  }
  return 0;
}

static int array_to_list(lua_State *L) {
  const vk_array *array = vk_lua_check_array(L, 1);
  if (array->length > INT32_MAX)
    vk_lua_fail(L, "%zu values are too many for a Lua list; crop it first", array->length);
  size_t size = element_size(array);
  char chunk[CHUNK_BYTES];
  vk_error error;
  lua_createtable(L, (int)array->length, 0);
  for (size_t done = 0, count; (count = chunk_length(array, done)) > 0; done += count) {
    vk_lua_check(L, vk_array_read(array, done * size, chunk, count * size, &error), &error);
    for (size_t i = 0; i < count; i++) {
      vk_lua_push_number(L, vk_number_load(array->dtype, chunk + i * size));
      lua_rawseti(L, -2, (lua_Integer)done + (lua_Integer)i + 1);
    }
  }
  return 1;
}

void vk_bind_array(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"array_new", array_new},
      {"array_free", array_free},
      {"array_info", array_info},
      {"array_share", array_share},
      {"array_is_same", array_is_same},
      {"array_part", array_part},
      {"array_zero", array_zero},
      {"array_copy", array_copy},
      {"array_write", array_write},
      {"array_read", array_read},
      {"array_get", array_get},
      {"array_from_list", array_from_list},
      {"array_to_list", array_to_list},
      {"encode", encode},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
  vk_lua_add_class(L, VK_ARRAY, "Array", array_free);
}
