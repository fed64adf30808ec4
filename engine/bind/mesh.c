// Mesh and binvox files. lua/types/mesh.lua describes these functions.
#include "io/mesh/mesh.h"

#include "base/interrupt.h"
#include "bind/fields.h"
#include "bind/io.h"
#include "io/mesh/binvox.h"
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

static int mesh_of_3mf(lua_State *L) {
  vk_span text;
  text.start = luaL_checklstring(L, 2, &text.size);
  job *j = start_reading(L);
  vk_error error;
  vk_lua_check_read(L, vk_3mf_read(text, &j->mesh, &error), luaL_checkstring(L, 1), &error);
  return push_mesh(L, &j->mesh);
}

// A field of argument 2, with `bytes` and `dtype`. A missing one has no numbers.
static vk_numbers numbers_field(lua_State *L, const char *key) {
  vk_numbers numbers = {0};
  if (lua_getfield(L, 2, key) == LUA_TNIL)
    return numbers;
  lua_getfield(L, -1, "dtype");
  numbers.dtype = vk_lua_check_dtype(L, -1);
  lua_getfield(L, -2, "bytes");
  numbers.bytes.start = luaL_checklstring(L, -1, &numbers.bytes.size);
  lua_pop(L, 3);
  return numbers;
}

static int mesh_of_cells(lua_State *L) {
  job *j = start_reading(L);
  vk_cells polygons = {numbers_field(L, "polygons"), numbers_field(L, "polygon_ends")};
  vk_cells strips = {numbers_field(L, "strips"), numbers_field(L, "strip_ends")};
  vk_error error;
  bool ok = vk_mesh_from_cells(numbers_field(L, "points"), polygons, strips, &j->mesh, &error);
  vk_lua_check_read(L, ok, luaL_checkstring(L, 1), &error);
  return push_mesh(L, &j->mesh);
}

static vk_mesh_writer *check_writer(lua_State *L, int index) {
  static const struct {
    const char *name;
    vk_mesh_writer *write;
  } WRITERS[] = {
      {"stl", vk_stl_write},       {"stl text", vk_stl_write_text}, {"obj", vk_obj_write},
      {"ply", vk_ply_write},       {"ply text", vk_ply_write_text}, {"off", vk_off_write},
      {"glb", vk_glb_write},       {"3mf", vk_3mf_write},           {"vertices", vk_vertices_write},
      {"faces", vk_faces_write},   {"normals", vk_normals_write},   {"values", vk_values_write},
      {"colors", vk_colors_write}, {"ends", vk_ends_write},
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
