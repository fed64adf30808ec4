// The Lua module voxkiln.hdf5, which lua/types/io.lua describes.
#include "bind/io.h"
#include "io/pipeline.h"
#include "library.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VALUES = 1 << 20, LONGEST_TEXT = 1 << 16, CHUNK_BYTES = 1 << 20, LEVEL = 1 };

typedef bool step(lua_State *L, const char *path, vk_error *error);

static int call_step(lua_State *L) {
  step *work = (step *)lua_touserdata(L, lua_upvalueindex(1));
  const char *path = luaL_checkstring(L, 1);
  int arguments = lua_gettop(L);
  vk_error error;
  vk_lua_check_read(L, work(L, path, &error), path, &error);
  return lua_gettop(L) > arguments;
}

// Leaves the library even if Lua raises an error.
static int call_within_library(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  vk_hdf5_enter();
  int status = lua_pcall(L, lua_gettop(L) - 1, 1, 0);
  vk_hdf5_leave();
  return status == LUA_OK ? 1 : lua_error(L);
}

static void set_identity(lua_State *L, hid_t object) {
  char file[PATH_MAX] = "", real[PATH_MAX];
  H5G_stat_t place = {0};
  H5Fget_name(object, file, sizeof file);
  H5Gget_objinfo(object, ".", true, &place);
  lua_pushfstring(L, "%I in %s", (lua_Integer)place.objno[0], realpath(file, real) ? real : file);
  lua_setfield(L, -2, "identity");
}

static void set_lost_file(lua_State *L, hid_t group, const char *name, size_t size) {
  char *link = lua_newuserdatauv(L, size, 0);
  const char *file = "a file";
  if (H5Lget_val(group, name, link, size, H5P_DEFAULT) >= 0)
    H5Lunpack_elink_val(link, size, NULL, &file, NULL);
  lua_pushstring(L, file);
  lua_setfield(L, -3, "lost_file");
  lua_pop(L, 1);
}

static void push_item(lua_State *L, hid_t object, const char *name) {
  VK_HDF5_OWNED space = H5Dget_space(object);
  hsize_t lengths[H5S_MAX_RANK];
  int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
  lua_newtable(L);
  for (int i = 0; i < rank; i++) {
    lua_pushinteger(L, (lua_Integer)lengths[i]);
    lua_rawseti(L, -2, i + 1);
  }
  vk_lua_set_string(L, "name", name);
  vk_lua_set_flag(L, "is_group", H5Iget_type(object) == H5I_GROUP);
  set_identity(L, object);
}

static herr_t add_link(hid_t group, const char *name, const H5L_info_t *link, void *state) {
  lua_State *L = state;
  VK_HDF5_OWNED object = H5Oopen(group, name, H5P_DEFAULT);
  bool is_lost = object < 0 && link->type == H5L_TYPE_EXTERNAL;
  if (!is_lost && H5Iget_type(object) != H5I_GROUP && H5Iget_type(object) != H5I_DATASET)
    return 0;
  push_item(L, object, name);
  vk_lua_set_flag(L, "is_link", link->type != H5L_TYPE_HARD);
  if (is_lost)
    set_lost_file(L, group, name, link->u.val_size);
  lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  return 0;
}

// All below a group. Soft and external links are listed, but not entered.
static bool items(lua_State *L, const char *path, vk_error *error) {
  const char *name = luaL_checkstring(L, 2);
  VK_HDF5_OWNED file = vk_hdf5_open_file(path, error);
  if (file < 0)
    return false;
  VK_HDF5_OWNED group = H5Gopen2(file, name, H5P_DEFAULT);
  lua_newtable(L);
  return vk_hdf5_check(group, error) &&
         vk_hdf5_check(H5Lvisit(group, H5_INDEX_NAME, H5_ITER_INC, add_link, L), error);
}

// Through links of any kind. Nothing if there is no such dataset.
static bool find(lua_State *L, const char *path, vk_error *error) {
  const char *name = luaL_checkstring(L, 2);
  VK_HDF5_OWNED file = vk_hdf5_open_file(path, error);
  VK_HDF5_OWNED dataset = H5Dopen2(file, name, H5P_DEFAULT);
  if (dataset >= 0)
    push_item(L, dataset, name);
  return file >= 0;
}

static bool describe(lua_State *L, const char *path, vk_error *error) {
  const char *name = luaL_checkstring(L, 2);
  VK_HDF5_OWNED dataset = vk_hdf5_open_dataset(path, name, error);
  vk_text sources = {0};
  bool is_readable = dataset >= 0 && vk_hdf5_check_readable(dataset, &sources, error);
  lua_pushlstring(L, vk_text_string(&sources), sources.size);
  vk_text_free(&sources);
  if (!is_readable)
    return false;
  VK_HDF5_OWNED type = H5Dget_type(dataset);
  VK_HDF5_OWNED creation = H5Dget_create_plist(dataset);
  vk_coding coding;
  if (!vk_hdf5_coding(type, &coding))
    return vk_fail(error, "%s does not hold integers or floats", name);
  hsize_t chunk[H5S_MAX_RANK];
  int rank = H5Pget_chunk(creation, H5S_MAX_RANK, chunk);
  char file[PATH_MAX] = "";
  H5Fget_name(dataset, file, sizeof file);
  haddr_t offset = H5Dget_storage_size(dataset) > 0 ? H5Dget_offset(dataset) : HADDR_UNDEF;
  lua_newtable(L);
  lua_insert(L, -2);
  lua_setfield(L, -2, "sources");
  vk_lua_set_string(L, "path", file);
  vk_lua_set_string(L, "dtype", vk_dtypes[coding.dtype].name);
  vk_lua_set_string(L, "form", coding.form == VK_HALF ? "half" : NULL);
  vk_lua_set_flag(L, "big_endian", coding.big_endian);
  vk_lua_set_integer(L, "offset", offset == HADDR_UNDEF ? -1 : (long long)offset);
  lua_newtable(L);
  for (int i = 0; i < rank; i++) {
    lua_pushinteger(L, chunk[i] > 0 ? (lua_Integer)chunk[i] : 1);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, "chunk");
  return true;
}

static bool read_all(hid_t object, hid_t type, void *to) {
  return (H5Iget_type(object) == H5I_ATTR
              ? H5Aread(object, type, to)
              : H5Dread(object, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, to)) >= 0;
}

// Several strings are joined by colons, as NeXus once wrote a list of names.
static void push_text(lua_State *L, hid_t object, hid_t type, size_t count) {
  size_t size = H5Tget_size(type);
  bool is_variable = H5Tis_variable_str(type) > 0;
  if (size > LONGEST_TEXT || count > H5S_MAX_RANK)
    return;
  char *stored = lua_newuserdatauv(L, count * size, 0);
  if (!read_all(object, type, stored)) {
    lua_pushnil(L);
    return;
  }
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  for (size_t i = 0; i < count; i++) {
    char *one = is_variable ? ((char **)stored)[i] : stored + i * size;
    luaL_addstring(&text, i > 0 ? ":" : "");
    luaL_addlstring(&text, one, one ? strnlen(one, is_variable ? LONGEST_TEXT : size) : 0);
    if (is_variable)
      H5free_memory(one);
  }
  luaL_pushresult(&text);
}

// A dataset's or its attribute's text or numbers, or nothing if it has neither.
static bool values(lua_State *L, const char *path, vk_error *error) {
  const char *name = luaL_checkstring(L, 2), *key = luaL_optstring(L, 3, NULL);
  VK_HDF5_OWNED file = vk_hdf5_open_file(path, error);
  // An attribute alone does not keep a linked file open, and its text then cannot be read.
  VK_HDF5_OWNED owner = key ? H5Oopen(file, name, H5P_DEFAULT) : H5I_INVALID_HID;
  VK_HDF5_OWNED object = key ? H5Aopen(owner, key, H5P_DEFAULT) : H5Dopen2(file, name, H5P_DEFAULT);
  VK_HDF5_OWNED type = key ? H5Aget_type(object) : H5Dget_type(object);
  VK_HDF5_OWNED space = key ? H5Aget_space(object) : H5Dget_space(object);
  hssize_t count = H5Sget_simple_extent_npoints(space);
  if (count > 0 && H5Tget_class(type) == H5T_STRING) {
    push_text(L, object, type, (size_t)count);
  } else if (count > 0 && count <= MOST_VALUES) {
    double *numbers = lua_newuserdatauv(L, (size_t)count * sizeof *numbers, 0);
    if (read_all(object, H5T_NATIVE_DOUBLE, numbers))
      vk_lua_push_numbers(L, numbers, (size_t)count);
    else
      lua_pushnil(L);
  }
  return file >= 0;
}

static int queue(lua_State *L) {
  vk_hdf5_planes planes = {.step = vk_lua_size_field(L, 4, "step"),
                           .chunk_depth = vk_lua_size_field(L, 4, "chunk_depth")};
  vk_lua_store_list(L, 5, 0, 3, VK_U64, planes.spatial);
  vk_lua_store_list(L, 6, 0, VK_HDF5_AXES, VK_U64, planes.start);
  snprintf(planes.name, sizeof planes.name, "%s", luaL_checkstring(L, 3));
  vk_error error;
  bool ok = vk_hdf5_queue(vk_lua_check_loader(L, 1), luaL_checkstring(L, 2), &planes,
                          vk_lua_size_field(L, 4, "count"), &error);
  vk_lua_check(L, ok, &error);
  return 0;
}

typedef struct {
  const vk_array *array;
  const char *name, *unit;
  bool compress, append;
  hsize_t size[3];          // z, y, x
  double grid[5][3], um[3]; // spacing, origin and the three axes; the spacing as ilastik wants it
} volume;

static herr_t add_attribute(hid_t dataset, const char *key, hid_t type, int rank,
                            const void *value) {
  VK_HDF5_OWNED space = H5Screate_simple(rank, (hsize_t[]){3, 3}, NULL);
  VK_HDF5_OWNED attribute = H5Acreate2(dataset, key, type, space, H5P_DEFAULT, H5P_DEFAULT);
  return H5Awrite(attribute, type, value);
}

static bool add_grid(hid_t dataset, const volume *v) {
  VK_HDF5_OWNED text = H5Tcopy(H5T_C_S1);
  H5Tset_size(text, H5T_VARIABLE);
  hid_t number = H5T_NATIVE_DOUBLE;
  return add_attribute(dataset, "spacing_xyz", number, 1, v->grid[0]) >= 0 &&
         add_attribute(dataset, "origin_xyz", number, 1, v->grid[1]) >= 0 &&
         add_attribute(dataset, "direction_xyz", number, 2, v->grid[2]) >= 0 &&
         (!v->unit || (add_attribute(dataset, "length_unit", text, 0, &v->unit) >= 0 &&
                       add_attribute(dataset, "element_size_um", number, 1, v->um) >= 0));
}

// A block is a chunk: some rows of one plane. The library would compress them on one core.
typedef struct {
  const volume *volume;
  hid_t dataset;
  size_t rows, row_bytes, plane_chunks;
} writer;

// Returns how many of its rows lie in the volume.
static size_t locate(const writer *w, const vk_block *block, hsize_t corner[3]) {
  corner[0] = block->number / w->plane_chunks;
  corner[1] = block->number % w->plane_chunks * w->rows;
  corner[2] = 0;
  return vk_least(w->rows, w->volume->size[1] - corner[1]);
}

static bool take(void *context, vk_block *block, vk_error *error) {
  const writer *w = context;
  hsize_t corner[3];
  size_t rows = locate(w, block, corner), first = corner[0] * w->volume->size[1] + corner[1];
  return vk_block_take(block, w->volume->array, first * w->row_bytes, rows * w->row_bytes, error);
}

// A chunk is stored whole, even where it reaches beyond the volume.
static bool shuffle_and_deflate(void *context, vk_block *block, vk_error *error) {
  const writer *w = context;
  size_t size = vk_dtypes[w->volume->array->dtype].size, bytes = w->rows * w->row_bytes;
  size_t count = block->in.size / size;
  const char *from = block->in.data;
  char *to = vk_text_extend(&block->out, bytes);
  if (!to)
    return vk_fail_host_memory(error);
  memset(to, 0, bytes);
  for (size_t byte = 0; byte < size; byte++, to += bytes / size)
    for (size_t i = 0; i < count; i++)
      to[i] = from[i * size + byte];
  vk_block_swap(block);
  return vk_block_deflate(block, LEVEL, error);
}

static bool write_block(const writer *w, const vk_block *block, vk_error *error) {
  hsize_t corner[3], count[3] = {1, locate(w, block, corner), w->volume->size[2]};
  const vk_text *bytes = &block->in;
  if (w->volume->compress)
    return vk_hdf5_check(
        H5Dwrite_chunk(w->dataset, H5P_DEFAULT, 0, corner, bytes->size, bytes->data), error);
  VK_HDF5_OWNED space = H5Dget_space(w->dataset);
  VK_HDF5_OWNED piece = H5Screate_simple(3, count, NULL);
  H5Sselect_hyperslab(space, H5S_SELECT_SET, corner, NULL, count, NULL);
  hid_t type = vk_hdf5_type(w->volume->array->dtype);
  return vk_hdf5_check(H5Dwrite(w->dataset, type, piece, space, H5P_DEFAULT, bytes->data), error);
}

static bool put(void *context, vk_block *block, vk_error *error) {
  vk_hdf5_enter();
  bool ok = write_block(context, block, error);
  vk_hdf5_leave();
  return ok;
}

static bool write_voxels(hid_t dataset, const volume *v, hsize_t rows, vk_error *error) {
  writer w = {v, dataset, rows, v->size[2] * vk_dtypes[v->array->dtype].size,
              vk_pieces_in(v->size[1], rows)};
  vk_pipeline pipeline = {take,
                          v->compress ? shuffle_and_deflate : NULL,
                          put,
                          &w,
                          v->size[0] * w.plane_chunks,
                          v->array->memory->bytes,
                          "writing MiB"};
  vk_hdf5_leave(); // for the workers, and for a streamed volume that is in another HDF5 file
  bool ok = vk_pipeline_run(pipeline, error);
  vk_hdf5_enter();
  return ok;
}

static herr_t refuse_link(const char *parent_file, const char *parent_group, const char *file,
                          const char *object, unsigned *flags, hid_t access, void *data) {
  return -1;
}

// Removes the dataset of that name, if the file has one, but never a group.
static bool make_room(hid_t file, const char *name, hid_t access, vk_error *error) {
  VK_HDF5_OWNED old = H5Oopen(file, name, access);
  if (H5Iget_type(old) == H5I_GROUP)
    return vk_fail(error, "%s is a group in it; choose another dataset=", name);
  H5Ldelete(file, name, access); // it fails if there is nothing to remove
  return true;
}

static bool write_volume(const char *path, const volume *v, vk_error *error) {
  VK_HDF5_OWNED links = H5Pcreate(H5P_LINK_CREATE);
  VK_HDF5_OWNED creation = H5Pcreate(H5P_DATASET_CREATE);
  VK_HDF5_OWNED space = H5Screate_simple(3, v->size, NULL);
  hsize_t rows =
      vk_least(vk_rows_in(CHUNK_BYTES, v->size[2] * vk_dtypes[v->array->dtype].size), v->size[1]);
  H5Pset_create_intermediate_group(links, true);
  H5Pset_obj_track_times(creation, false); // so that the same volume gives the same file
  if (v->compress) {
    H5Pset_chunk(creation, 3, (hsize_t[]){1, rows, v->size[2]});
    H5Pset_shuffle(creation);
    H5Pset_deflate(creation, LEVEL);
  }
  VK_HDF5_OWNED access = H5Pcreate(H5P_DATASET_ACCESS);
  H5Pset_elink_cb(access, refuse_link, NULL); // an external link must not lead to another file
  VK_HDF5_OWNED file = vk_hdf5_create_file(path, v->append);
  if (!vk_hdf5_check(file, error) || (v->append && !make_room(file, v->name, access, error)))
    return false;
  VK_HDF5_OWNED dataset =
      H5Dcreate2(file, v->name, vk_hdf5_type(v->array->dtype), space, links, creation, access);
  return (dataset >= 0 || vk_fail(error, "'%s' cannot be the name of a dataset", v->name)) &&
         (add_grid(dataset, v) || vk_fail(error, "cannot add its attributes")) &&
         write_voxels(dataset, v, rows, error) &&
         vk_hdf5_check(H5Fflush(file, H5F_SCOPE_LOCAL), error);
}

// Takes an output, an array, a table, and a list of the size and then volume's 18 numbers.
static int output(lua_State *L) {
  const vk_output *file = vk_lua_check_output(L, 1);
  volume v = {vk_lua_check_source(L, 2), vk_lua_string_field(L, 3, "name"),
              vk_lua_string_field(L, 3, "unit"), vk_lua_flag_field(L, 3, "compress"),
              vk_lua_flag_field(L, 3, "append")};
  vk_lua_store_list(L, 4, 0, 3, VK_U64, v.size);
  vk_lua_store_list(L, 4, 3, 15, VK_F64, v.grid);
  vk_lua_store_list(L, 4, 18, 3, VK_F64, v.um);
  vk_error error;
  vk_hdf5_enter();
  bool ok = write_volume(file->temporary, &v, &error);
  vk_hdf5_leave();
  if (!ok && error.cause != VK_INTERRUPTED)
    vk_error_prefix(&error, "cannot write %s: ", file->path);
  vk_lua_check(L, ok, &error);
  return 0;
}

static void add_step(lua_State *L, const char *name, step *work) {
  lua_pushlightuserdata(L, (void *)work);
  lua_pushcclosure(L, call_step, 1);
  lua_pushcclosure(L, call_within_library, 1);
  lua_setfield(L, -2, name);
}

int luaopen_voxkiln_hdf5(lua_State *L) {
  static const luaL_Reg functions[] = {{"queue", queue}, {"output", output}, {NULL, NULL}};
  luaL_newlib(L, functions);
  add_step(L, "items", items);
  add_step(L, "find", find);
  add_step(L, "describe", describe);
  add_step(L, "values", values);
  return 1;
}
