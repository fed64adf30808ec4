// Kernels: checking a launch's shape and arguments, and filling __constant__ tables.
#include "kernel/kernel.h"
#include "bind/template.h"

static const char KERNEL[] = "voxkiln.kernel";

enum { FIRST_ARGUMENT = 3, LARGEST_VALUE = 32 }; // after the kernel and the shape; a double4

// Its user value is a table for the Lua side.
static int kernel_open(lua_State *L) {
  vk_variant variant;
  vk_lua_check_variant(L, 1, &variant);
  const char *entry = luaL_checkstring(L, 3);
  vk_error error;
  vk_kernel *kernel = vk_lua_push_object(L, KERNEL, sizeof *kernel);
  vk_lua_check(L, vk_kernel_open(kernel, vk_lua_engine(L), &variant, entry, &error), &error);
  lua_pushlstring(L, kernel->function->name.start, kernel->function->name.size);
  lua_pushboolean(L, !kernel->module->late);
  lua_pushlstring(L, kernel->module->instance.data, kernel->module->instance.size);
  return 4;
}

static int kernel_close(lua_State *L) {
  vk_kernel_close(luaL_checkudata(L, 1, KERNEL));
  return 0;
}

static vk_kernel *check_kernel(lua_State *L, const char *method) {
  vk_kernel *kernel = vk_lua_to_object(L, 1, KERNEL);
  if (!kernel)
    vk_lua_fail(L, "%s is a method: write k:%s(...), with a colon", method, method);
  if (!kernel->module)
    vk_lua_fail(L, "the kernel was closed");
  return kernel;
}

static int kernel_compiler(lua_State *L) {
  const char *compiler = vk_lua_engine(L)->compiler;
  lua_pushstring(L, *compiler ? compiler : NULL);
  return 1;
}

// The shape --------------------------------------------------------------------------------------

static bool to_count(lua_State *L, int index, lua_Integer least, lua_Integer *count) {
  int is_whole;
  *count = lua_tointegerx(L, index, &is_whole);
  return is_whole && lua_type(L, index) == LUA_TNUMBER && *count >= least;
}

// Reads one to three counts from the top of the stack. Returns how many there were.
static int read_counts(lua_State *L, const char *key, lua_Integer least, lua_Integer counts[3]) {
  counts[1] = counts[2] = 1;
  if (to_count(L, -1, least, &counts[0]))
    return 1;
  int given = lua_istable(L, -1) ? (int)lua_rawlen(L, -1) : 0;
  bool ok = given >= 1 && given <= 3;
  for (int axis = 0; ok && axis < given; axis++) {
    lua_rawgeti(L, -1, axis + 1);
    ok = to_count(L, -1, least, &counts[axis]);
    lua_pop(L, 1);
  }
  if (!ok)
    vk_lua_fail(L, "launch: %s must be one to three whole numbers, each at least %d", key,
                (int)least);
  return given;
}

static void default_block(const vk_blocks *declared, const lua_Integer over[3],
                          lua_Integer block[3]) {
  if (declared->count > 0) {
    for (int axis = 0; axis < 3; axis++)
      block[axis] = declared->sizes[0][axis];
    return;
  }
  bool is_line = over[1] == 1 && over[2] == 1, is_image = over[2] == 1;
  block[0] = is_line ? 256 : 32;
  block[1] = is_line ? 1 : is_image ? 8 : 4;
  block[2] = is_image ? 1 : 2;
}

static vk_shape check_shape(lua_State *L, const vk_blocks *declared) {
  if (!lua_istable(L, 2) || lua_getmetatable(L, 2))
    vk_lua_fail(L, "launch: the shape comes first, as {grid=, block=} or {over=}, not %s",
                vk_lua_describe(L, 2));
  lua_Integer grid[3], block[3], over[3] = {0}, shared = 0;
  bool has_grid = false, has_block = false, has_over = false;
  for (lua_pushnil(L); lua_next(L, 2); lua_pop(L, 1)) {
    const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : "a bare value";
    if (!strcmp(key, "grid"))
      has_grid = read_counts(L, key, 0, grid);
    else if (!strcmp(key, "block"))
      has_block = read_counts(L, key, 1, block);
    else if (!strcmp(key, "over"))
      has_over = read_counts(L, key, 0, over);
    else if (strcmp(key, "shared") != 0)
      vk_lua_fail(L, "launch: the shape takes grid, block, over and shared, not %s", key);
    else if (!to_count(L, -1, 0, &shared) || shared > INT32_MAX)
      vk_lua_fail(L, "launch: shared must be a number of bytes, not %s", vk_lua_describe(L, -1));
  }
  if (has_grid == has_over || (has_grid && !has_block && declared->count == 0))
    vk_lua_fail(L, "launch: the shape needs either grid and block, or over");
  if (!has_block)
    default_block(declared, over, block);
  vk_shape shape = {.shared = (unsigned)shared};
  for (int axis = 0; axis < 3; axis++) {
    lua_Integer blocks =
        has_over ? over[axis] / block[axis] + (over[axis] % block[axis] != 0) : grid[axis];
    if (blocks > INT32_MAX || block[axis] > INT32_MAX)
      vk_lua_fail(L, "launch: a grid has at most %d blocks along x, of at most 1024 threads",
                  INT32_MAX);
    shape.grid[axis] = (unsigned)blocks;
    shape.block[axis] = (unsigned)block[axis];
  }
  return shape;
}

// The arguments ----------------------------------------------------------------------------------

static const char *describe_type(lua_State *L, vk_type type) {
  const vk_dtype_info *element = type.dtype == VK_ANY_DTYPE ? NULL : &vk_dtypes[type.dtype];
  if (type.kind == VK_IS_TEXTURE)
    return "a texture";
  if (type.kind == VK_IS_BOOL)
    return "true or false";
  if (type.kind == VK_IS_POINTER)
    return lua_pushfstring(L, "a volume or an array of %s", element ? element->name : "any type");
  if (!element)
    return lua_pushfstring(L, "a struct, as a string of %d bytes", (int)type.bytes);
  if (type.count > 1)
    return lua_pushfstring(L, "a list of %d %s (%s)", type.count, element->name, element->holds);
  return lua_pushfstring(L, "%s (%s)", element->name, element->holds);
}

static bool store_numbers(lua_State *L, int index, vk_type type, char *value) {
  vk_number number;
  if (type.count == 1)
    return vk_lua_to_number(L, index, &number) && vk_number_store(number, type.dtype, value) &&
           (type.kind != VK_IS_BOOL || (uint8_t)*value <= 1);
  bool ok = lua_istable(L, index) && lua_rawlen(L, index) == type.count;
  for (size_t i = 0; ok && i < type.count; i++) {
    lua_rawgeti(L, index, (lua_Integer)i + 1);
    ok = vk_lua_to_number(L, -1, &number) &&
         vk_number_store(number, type.dtype, value + i * vk_dtypes[type.dtype].size);
    lua_pop(L, 1);
  }
  return ok;
}

static bool store_pointer(lua_State *L, int index, vk_type type, char *value) {
  void *address = NULL;
  if (!lua_isboolean(L, index) || lua_toboolean(L, index)) { // false is the null pointer
    vk_array *array = vk_lua_to_array(L, index);
    if (!array || (type.dtype != VK_ANY_DTYPE && type.dtype != array->dtype))
      return false;
    if (!type.is_const)
      vk_lua_own(L, array);
    address = array->memory->address;
  }
  memcpy(value, (void *)&address, sizeof address);
  return true;
}

// Where the argument's bytes are, or NULL if the value does not suit the type.
static void *convert(lua_State *L, int index, vk_type type, char *value) {
  if (type.kind == VK_IS_POINTER)
    return store_pointer(L, index, type, value) ? value : NULL;
  if (type.kind == VK_IS_STRUCT) {
    bool fits = lua_type(L, index) == LUA_TSTRING && lua_rawlen(L, index) == type.bytes;
    return fits ? (void *)lua_tostring(L, index) : NULL;
  }
  if (type.kind != VK_IS_TEXTURE)
    return store_numbers(L, index, type, value) ? value : NULL;
  vk_texture *texture = vk_lua_to_object(L, index, VK_TEXTURE);
  if (texture && !texture->storage)
    vk_lua_fail(L, "the texture was freed");
  return texture ? &texture->handle : NULL;
}

static _Noreturn void bad_argument(lua_State *L, const vk_function *function, int i, int given) {
  vk_span name = vk_parameter_name(function->parameters, i);
  const char *wanted = describe_type(L, function->signature.arguments[i]);
  if (i >= given)
    vk_lua_fail(L, "kernel %.*s takes %u arguments, but got %d: argument %d (%.*s) is missing",
                VK_SPAN(function->name), function->signature.count, given, i + 1, VK_SPAN(name));
  vk_lua_fail(L, "kernel %.*s: argument %d (%.*s) must be %s, not %s", VK_SPAN(function->name),
              i + 1, VK_SPAN(name), wanted, vk_lua_describe(L, FIRST_ARGUMENT + i));
}

static int kernel_launch(lua_State *L) {
  vk_kernel *kernel = check_kernel(L, "launch");
  const vk_function *function = kernel->function;
  vk_shape shape = check_shape(L, &kernel->blocks);
  int given = lua_gettop(L) - FIRST_ARGUMENT + 1, count = (int)function->signature.count;
  if (given > count)
    vk_lua_fail(L, "kernel %.*s takes %d argument%s, but got %d", VK_SPAN(function->name), count,
                count == 1 ? "" : "s", given);
  _Alignas(16) char values[VK_MAX_ARGUMENTS][LARGEST_VALUE];
  void *arguments[VK_MAX_ARGUMENTS];
  for (int i = 0; i < count; i++) {
    vk_type type = function->signature.arguments[i];
    if (i >= given || !(arguments[i] = convert(L, FIRST_ARGUMENT + i, type, values[i])))
      bad_argument(L, function, i, given);
  }
  vk_error error;
  if (vk_kernel_launch(kernel, &shape, arguments, &error))
    return 0;
  if (error.cause == VK_FAILED)
    vk_error_prefix(&error, "kernel %.*s: ", VK_SPAN(function->name));
  vk_lua_raise(L, &error);
}

// Constants --------------------------------------------------------------------------------------

// The value at index 3 as the table's bytes. They live on the stack.
static const void *table_bytes(lua_State *L, const vk_constant *constant, size_t *size) {
  vk_type type = constant->type;
  if (lua_type(L, 3) == LUA_TSTRING)
    return lua_tolstring(L, 3, size);
  if (type.dtype == VK_ANY_DTYPE || type.kind == VK_IS_POINTER)
    vk_lua_fail(L, "%.*s is not made of numbers, so it takes a string of packed bytes",
                VK_SPAN(constant->name));
  const vk_dtype_info *element = &vk_dtypes[type.dtype];
  const vk_array *array = vk_lua_to_array(L, 3);
  if (array ? array->dtype != type.dtype : !lua_istable(L, 3))
    vk_lua_fail(L, "%.*s takes a list of numbers or an array of %s, not %s",
                VK_SPAN(constant->name), element->name, vk_lua_describe(L, 3));
  size_t length = array ? array->length : lua_rawlen(L, 3);
  if (length > type.bytes / element->size)
    vk_lua_fail(L, "%.*s holds %zu values, not %zu", VK_SPAN(constant->name),
                type.bytes / element->size, length);
  *size = length * element->size;
  void *bytes = lua_newuserdatauv(L, *size, 0);
  vk_error error;
  if (array)
    vk_lua_check(L, vk_array_read(array, 0, bytes, *size, &error), &error);
  else
    vk_lua_store_list(L, 3, 0, length, type.dtype, bytes);
  return bytes;
}

static int kernel_constant(lua_State *L) {
  vk_kernel *kernel = check_kernel(L, "constant");
  vk_error error;
  const vk_constant *constant = vk_kernel_find_constant(kernel, luaL_checkstring(L, 2), &error);
  vk_lua_check(L, constant, &error);
  size_t size;
  const void *bytes = table_bytes(L, constant, &size);
  vk_lua_check(L, vk_kernel_set_constant(kernel, constant, bytes, size, &error), &error);
  return 0;
}

void vk_bind_kernel(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"kernel_open", kernel_open},
      {"kernel_compiler", kernel_compiler},
      {"kernel_launch", kernel_launch},
      {"kernel_constant", kernel_constant},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
  vk_lua_add_class(L, KERNEL, "Kernel", kernel_close);
}
