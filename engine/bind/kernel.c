// Kernels: opening them, their variables, and launches.
#include "kernel/kernel.h"
#include "bind/arguments.h"
#include "bind/template.h"

static const char KERNEL[] = "voxkiln.kernel";

enum { FIRST_ARGUMENT = 3, SMALL_VALUE = 128 }; // after the kernel and the shape; in bytes

// Its user value is a table for the Lua side.
static int kernel_open(lua_State *L) {
  vk_variant variant;
  vk_lua_check_variant(L, 1, &variant);
  const char *entry = luaL_checkstring(L, 3);
  vk_error error;
  vk_kernel *kernel = vk_lua_push_object(L, KERNEL, sizeof *kernel);
  vk_engine *engine = vk_lua_engine(L);
  long long compiles = engine->compiles;
  vk_lua_check(L, vk_kernel_open(kernel, engine, &variant, entry, &error), &error);
  lua_pushstring(L, kernel->function->name);
  lua_pushboolean(L, !kernel->module->late);
  lua_pushlstring(L, kernel->module->instance.data, kernel->module->instance.size);
  lua_pushboolean(L, engine->compiles > compiles);
  return 5;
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

// Variables --------------------------------------------------------------------------------------

// The fields of the kernel's user value that C reads or keeps. Lua's side sets it after opening.
static int push_state(lua_State *L, const char *field) {
  lua_getiuservalue(L, 1, 1);
  int type = lua_getfield(L, -1, field);
  lua_remove(L, -2);
  return type;
}

// The value at `index` as the variable's bytes. They live on the stack.
static const void *variable_bytes(lua_State *L, int index, vk_destination *to, size_t *size) {
  vk_node node = *to->member->types;
  vk_type type = node.type;
  if (lua_type(L, index) == LUA_TSTRING)
    return lua_tolstring(L, index, size);
  bool is_numbers = type.dtype != VK_ANY_DTYPE && type.kind != VK_IS_POINTER;
  const vk_array *array = is_numbers ? vk_lua_to_array(L, index) : NULL;
  if (array && array->dtype != type.dtype)
    vk_lua_fail(L, "%s takes a list of numbers or an array of %s, not %s", to->member->name,
                vk_dtypes[type.dtype].name, vk_lua_describe(L, index));
  if (array && array->memory->bytes > type.bytes)
    vk_lua_fail(L, "%s holds %zu values, not %zu", to->member->name,
                type.bytes / vk_dtypes[type.dtype].size, array->length);
  *size = array ? array->memory->bytes : type.bytes;
  char *bytes = memset(lua_newuserdatauv(L, *size, 0), 0, *size);
  vk_error error;
  // A lone number or vector may come as a list, like any table of numbers.
  vk_node as_list[2] = {{type, .length = 1, .nodes = 2}, node};
  bool is_wrapped = is_numbers && node.length == 0 && lua_istable(L, index);
  if (array)
    vk_lua_check(L, vk_array_read(array, 0, bytes, *size, &error), &error);
  else
    vk_lua_store(L, index, is_wrapped ? as_list : to->member->types, bytes, to);
  return bytes;
}

// Returns whether it holds an address or a texture.
static bool set_variable(lua_State *L, vk_kernel *kernel, const vk_member *variable, int index) {
  vk_destination to = {variable, -1};
  vk_error error;
  size_t size;
  const void *bytes = variable_bytes(L, index, &to, &size);
  vk_lua_check(L, vk_kernel_set_variable(kernel, variable, bytes, size, &error), &error);
  return to.has_handle;
}

// A volume that a variable points at may have been freed, or have come to share its memory.
static void renew_handles(lua_State *L, vk_kernel *kernel) {
  int top = lua_gettop(L);
  push_state(L, "handles");
  for (lua_pushnil(L); lua_next(L, top + 1); lua_settop(L, top + 2))
    set_variable(L, kernel, &kernel->module->variables.each[lua_tointeger(L, -2)], top + 3);
  lua_settop(L, top);
}

static int get_variable(lua_State *L, vk_kernel *kernel, const vk_member *variable) {
  vk_type type = variable->types->type;
  vk_error error;
  char *bytes = lua_newuserdatauv(L, type.bytes, 0);
  vk_lua_check(L, vk_kernel_get_variable(kernel, variable, bytes, &error), &error);
  if (type.dtype == VK_ANY_DTYPE || type.kind == VK_IS_POINTER) {
    lua_pushlstring(L, bytes, type.bytes);
  } else {
    vk_array *array = vk_lua_push_array(L, type.dtype, type.bytes / vk_dtypes[type.dtype].size);
    vk_lua_check(L, vk_array_write(array, 0, bytes, type.bytes, &error), &error);
  }
  return 1;
}

static int kernel_constant(lua_State *L) {
  vk_kernel *kernel = check_kernel(L, "constant");
  vk_error error;
  const vk_member *variable = vk_kernel_find_variable(kernel, luaL_checkstring(L, 2), &error);
  vk_lua_check(L, variable, &error);
  if (lua_isnone(L, 3))
    return get_variable(L, kernel, variable);
  bool has_handle = set_variable(L, kernel, variable, 3);
  kernel->has_handles |= has_handle;
  push_state(L, "handles");
  if (has_handle)
    lua_pushvalue(L, 3);
  else
    lua_pushnil(L);
  lua_rawseti(L, -2, variable - kernel->module->variables.each);
  return 0;
}

// Launching --------------------------------------------------------------------------------------

// A list for a const pointer goes to the device for this one launch. The array is pushed.
static void *upload_list(lua_State *L, int index, const vk_node *node, vk_destination *to) {
  vk_lua_store_pointees(L, index, node, to);
  const void *bytes = lua_touserdata(L, -1);
  size_t size = lua_rawlen(L, -1);
  vk_array *array = vk_lua_push_array(L, VK_U8, size);
  vk_error error;
  vk_lua_check(L, vk_array_write(array, 0, bytes, size, &error), &error);
  return &array->memory->address;
}

// Where the argument's bytes are: in `small` if they fit, else on the stack.
static void *convert(lua_State *L, const vk_member *function, int i, const vk_node *node,
                     char *small) {
  vk_destination to = {function, i};
  vk_type type = node->type;
  int index = FIRST_ARGUMENT + i;
  if (type.kind == VK_IS_POINTER && type.is_const && vk_lua_is_plain_table(L, index)) {
    luaL_checkstack(L, 16, NULL);
    return upload_list(L, index, node, &to);
  }
  if (type.kind == VK_IS_STRUCT) {
    luaL_checkstack(L, 16, NULL);
    small = memset(type.bytes > SMALL_VALUE ? lua_newuserdatauv(L, type.bytes, 0) : small, 0,
                   type.bytes);
  }
  vk_lua_store(L, index, node, small, &to);
  return small;
}

static void check_count(lua_State *L, const vk_member *function) {
  int given = lua_gettop(L) - FIRST_ARGUMENT + 1, count = function->count;
  if (given > count)
    vk_lua_fail(L, "kernel %s takes %d argument%s, but got %d", function->name, count,
                count == 1 ? "" : "s", given);
  if (given < count)
    vk_lua_fail(L, "kernel %s takes %d arguments, but got %d: argument %d (%.*s) is missing",
                function->name, count, given, given + 1,
                VK_SPAN(vk_argument_name(function, given)));
}

static _Noreturn void fail_launch(lua_State *L, vk_kernel *kernel, const vk_shape *shape,
                                  void **arguments, vk_error *error) {
  luaL_checkstack(L, 16, NULL);
  if (error->cause == VK_STRAYED) {
    vk_variant variant;
    push_state(L, "template");
    push_state(L, "params");
    vk_lua_check_variant(L, lua_gettop(L) - 1, &variant);
    vk_kernel_trace_stray(kernel, &variant, shape, arguments, error);
  }
  if (error->cause == VK_FAILED || error->cause == VK_STRAYED)
    vk_error_prefix(error, "kernel %s: ", kernel->function->name);
  vk_lua_raise(L, error);
}

static int kernel_launch(lua_State *L) {
  vk_kernel *kernel = check_kernel(L, "launch");
  const vk_member *function = kernel->function;
  vk_shape shape = vk_lua_check_shape(L, &kernel->blocks);
  check_count(L, function);
  if (kernel->has_handles)
    renew_handles(L, kernel);
  _Alignas(16) char values[VK_MAX_ARGUMENTS][SMALL_VALUE];
  void *arguments[VK_MAX_ARGUMENTS];
  const vk_node *node = function->types;
  for (int i = 0; i < function->count; i++, node += node->nodes)
    arguments[i] = convert(L, function, i, node, values[i]);
  vk_error error;
  if (!vk_kernel_launch(kernel, &shape, arguments, &error))
    fail_launch(L, kernel, &shape, arguments, &error);
  return 0;
}

// k:array(name, list) is the list as the pointer `name` takes it, to keep for many launches.
// Pushes the list's bytes, as the pointer of that name wants them. Returns the pointer's type.
static vk_type lay_out(lua_State *L, const char *method) {
  const vk_member *function = check_kernel(L, method)->function;
  const char *name = luaL_checkstring(L, 2);
  vk_destination to = {function, 0};
  const vk_node *node = function->types;
  while (to.argument < function->count &&
         !vk_span_is(vk_argument_name(function, to.argument), name)) {
    node += node->nodes;
    to.argument++;
  }
  if (to.argument == function->count || node->type.kind != VK_IS_POINTER)
    vk_lua_fail(L, "kernel %s has no pointer called %s among its parameters", function->name, name);
  if (!vk_lua_is_plain_table(L, 3))
    vk_lua_fail(L, "%s: %s takes a list, not %s", method, name, vk_lua_describe(L, 3));
  vk_lua_store_pointees(L, 3, node, &to);
  if (to.has_handle)
    vk_lua_fail(L,
                "%s: the result cannot keep the volumes or textures that %s points at; give "
                "the list to each launch",
                method, name);
  return node->type;
}

static int kernel_bytes(lua_State *L) {
  lay_out(L, "bytes");
  lua_pushlstring(L, lua_touserdata(L, -1), lua_rawlen(L, -1));
  return 1;
}

static int kernel_array(lua_State *L) {
  vk_type type = lay_out(L, "array");
  const void *bytes = lua_touserdata(L, -1);
  vk_dtype dtype = type.dtype == VK_ANY_DTYPE ? VK_U8 : type.dtype;
  size_t size = lua_rawlen(L, -1);
  vk_array *array = vk_lua_push_array(L, dtype, size / vk_dtypes[dtype].size);
  vk_error error;
  vk_lua_check(L, vk_array_write(array, 0, bytes, size, &error), &error);
  return 1;
}

void vk_bind_kernel(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"kernel_open", kernel_open},
      {"kernel_compiler", kernel_compiler},
      {"kernel_launch", kernel_launch},
      {"kernel_array", kernel_array},
      {"kernel_bytes", kernel_bytes},
      {"kernel_constant", kernel_constant},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
  vk_lua_add_class(L, KERNEL, "Kernel", kernel_close);
}
