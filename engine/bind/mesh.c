// Mesh and binvox files. lua/types/mesh.lua describes these functions.
#include "io/mesh/mesh.h"

#include "base/interrupt.h"
#include "bind/fields.h"
#include "bind/io.h"
#include "io/mesh/binvox.h"
#include "io/mesh/builder.h"
#include "io/unicode.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define JOB "voxkiln.mesh_job"

enum { PIECE_BYTES = 1 << 22 };

static const struct {
  const char *name;
  vk_dtype dtype;
} PARTS[VK_PART_COUNT] = {
    {"vertices", VK_F32}, {"faces", VK_U32}, {"normals", VK_F32},
    {"values", VK_F32},   {"colors", VK_U8},
};

// What a call holds on the host. It is released when the call ends, however it ends.
typedef struct {
  vk_span file; // mapped
  vk_mesh mesh;
  vk_text piece, runs;
} job;

static int release(lua_State *L) {
  job *j = luaL_checkudata(L, 1, JOB);
  if (j->file.size)
    munmap((void *)j->file.start, j->file.size);
  vk_mesh_free(&j->mesh);
  vk_text_free(&j->piece);
  vk_text_free(&j->runs);
  *j = (job){0};
  return 0;
}

static job *start_job(lua_State *L) {
  job *j = vk_lua_push_object(L, JOB, sizeof *j);
  lua_toclose(L, -1);
  return j;
}

static bool map_file(const char *path, vk_span *file, vk_error *error) {
  struct stat info;
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return vk_fail(error, "%s", strerror(errno));
  size_t size = fstat(fd, &info) == 0 ? (size_t)info.st_size : 0;
  void *bytes = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
  bool ok = bytes != MAP_FAILED || vk_fail(error, "%s", size ? strerror(errno) : "it is empty");
  close(fd);
  if (ok)
    *file = (vk_span){bytes, size};
  return ok;
}

static void *allocate(lua_State *L, vk_text *text, size_t size) {
  *text = (vk_text){.data = malloc(size + 1), .size = size};
  if (!text->data)
    vk_lua_fail(L, "out of host memory");
  return text->data;
}

// The size of the next piece of a transfer, or 0 at its end. Ctrl-C stops it here.
static size_t next_piece(lua_State *L, size_t done, size_t total) {
  vk_error error;
  vk_lua_check(L, vk_keep_going(&error), &error);
  return total - done < PIECE_BYTES ? total - done : PIECE_BYTES;
}

static bool parse_mesh(job *j, vk_mesh_reader *read, vk_error *error) {
  if (!vk_is_utf16(j->file) || vk_stl_is_binary(j->file))
    return read(j->file, &j->mesh, error);
  return vk_utf16_decode(j->file, &j->piece, error) &&
         read((vk_span){vk_text_string(&j->piece), j->piece.size}, &j->mesh, error);
}

// Pushes its parts and its losses.
static int push_mesh(lua_State *L, const vk_mesh *mesh) {
  vk_error error;
  lua_newtable(L);
  for (vk_mesh_part part = 0; part < VK_PART_COUNT; part++) {
    const vk_text *bytes = &mesh->parts[part];
    if (part > VK_FACES && bytes->size == 0)
      continue;
    vk_dtype dtype = PARTS[part].dtype;
    vk_array *array = vk_lua_push_array(L, dtype, bytes->size / vk_dtypes[dtype].size);
    for (size_t done = 0, size; (size = next_piece(L, done, bytes->size)) > 0; done += size)
      vk_lua_check(L, vk_array_write(array, done, bytes->data + done, size, &error), &error);
    lua_setfield(L, -2, PARTS[part].name);
  }
  lua_newtable(L);
  vk_lua_set_integer(L, "lines", (long long)mesh->lines);
  vk_lua_set_flag(L, "has_surplus", mesh->has_surplus);
  vk_lua_set_number(L, "rounding", mesh->rounding);
  vk_lua_set_number(L, "mean_edge", mesh->rounding > 0 ? vk_mesh_mean_edge(mesh) : 0);
  return 2;
}

// The arguments of each reader are a path, what to read, and a shift.
static job *start_reading(lua_State *L) {
  job *j = start_job(L);
  vk_lua_store_list(L, 3, 0, 3, VK_F64, j->mesh.shift);
  return j;
}

static int mesh_read(lua_State *L) {
  static const char *const NAMES[] = {"stl", "obj", "ply", "off", NULL};
  static vk_mesh_reader *const READERS[] = {vk_stl_read, vk_obj_read, vk_ply_read, vk_off_read};
  const char *path = luaL_checkstring(L, 1);
  vk_mesh_reader *read = READERS[luaL_checkoption(L, 2, NULL, NAMES)];
  job *j = start_reading(L);
  vk_error error;
  bool ok = map_file(path, &j->file, &error) && parse_mesh(j, read, &error);
  vk_lua_check_read(L, ok, path, &error);
  return push_mesh(L, &j->mesh);
}

// Adds the table at `index` to the mesh. It may leave things on the stack.
typedef bool item_adder(lua_State *L, int index, vk_mesh *mesh, vk_error *error);

static int mesh_of_list(lua_State *L, item_adder *add) {
  job *j = start_reading(L);
  vk_error error;
  bool ok = true;
  for (int top = lua_gettop(L), i = 1; ok && lua_geti(L, 2, i) == LUA_TTABLE; i++) {
    ok = add(L, top + 1, &j->mesh, &error);
    lua_settop(L, top);
  }
  vk_lua_check_read(L, ok && vk_mesh_finish(&j->mesh, &error), luaL_checkstring(L, 1), &error);
  return push_mesh(L, &j->mesh);
}

// A list of numbers, as an array that stays on the stack.
static const void *list_field(lua_State *L, int index, const char *key, vk_dtype dtype,
                              size_t *count) {
  lua_getfield(L, index, key);
  int list = lua_gettop(L);
  *count = (size_t)luaL_len(L, list);
  void *elements = lua_newuserdatauv(L, *count * vk_dtypes[dtype].size, 0);
  vk_lua_store_list(L, list, 0, *count, dtype, elements);
  return elements;
}

static bool add_object(lua_State *L, int index, vk_mesh *mesh, vk_error *error) {
  size_t size, map_numbers, gap_numbers;
  size_t from = vk_lua_size_field(L, index, "from"), to = vk_lua_size_field(L, index, "to");
  lua_getfield(L, index, "text");
  const char *text = luaL_checklstring(L, -1, &size);
  luaL_argcheck(L, from <= to && to <= size, 2, "not within the text");
  const double *maps = list_field(L, index, "maps", VK_F64, &map_numbers);
  const uint64_t *gaps = list_field(L, index, "gaps", VK_U64, &gap_numbers);
  vk_3mf_object object = {{text + from, to - from}, maps, map_numbers / 12, gaps, gap_numbers / 2};
  return vk_mesh_add_3mf(mesh, object, error);
}

static int mesh_of_3mf(lua_State *L) {
  return mesh_of_list(L, add_object);
}

// A missing field has no numbers.
static vk_numbers numbers_field(lua_State *L, int index, const char *key) {
  vk_numbers numbers = {0};
  if (lua_getfield(L, index, key) == LUA_TTABLE) {
    int field = lua_gettop(L);
    numbers.big_endian = vk_lua_flag_field(L, field, "big_endian");
    numbers.components = vk_lua_size_field(L, field, "components");
    numbers.component = vk_lua_size_field(L, field, "component");
    lua_getfield(L, field, "dtype");
    numbers.dtype = vk_lua_check_dtype(L, -1);
    lua_getfield(L, field, "bytes");
    numbers.bytes.start = luaL_checklstring(L, -1, &numbers.bytes.size);
    lua_settop(L, field);
  }
  lua_pop(L, 1);
  return numbers;
}

static bool add_piece(lua_State *L, int index, vk_mesh *mesh, vk_error *error) {
  vk_poly_data piece = {
      .points = numbers_field(L, index, "points"),
      .normals = numbers_field(L, index, "normals"),
      .values = numbers_field(L, index, "values"),
      .colors = numbers_field(L, index, "colors"),
      .polygons = {numbers_field(L, index, "polygons"), numbers_field(L, index, "polygon_ends")},
      .strips = {numbers_field(L, index, "strips"), numbers_field(L, index, "strip_ends")},
  };
  return vk_mesh_add_poly_data(mesh, &piece, error);
}

static int mesh_of_cells(lua_State *L) {
  return mesh_of_list(L, add_piece);
}

static vk_mesh_writer *check_writer(lua_State *L, int index) {
  static const struct {
    const char *name;
    vk_mesh_writer *write;
  } WRITERS[] = {
      {"stl", vk_stl_write},
      {"stl text", vk_stl_write_text},
      {"obj", vk_obj_write},
      {"ply", vk_ply_write},
      {"ply text", vk_ply_write_text},
      {"off", vk_off_write},
      {"glb", vk_glb_write},
      {"3mf", vk_3mf_write},
      {"vertices", vk_vertices_write},
      {"faces", vk_faces_write},
      {"normals", vk_normals_write},
      {"values", vk_values_write},
      {"colors", vk_colors_write},
      {"ends", vk_ends_write},
      {"3mf colors", vk_3mf_write_colors},
  };
  const char *name = luaL_checkstring(L, index);
  for (int i = 0; i < VK_COUNT(WRITERS); i++)
    if (strcmp(WRITERS[i].name, name) == 0)
      return WRITERS[i].write;
  vk_lua_fail(L, "no mesh writer is named %s", name);
}

static int output_mesh(lua_State *L) {
  vk_output *output = vk_lua_check_output(L, 1);
  vk_mesh_writer *writer = check_writer(L, 3);
  vk_mesh_source source = {0};
  for (vk_mesh_part part = 0; part < VK_PART_COUNT; part++) {
    lua_getfield(L, 2, PARTS[part].name);
    source.arrays[part] = vk_lua_to_array(L, -1);
  }
  vk_error error;
  vk_lua_check(L, vk_mesh_write(writer, source, output, &error), &error);
  return 0;
}

// Of the table at the top of the stack, which must outlast the result.
static vk_mesh_piece to_piece(lua_State *L) {
  int index = lua_gettop(L);
  vk_mesh_piece piece = {.vertices = vk_lua_size_field(L, index, "vertex_count"),
                         .borrowed = vk_lua_size_field(L, index, "borrowed"),
                         .faces = vk_lua_size_field(L, index, "face_count")};
  lua_getfield(L, index, "files");
  for (vk_mesh_part part = 0; part < VK_PART_COUNT; part++)
    if (lua_getfield(L, index + 1, PARTS[part].name) == LUA_TTABLE)
      piece.paths[part] = vk_lua_string_field(L, lua_gettop(L), "path");
  lua_settop(L, index);
  return piece;
}

static int output_pieces(lua_State *L) {
  vk_output *output = vk_lua_check_output(L, 1);
  vk_mesh_writer *writer = check_writer(L, 3);
  size_t count = (size_t)luaL_len(L, 2);
  vk_mesh_piece *pieces = lua_newuserdatauv(L, count * sizeof *pieces, 0);
  for (size_t i = 0; i < count; i++) {
    lua_geti(L, 2, (lua_Integer)i + 1);
    pieces[i] = to_piece(L);
    lua_pop(L, 1);
  }
  vk_mesh_source source = {.pieces = pieces, .piece_count = count};
  vk_error error;
  vk_lua_check(L, vk_mesh_write(writer, source, output, &error), &error);
  return 0;
}

static int binvox_read(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  job *j = start_job(L);
  vk_binvox binvox = {0};
  vk_error error;
  bool ok = map_file(path, &j->file, &error) && vk_binvox_open(j->file, &binvox, &error);
  vk_lua_check_read(L, ok, path, &error);
  uint8_t *piece = allocate(L, &j->piece, PIECE_BYTES);
  vk_array *array =
      vk_lua_push_array(L, VK_U8, binvox.sides[0] * binvox.sides[1] * binvox.sides[2]);
  for (size_t done = 0, size; (size = next_piece(L, done, array->length)) > 0; done += size) {
    size = vk_binvox_decode(&binvox, piece, size);
    vk_lua_check(L, vk_array_write(array, done, piece, size, &error), &error);
  }
  for (int k = 0; k < 3; k++)
    lua_pushinteger(L, (lua_Integer)binvox.sides[k]);
  for (int k = 0; k < 3; k++)
    lua_pushnumber(L, binvox.translate[k]);
  lua_pushnumber(L, binvox.scale);
  return 8;
}

static int output_runs(lua_State *L) {
  vk_output *output = vk_lua_check_output(L, 1);
  const vk_array *array = vk_lua_check_array(L, 2);
  job *j = start_job(L);
  uint8_t *piece = allocate(L, &j->piece, PIECE_BYTES);
  vk_error error;
  for (size_t done = 0, size; (size = next_piece(L, done, array->length)) > 0; done += size) {
    vk_lua_check(L, vk_array_read(array, done, piece, size, &error), &error);
    j->runs.size = 0;
    vk_binvox_encode(piece, size, &j->runs);
    bool ok = vk_text_check(&j->runs, &error) &&
              vk_output_write(output, j->runs.data, j->runs.size, &error);
    vk_lua_check(L, ok, &error);
  }
  return 0;
}

void vk_bind_mesh(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"mesh_read", mesh_read},         {"output_mesh", output_mesh},
      {"output_pieces", output_pieces}, {"binvox_read", binvox_read},
      {"output_runs", output_runs},     {"mesh_of_3mf", mesh_of_3mf},
      {"mesh_of_cells", mesh_of_cells}, {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
  vk_lua_add_class(L, JOB, "MeshJob", release);
}
