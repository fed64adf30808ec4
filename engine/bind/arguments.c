#include "bind/arguments.h"

#include "kernel/statement.h"

#include <math.h>

// The way from an argument down to one of its fields, from the inside out.
typedef struct path {
  const struct path *outer;
  const char *field; // or NULL for an item
  size_t item;
} path;

typedef struct {
  lua_State *L;
  vk_destination *to;
  const path *path;
} storing;

vk_span vk_argument_name(const vk_member *function, int argument) {
  return vk_parameter_name(function->declared ? function->declared->parameters : "", argument);
}

bool vk_lua_is_plain_table(lua_State *L, int index) {
  if (!lua_istable(L, index))
    return false;
  bool has_meta = lua_getmetatable(L, index);
  lua_pop(L, has_meta);
  return !has_meta || lua_rawlen(L, index) > 0;
}

// Messages ----------------------------------------------------------------------------------------

static const char *push_path(lua_State *L, const path *at) {
  luaL_checkstack(L, 3, NULL);
  if (!at)
    return lua_pushliteral(L, "");
  const char *outer = push_path(L, at->outer);
  return at->field ? lua_pushfstring(L, "%s.%s", outer, at->field)
                   : lua_pushfstring(L, "%s[%I]", outer, (lua_Integer)at->item);
}

static _Noreturn void refuse(storing s, const char *problem) {
  const vk_member *member = s.to->member;
  const char *inner = push_path(s.L, s.path);
  if (s.to->argument < 0)
    vk_lua_fail(s.L, "%s%s %s", member->name, inner, problem);
  vk_lua_fail(s.L, "kernel %s: argument %d (%.*s%s) %s", member->name, s.to->argument + 1,
              VK_SPAN(vk_argument_name(member, s.to->argument)), inner, problem);
}

#define FOR_EACH_CHILD(child, node)                                                                \
  for (const vk_node *(child) = (node) + 1; (child) < (node) + (node)->nodes;                      \
       (child) += (child)->nodes)

static const char *push_fields(lua_State *L, const vk_node *node) {
  luaL_Buffer names;
  luaL_buffinit(L, &names);
  FOR_EACH_CHILD(field, node) {
    luaL_addstring(&names, field == node + 1 ? "" : ", ");
    luaL_addstring(&names, field->name);
  }
  luaL_pushresult(&names);
  return lua_tostring(L, -1);
}

static const char *describe_type(lua_State *L, const vk_node *node) {
  vk_type type = node->type;
  const vk_dtype_info *element = type.dtype == VK_ANY_DTYPE ? NULL : &vk_dtypes[type.dtype];
  if (node->length > 0)
    return lua_pushfstring(L, "a list of up to %d items", (int)node->length);
  if (type.kind == VK_IS_TEXTURE || type.kind == VK_IS_SURFACE)
    return type.kind == VK_IS_TEXTURE ? "a texture" : "a texture made with surface=true";
  if (type.kind == VK_IS_BOOL)
    return "true or false";
  if (type.kind == VK_IS_POINTER)
    return lua_pushfstring(L, "a volume or an array of %s", element ? element->name : "any type");
  if (!element && node->nodes > 1)
    return lua_pushfstring(L, "a struct, as a table of %s or a string of %d bytes",
                           push_fields(L, node), (int)type.bytes);
  if (!element)
    return lua_pushfstring(L, "a struct, as a string of %d bytes", (int)type.bytes);
  const char *one = type.kind == VK_IS_NUMBERS
                        ? lua_pushfstring(L, "%s (%s)", element->name, element->holds)
                        : "a number for 16 bits";
  return type.count > 1 ? lua_pushfstring(L, "a list of %d %s", type.count, one) : one;
}

static _Noreturn void mismatch(storing s, int index, const vk_node *node) {
  luaL_checkstack(s.L, 8, NULL);
  const char *given = vk_lua_describe(s.L, index), *wanted = describe_type(s.L, node);
  refuse(s, lua_pushfstring(s.L, "must be %s, not %s", wanted, given));
}

// Numbers and handles -----------------------------------------------------------------------------

// A float of 16 bits, with that many of them for its fraction. False if it is too large.
static bool store_short_float(double real, int fraction, char *bytes) {
  int bias = (1 << (14 - fraction)) - 1, exponent = 1 - bias;
  unsigned infinity = 0x7fffu >> fraction << fraction, bits = isnan(real) ? 0x7fff : infinity;
  if (isfinite(real)) {
    exponent = real != 0 && ilogb(real) > exponent ? ilogb(real) : exponent;
    bits = ((unsigned)(exponent + bias - 1) << fraction) +
           (unsigned)rint(ldexp(fabs(real), fraction - exponent));
  }
  uint16_t stored = (uint16_t)(bits | (signbit(real) ? 0x8000 : 0));
  memcpy(bytes, &stored, sizeof stored);
  return !isfinite(real) || bits < infinity;
}

static bool store_number(lua_State *L, int index, vk_type type, char *bytes) {
  vk_number number;
  if (!vk_lua_to_number(L, index, &number))
    return false;
  if (type.kind == VK_IS_HALF || type.kind == VK_IS_BFLOAT)
    return store_short_float(number.real, type.kind == VK_IS_HALF ? 10 : 7, bytes);
  return vk_number_store(number, type.dtype, bytes) &&
         (type.kind != VK_IS_BOOL || (uint8_t)*bytes <= 1);
}

// Returns how many of the list's numbers fit.
static size_t store_numbers(lua_State *L, int index, vk_type type, size_t count, char *bytes) {
  size_t done = 0;
  for (bool ok = true; ok && done < count; done += ok) {
    lua_rawgeti(L, index, (lua_Integer)done + 1);
    ok = store_number(L, -1, type, bytes + done * vk_dtypes[type.dtype].size);
    lua_pop(L, 1);
  }
  return done;
}

static bool store_pointer(lua_State *L, int index, vk_type type, char *bytes) {
  void *address = NULL;
  if (!lua_isboolean(L, index) || lua_toboolean(L, index)) { // false is the null pointer
    vk_array *array = vk_lua_to_array(L, index);
    if (!array || (type.dtype != VK_ANY_DTYPE && type.dtype != array->dtype))
      return false;
    if (!type.is_const)
      vk_lua_own(L, array);
    address = array->memory->address;
  }
  memcpy(bytes, (void *)&address, sizeof address);
  return true;
}

static bool store_texture(lua_State *L, int index, vk_type type, char *bytes) {
  const vk_texture *texture = vk_lua_to_object(L, index, VK_TEXTURE);
  if (texture && !texture->storage)
    vk_lua_fail(L, "the texture was freed");
  if (!texture || (type.kind == VK_IS_SURFACE && !texture->is_surface))
    return false;
  memcpy(bytes, type.kind == VK_IS_SURFACE ? &texture->surface : &texture->handle, type.bytes);
  return true;
}

// Structs and arrays ------------------------------------------------------------------------------

static void store(storing s, int index, const vk_node *node, char *bytes);

// Stores the value at the top of the stack, and pops it.
static void store_part(storing s, path at, const vk_node *node, char *bytes) {
  at.outer = s.path;
  s.path = &at;
  luaL_checkstack(s.L, 8, NULL);
  store(s, lua_gettop(s.L), node, bytes);
  lua_pop(s.L, 1);
}

static bool starts_with_number(lua_State *L, int index) {
  int type = lua_rawgeti(L, index, 1);
  lua_pop(L, 1);
  return type == LUA_TNUMBER;
}

// Numbers may also come as one flat list, whatever rows and vectors they make up.
static void store_items(storing s, int index, const vk_node *item, size_t room, char *bytes) {
  bool is_flat = item->type.dtype != VK_ANY_DTYPE && item->type.kind != VK_IS_POINTER &&
                 starts_with_number(s.L, index);
  vk_node number = {item->type, .nodes = 1};
  if (is_flat) {
    number.type.count = 1;
    number.type.bytes = (uint32_t)vk_dtypes[item->type.dtype].size;
    item = &number;
  }
  size_t count = lua_rawlen(s.L, index), size = item->type.bytes;
  if (count > room / size)
    refuse(s, lua_pushfstring(s.L, "holds %I values, not %I", (lua_Integer)(room / size),
                              (lua_Integer)count));
  for (size_t i = is_flat ? store_numbers(s.L, index, item->type, count, bytes) : 0; i < count;
       i++) {
    lua_rawgeti(s.L, index, (lua_Integer)i + 1);
    store_part(s, (path){.item = i + 1}, item, bytes + i * size);
  }
}

static const vk_node *field_named(const vk_node *node, const char *name) {
  FOR_EACH_CHILD(field, node)
  if (!strncmp(field->name, name, sizeof field->name - 1))
    return field;
  return NULL;
}

// A list gives the fields in their order.
static const vk_node *field_for_key(storing s, const vk_node *node) {
  lua_Integer place = lua_isinteger(s.L, -2) ? lua_tointeger(s.L, -2) : 0;
  const vk_node *found =
      lua_type(s.L, -2) == LUA_TSTRING ? field_named(node, lua_tostring(s.L, -2)) : NULL;
  FOR_EACH_CHILD(field, node)
  found = --place == 0 ? field : found;
  if (found)
    return found;
  const char *key = luaL_tolstring(s.L, -2, NULL), *fields = push_fields(s.L, node);
  refuse(s, lua_pushfstring(s.L, "has no field %s; it has %s", key, fields));
}

static void store_fields(storing s, int index, const vk_node *node, char *bytes) {
  for (lua_pushnil(s.L); lua_next(s.L, index);) {
    const vk_node *field = field_for_key(s, node);
    store_part(s, (path){.field = field->name}, field, bytes + field->offset);
  }
  lua_Integer place = 0;
  FOR_EACH_CHILD(field, node) {
    bool is_named = lua_pushstring(s.L, field->name) && lua_rawget(s.L, index) != LUA_TNIL;
    bool is_placed = lua_rawgeti(s.L, index, ++place) != LUA_TNIL;
    lua_pop(s.L, 2);
    bool is_cut = strlen(field->name) == sizeof field->name - 1;
    if (is_named == is_placed && (is_named || !(field->may_overlap || is_cut)))
      refuse(s,
             lua_pushfstring(s.L, is_named ? "has %s twice" : "lacks its field %s", field->name));
  }
}

static bool store_whole(storing s, int index, const vk_node *node, char *bytes) {
  lua_State *L = s.L;
  vk_type type = node->type;
  bool is_array = node->length > 0;
  if (lua_type(L, index) == LUA_TSTRING) {
    size_t size = lua_rawlen(L, index);
    bool is_packable =
        is_array || type.kind == VK_IS_STRUCT || type.kind >= VK_IS_HALF || type.count > 1;
    return is_packable && type.kind != VK_IS_POINTER && size == type.bytes &&
           memcpy(bytes, lua_tostring(L, index), size);
  }
  if (is_array || type.kind == VK_IS_STRUCT) {
    if (node->nodes == 1 || !vk_lua_is_plain_table(L, index))
      return false;
    if (is_array)
      store_items(s, index, node + 1, type.bytes, bytes);
    else
      store_fields(s, index, node, bytes);
    return true;
  }
  if (type.kind == VK_IS_POINTER || type.kind == VK_IS_TEXTURE || type.kind == VK_IS_SURFACE) {
    s.to->has_handle = true;
    return (type.kind == VK_IS_POINTER ? store_pointer : store_texture)(L, index, type, bytes);
  }
  if (type.count == 1)
    return store_number(L, index, type, bytes);
  return lua_istable(L, index) && lua_rawlen(L, index) == type.count &&
         store_numbers(L, index, type, type.count, bytes) == type.count;
}

static void store(storing s, int index, const vk_node *node, char *bytes) {
  if (!store_whole(s, index, node, bytes))
    mismatch(s, index, node);
}

void vk_lua_store(lua_State *L, int index, const vk_node *node, char *bytes, vk_destination *to) {
  store((storing){L, to}, index, node, bytes);
}

void vk_lua_store_pointees(lua_State *L, int index, const vk_node *node, vk_destination *to) {
  vk_type type = node->type;
  vk_node numbers = {{VK_IS_NUMBERS, type.dtype, type.count}, .nodes = 1};
  if (node->nodes == 1 && type.dtype == VK_ANY_DTYPE)
    mismatch((storing){L, to}, index, node);
  if (node->nodes == 1)
    numbers.type.bytes = (uint32_t)(type.count * vk_dtypes[type.dtype].size);
  const vk_node *item = node->nodes == 1 ? &numbers : node + 1;
  bool is_flat = item->type.dtype != VK_ANY_DTYPE && starts_with_number(L, index);
  size_t size = lua_rawlen(L, index) * item->type.bytes / (is_flat ? item->type.count : 1);
  store_items((storing){L, to}, index, item, size, memset(lua_newuserdatauv(L, size, 0), 0, size));
}
