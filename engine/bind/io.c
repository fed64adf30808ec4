// Output files, loaders, and raw voxels in and out.
#include "bind/io.h"

#include "io/blocks.h"
#include "io/gzip.h"
#include "io/pipeline.h"
#include "io/raw.h"
#include "io/unicode.h"

#define OUTPUT "voxkiln.output"
#define LOADER "voxkiln.loader"

void vk_lua_push_numbers(lua_State *L, const double *numbers, size_t count) {
  lua_newtable(L);
  for (size_t i = 0; i < count; i++) {
    lua_pushnumber(L, numbers[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

void vk_lua_check_read(lua_State *L, bool ok, const char *path, vk_error *error) {
  if (!ok && error->cause != VK_INTERRUPTED)
    vk_error_prefix(error, "cannot read %s: ", path);
  vk_lua_check(L, ok, error);
}

vk_output *vk_lua_check_output(lua_State *L, int index) {
  vk_output *output = luaL_checkudata(L, index, OUTPUT);
  luaL_argcheck(L, output->fd >= 0, index, "closed");
  return output;
}

static int output_open(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  vk_error error;
  vk_lua_check(L, vk_output_open(vk_lua_push_object(L, OUTPUT, sizeof(vk_output)), path, &error),
               &error);
  return 1;
}

static int output_write(lua_State *L) {
  size_t size;
  const char *bytes = luaL_checklstring(L, 2, &size);
  vk_error error;
  vk_lua_check(L, vk_output_write(vk_lua_check_output(L, 1), bytes, size, &error), &error);
  return 0;
}

static int output_array(lua_State *L) {
  vk_error error;
  vk_span prefix;
  prefix.start = luaL_optlstring(L, 4, "", &prefix.size);
  bool ok = (lua_toboolean(L, 3) ? vk_gzip_save : vk_raw_save)(vk_lua_check_output(L, 1), prefix,
                                                               vk_lua_check_source(L, 2), &error);
  vk_lua_check(L, ok, &error);
  return 0;
}

static int output_blocks(lua_State *L) {
  vk_error error;
  vk_lua_check(L, vk_blocks_save(vk_lua_check_output(L, 1), vk_lua_check_source(L, 2), &error),
               &error);
  return 0;
}

int vk_lua_save_together(lua_State *L, vk_file_saver *save, size_t size,
                         void (*describe)(lua_State *L, int index, void *layout)) {
  size_t count = (size_t)luaL_len(L, 1);
  vk_small_file *files = lua_newuserdatauv(L, count * sizeof *files, 0);
  char *layouts = lua_newuserdatauv(L, count * size, 0);
  for (size_t i = 0; i < count; i++) {
    lua_geti(L, 1, (lua_Integer)i + 1);
    int item = lua_gettop(L);
    describe(L, item, layouts + i * size);
    lua_getfield(L, item, "pixels");
    files[i] = (vk_small_file){vk_lua_string_field(L, item, "path"),
                               vk_lua_check_array(L, item + 1), layouts + i * size};
    lua_settop(L, item - 1);
  }
  vk_error error;
  vk_lua_check(L, vk_save_together(save, files, count, &error), &error);
  return 0;
}

static int output_commit(lua_State *L) {
  vk_error error;
  vk_lua_check(L, vk_output_commit(vk_lua_check_output(L, 1), &error), &error);
  return 0;
}

static int output_abandon(lua_State *L) {
  vk_output_abandon(luaL_checkudata(L, 1, OUTPUT));
  return 0;
}

vk_loader *vk_lua_check_loader(lua_State *L, int index) {
  vk_loader *loader = luaL_checkudata(L, index, LOADER);
  luaL_argcheck(L, loader->array && loader->array->memory, index, "closed");
  return loader;
}

static int loader_open(lua_State *L) {
  vk_array *array = vk_lua_check_array(L, 1);
  vk_window window = {vk_lua_size_field(L, 2, "x"),      vk_lua_size_field(L, 2, "y"),
                      vk_lua_size_field(L, 2, "width"),  vk_lua_size_field(L, 2, "height"),
                      vk_lua_size_field(L, 2, "step_x"), vk_lua_size_field(L, 2, "step_y")};
  vk_loader *loader = vk_lua_push_object(L, LOADER, sizeof *loader);
  *loader = (vk_loader){array, window};
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, 1); // keeps the array alive
  return 1;
}

static int loader_run(lua_State *L) {
  vk_error error;
  vk_lua_check(L, vk_loader_run(vk_lua_check_loader(L, 1), &error), &error);
  return 0;
}

static int loader_start(lua_State *L) {
  vk_error error;
  vk_lua_check(L, vk_loader_start(vk_lua_check_loader(L, 1), &error), &error);
  return 0;
}

static int loader_wait(lua_State *L) {
  vk_error error;
  vk_lua_check(L, vk_loader_wait(vk_lua_check_loader(L, 1), &error), &error);
  return 0;
}

static int loader_paths(lua_State *L) {
  const vk_loader *loader = vk_lua_check_loader(L, 1);
  lua_newtable(L);
  for (const struct vk_queued *job = loader->first; job; job = vk_queued_next(job))
    vk_lua_set_flag(L, vk_queued_path(job), true);
  return 1;
}

static int loader_close(lua_State *L) {
  vk_loader_close(luaL_checkudata(L, 1, LOADER));
  return 0;
}

vk_coding vk_lua_check_coding(lua_State *L, int index, vk_dtype dtype) {
  static const char *const forms[] = {"plain", "half", "biased", "scaled", NULL};
  vk_coding coding = {dtype,
                      (vk_sample_form)vk_lua_choice_field(L, index, "form", forms),
                      vk_lua_flag_field(L, index, "big_endian"),
                      dtype,
                      vk_lua_number_field(L, index, "slope"),
                      vk_lua_number_field(L, index, "intercept")};
  if (lua_getfield(L, index, "stored") != LUA_TNIL)
    coding.stored = vk_lua_check_dtype(L, -1);
  lua_pop(L, 1);
  return coding;
}

static vk_codec check_codec(lua_State *L, int index) {
  static const char *const codecs[] = {"raw",  "deflate", "bzip2",          "hex", "text",
                                       "runs", "base64",  "base64 deflate", NULL};
  return (vk_codec)vk_lua_choice_field(L, index, "codec", codecs);
}

// From a RawData and the size of its decoded bytes, which are the arguments from `index` on.
static vk_raw check_raw(lua_State *L, int index, vk_dtype dtype) {
  return (vk_raw){
      .offset = vk_lua_size_field(L, index, "offset"),
      .codec = check_codec(L, index),
      .is_last = vk_lua_flag_field(L, index, "is_last"),
      .is_checked = vk_lua_flag_field(L, index, "is_checked"),
      .coding = vk_lua_check_coding(L, index, dtype),
      .size = vk_lua_check_size(L, index + 1),
  };
}

static int check_index(lua_State *L) {
  vk_raw raw = check_raw(L, 1, VK_U8);
  bool has_index;
  vk_error error;
  bool ok = vk_raw_check_index(vk_lua_string_field(L, 1, "path"), &raw, &has_index, &error);
  vk_lua_check(L, ok, &error);
  lua_pushboolean(L, has_index);
  return 1;
}

static int output_decoded(lua_State *L) {
  vk_raw raw = check_raw(L, 2, vk_lua_check_dtype(L, 4));
  vk_error error;
  bool ok =
      vk_raw_decode(vk_lua_check_output(L, 1), vk_lua_string_field(L, 2, "path"), &raw, &error);
  vk_lua_check(L, ok, &error);
  return 0;
}

static int output_unpacked(lua_State *L) {
  vk_error error;
  bool ok = vk_raw_unpack(vk_lua_check_output(L, 1), vk_lua_string_field(L, 2, "path"),
                          vk_lua_size_field(L, 2, "offset"), check_codec(L, 2), &error);
  vk_lua_check(L, ok, &error);
  return 0;
}

static int decode_text(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  vk_span bytes;
  bytes.start = luaL_checklstring(L, 2, &bytes.size);
  if (!vk_is_utf16(bytes))
    return 1;
  vk_text text = {0};
  vk_error error;
  bool ok = vk_utf16_decode(bytes, &text, &error);
  lua_pushlstring(L, vk_text_string(&text), text.size);
  vk_text_free(&text);
  vk_lua_check_read(L, ok, path, &error);
  return 1;
}

static int read_decoded(lua_State *L) {
  vk_raw raw = check_raw(L, 1, vk_lua_check_dtype(L, 3));
  const char *path = vk_lua_string_field(L, 1, "path");
  luaL_Buffer bytes;
  vk_error error;
  bool ok = vk_raw_read(path, &raw, luaL_buffinitsize(L, &bytes, raw.size), &error);
  vk_lua_check_read(L, ok, path, &error);
  luaL_pushresultsize(&bytes, raw.size);
  return 1;
}

static int queue_raw(lua_State *L) {
  vk_loader *loader = vk_lua_check_loader(L, 1);
  vk_raw raw = check_raw(L, 2, loader->array->dtype);
  raw.start = vk_lua_check_size(L, 4);
  for (int axis = 0; axis < 3; axis++)
    raw.stride[axis] = vk_lua_size_field(L, 5, (const char *[]){"x", "y", "z"}[axis]);
  vk_error error;
  bool ok = vk_raw_queue(loader, vk_lua_string_field(L, 2, "path"), &raw, vk_lua_check_size(L, 6),
                         &error);
  vk_lua_check(L, ok, &error);
  return 0;
}

void vk_bind_io(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"output_open", output_open},
      {"output_write", output_write},
      {"output_array", output_array},
      {"output_blocks", output_blocks},
      {"output_commit", output_commit},
      {"loader_open", loader_open},
      {"loader_run", loader_run},
      {"loader_start", loader_start},
      {"loader_wait", loader_wait},
      {"loader_paths", loader_paths},
      {"output_decoded", output_decoded},
      {"queue_raw", queue_raw},
      {"output_unpacked", output_unpacked},
      {"decode_text", decode_text},
      {"check_index", check_index},
      {"read_decoded", read_decoded},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
  vk_lua_add_class(L, OUTPUT, "Output", output_abandon);
  vk_lua_add_class(L, LOADER, "Loader", loader_close);
}
