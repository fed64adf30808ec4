// Values from C memory into a session's global variables.
#include "bind/fields.h"
#include "embed/call.h"

typedef struct assignment {
  const char *name;
  void (*push)(lua_State *, const struct assignment *);
  const void *data;
  const voxkiln_layout *layout;
  const char *dtype;
  size_t count;
} assignment;

static int assign(lua_State *L) {
  const assignment *a = lua_touserdata(L, 1);
  vk_embed_need(L, a->name, "name");
  vk_embed_push_function(L, "set");
  lua_pushstring(L, a->name);
  a->push(L, a);
  lua_call(L, 2, 0);
  return 0;
}

static void push_number(lua_State *L, const assignment *a) {
  lua_pushnumber(L, *(const double *)a->data);
}

bool voxkiln_set_number(voxkiln *session, const char *name, double value) {
  return vk_embed_protect(session, assign, &(assignment){name, push_number, &value});
}

static void push_integer(lua_State *L, const assignment *a) {
  lua_pushinteger(L, *(const int64_t *)a->data);
}

bool voxkiln_set_integer(voxkiln *session, const char *name, int64_t value) {
  return vk_embed_protect(session, assign, &(assignment){name, push_integer, &value});
}

static void push_string(lua_State *L, const assignment *a) {
  vk_embed_need(L, a->data, "value");
  lua_pushstring(L, a->data);
}

bool voxkiln_set_string(voxkiln *session, const char *name, const char *value) {
  return vk_embed_protect(session, assign, &(assignment){name, push_string, value});
}

static void push_value(lua_State *L, const assignment *a) {
  vk_embed_push_value(L, a->data);
}

bool voxkiln_set_value(voxkiln *session, const char *name, voxkiln_value value) {
  return vk_embed_protect(session, assign, &(assignment){name, push_value, &value});
}

static void push_triple(lua_State *L, const double numbers[3]) {
  lua_createtable(L, 3, 0);
  for (int i = 0; i < 3; i++) {
    lua_pushnumber(L, numbers[i]);
    lua_rawseti(L, -2, i + 1);
  }
}

static bool is_zero(const double numbers[3]) {
  return numbers[0] == 0 && numbers[1] == 0 && numbers[2] == 0;
}

// As the options of vox.grid.
static void push_grid_options(lua_State *L, const voxkiln_layout *layout) {
  lua_newtable(L);
  vk_lua_set_string(L, "unit", layout->unit);
  lua_createtable(L, 3, 0);
  for (int i = 0; i < 3; i++) {
    lua_pushinteger(L, layout->size[i]);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, "size");
  push_triple(L, layout->origin);
  lua_setfield(L, -2, "origin");
  if (!is_zero(layout->spacing)) {
    push_triple(L, layout->spacing);
    lua_setfield(L, -2, "spacing");
  }
  if (is_zero(layout->direction[0]) && is_zero(layout->direction[1]) &&
      is_zero(layout->direction[2]))
    return;
  lua_createtable(L, 3, 0);
  for (int axis = 0; axis < 3; axis++) {
    push_triple(L, layout->direction[axis]);
    lua_rawseti(L, -2, axis + 1);
  }
  lua_setfield(L, -2, "direction");
}

static void push_volume(lua_State *L, const assignment *a) {
  vk_embed_need(L, a->layout, "layout");
  vk_embed_need(L, a->data, "voxels");
  vk_embed_push_function(L, "empty_volume");
  lua_pushstring(L, a->layout->dtype);
  push_grid_options(L, a->layout);
  lua_call(L, 2, 1);
  vk_embed_upload(L, a->data);
}

bool voxkiln_set_volume(voxkiln *session, const char *name, const voxkiln_layout *layout,
                        const void *voxels) {
  return vk_embed_protect(session, assign, &(assignment){name, push_volume, voxels, layout});
}

static void push_array(lua_State *L, const assignment *a) {
  vk_embed_push_function(L, "empty_array");
  lua_pushstring(L, a->dtype);
  lua_pushinteger(L, (lua_Integer)a->count);
  lua_call(L, 2, 1);
  vk_embed_upload(L, a->data);
}

bool voxkiln_set_array(voxkiln *session, const char *name, const char *dtype, const void *elements,
                       size_t count) {
  assignment a = {name, push_array, elements, .dtype = dtype, .count = count};
  return vk_embed_protect(session, assign, &a);
}
