// A launch's shape.
#include "bind/arguments.h"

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

vk_shape vk_lua_check_shape(lua_State *L, const vk_blocks *declared) {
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
