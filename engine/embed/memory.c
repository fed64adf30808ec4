// The host's memory into values and out of them, by copies or by the address.
#include "embed/call.h"

static int get_device(lua_State *L) {
  vk_embed_need(L, lua_touserdata(L, 1), "device");
  const vk_device *device = vk_lua_device(L);
  *(voxkiln_device *)lua_touserdata(L, 1) =
      (voxkiln_device){device->target.kind == VK_CUDA ? device->index : -1, device->stream,
                       vk_array_can_borrow(device)};
  return 0;
}

bool voxkiln_get_device(voxkiln *session, voxkiln_device *device) {
  return vk_embed_protect(session, get_device, device);
}

typedef struct {
  const char *dtype;
  voxkiln_value value; // a shape, or a handle
  const void *from;
  void *to;
  size_t bytes;
  voxkiln_value made;
} request;

// Pushes the grid, or nil for an array, as the second on the stack.
static size_t check_shape(lua_State *L, const request *r, vk_dtype *dtype) {
  vk_embed_push_function(L, "check_shape");
  lua_pushstring(L, r->dtype);
  vk_embed_push_value(L, &r->value);
  lua_call(L, 2, 3);
  *dtype = vk_lua_check_dtype(L, 3);
  return vk_lua_check_size(L, 4);
}

// From the array at the top of the stack.
static void take_on_grid(lua_State *L, request *r) {
  int array = lua_gettop(L);
  vk_embed_push_function(L, "place");
  lua_pushvalue(L, array);
  lua_pushvalue(L, 2);
  lua_call(L, 2, 1);
  vk_embed_take_value(L, -1, &r->made);
}

// It waits, since a GPU reads pinned memory late.
void vk_embed_upload(lua_State *L, const void *elements) {
  vk_array *array = vk_lua_check_array(L, -1);
  vk_device *device = vk_lua_device(L);
  size_t bytes = array->memory->bytes;
  vk_error error;
  if (bytes > 0)
    vk_embed_need(L, elements, "elements");
  bool ok = bytes == 0 || vk_array_write(array, 0, elements, bytes, &error);
  vk_lua_check(L, ok && device->ops->sync(device, &error), &error);
}

static int upload(lua_State *L) {
  request *r = lua_touserdata(L, 1);
  vk_dtype dtype;
  size_t length = check_shape(L, r, &dtype);
  vk_lua_push_array(L, dtype, length);
  vk_embed_upload(L, r->from);
  take_on_grid(L, r);
  return 0;
}

bool voxkiln_upload(voxkiln *session, const char *dtype, voxkiln_value shape, const void *elements,
                    voxkiln_value *value) {
  request r = {dtype, shape, elements};
  return vk_embed_make(session, upload, &r, &r.made, value);
}

static int borrow(lua_State *L) {
  request *r = lua_touserdata(L, 1);
  const voxkiln_memory *memory = r->from;
  vk_embed_need(L, memory, "memory");
  vk_embed_need(L, memory->address, "address");
  vk_dtype dtype;
  size_t length = check_shape(L, r, &dtype);
  vk_device *device = vk_lua_device(L);
  vk_lua_expect_allocation(L);
  vk_array *array = vk_lua_push_object(L, VK_ARRAY, sizeof *array);
  vk_borrowed borrowed = {NULL, memory->context, memory->is_read_only};
  device->returned = &vk_embed_session(L)->returned;
  vk_error error;
  vk_lua_check(L, vk_array_borrow(array, device, dtype, length, memory->address, borrowed, &error),
               &error);
  take_on_grid(L, r);
  array->memory->borrowed->give_back = memory->give_back; // now that nothing can fail
  return 0;
}

bool voxkiln_borrow(voxkiln *session, const char *dtype, voxkiln_value shape,
                    const voxkiln_memory *memory, voxkiln_value *value) {
  request r = {dtype, shape, memory};
  return vk_embed_make(session, borrow, &r, &r.made, value);
}

static int download(lua_State *L) {
  const request *r = lua_touserdata(L, 1);
  vk_embed_push_value(L, &r->value);
  const vk_array *array = vk_lua_check_array(L, -1);
  if (r->bytes != array->memory->bytes)
    vk_lua_fail(L, "it has %zu bytes, not %zu", array->memory->bytes, r->bytes);
  if (r->bytes == 0)
    return 0;
  vk_embed_need(L, r->to, "elements");
  vk_error error;
  vk_lua_check(L, vk_array_read(array, 0, r->to, r->bytes, &error), &error);
  return 0;
}

bool voxkiln_download(voxkiln *session, voxkiln_value handle, void *elements, size_t bytes) {
  request r = {.value = handle, .to = elements, .bytes = bytes};
  return vk_embed_protect(session, download, &r);
}

static int lend(lua_State *L) {
  request *r = lua_touserdata(L, 1);
  vk_embed_need(L, r->to, "address");
  vk_embed_push_value(L, &r->value);
  vk_array *array = vk_lua_check_array(L, -1);
  vk_lua_own(L, array);
  voxkiln_handle *loan = vk_embed_hold_loan(L, array);
  r->made = (voxkiln_value){VOXKILN_HANDLE, .as.handle = loan};
  *(void **)r->to = array->memory->address;
  return 0;
}

bool voxkiln_lend(voxkiln *session, voxkiln_value handle, void **address, voxkiln_value *loan) {
  request r = {.value = handle, .to = (void *)address};
  return vk_embed_make(session, lend, &r, &r.made, loan);
}

static int order(lua_State *L) {
  void *const *streams = lua_touserdata(L, 1);
  vk_device *device = vk_lua_device(L);
  vk_error error;
  if (device->sharing)
    vk_lua_check(L, device->sharing->order(device, streams[0], streams[1], &error), &error);
  return 0;
}

bool voxkiln_order(voxkiln *session, void *first, void *then) {
  return vk_embed_protect(session, order, (const void *)(void *[]){first, then});
}
