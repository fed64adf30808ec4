// What Lua's own library lacks of the file system.
#include "base/file.h"
#include "bind/bind.h"

#include <dirent.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

static int file_info(lua_State *L) {
  struct stat file;
  if (stat(luaL_checkstring(L, 1), &file) != 0)
    return luaL_fileresult(L, 0, lua_tostring(L, 1));
  lua_pushstring(L, S_ISDIR(file.st_mode) ? "folder" : S_ISREG(file.st_mode) ? "file" : "other");
  lua_pushinteger(L, file.st_size);
  return 2;
}

static int list_folder(lua_State *L) {
  struct dirent **items;
  int count = scandir(luaL_checkstring(L, 1), &items, NULL, NULL);
  if (count < 0)
    return luaL_fileresult(L, 0, lua_tostring(L, 1));
  lua_newtable(L);
  for (int i = 0, listed = 0; i < count; i++) {
    if (strcmp(items[i]->d_name, ".") != 0 && strcmp(items[i]->d_name, "..") != 0) {
      lua_pushstring(L, items[i]->d_name);
      lua_rawseti(L, -2, ++listed);
    }
    free(items[i]);
  }
  free((void *)items);
  return 1;
}

static int match_paths(lua_State *L) {
  glob_t found = {0};
  glob(luaL_checkstring(L, 1), GLOB_NOSORT | GLOB_BRACE | GLOB_TILDE, NULL, &found);
  lua_newtable(L);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    lua_pushstring(L, found.gl_pathv[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  globfree(&found);
  return 1;
}

static int real_path(lua_State *L) {
  char path[PATH_MAX];
  lua_pushstring(L, realpath(luaL_checkstring(L, 1), path));
  return 1;
}

static int make_folders(lua_State *L) {
  vk_error error;
  vk_lua_check(L, vk_file_make_folders(luaL_checkstring(L, 1), &error), &error);
  return 0;
}

static int replace_folder(lua_State *L) {
  vk_error error;
  vk_lua_check(L, vk_folder_replace(luaL_checkstring(L, 1), luaL_checkstring(L, 2), &error),
               &error);
  return 0;
}

static int write_file(lua_State *L) {
  size_t size;
  const char *bytes = luaL_checklstring(L, 2, &size);
  vk_error error;
  vk_lua_check(L, vk_file_write(luaL_checkstring(L, 1), bytes, size, &error), &error);
  return 0;
}

void vk_bind_files(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"file_info", file_info},       {"list_folder", list_folder},
      {"glob", match_paths},          {"real_path", real_path},
      {"make_folders", make_folders}, {"replace_folder", replace_folder},
      {"write_file", write_file},     {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
}
