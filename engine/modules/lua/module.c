// What `require "voxkiln"` finds in a Lua interpreter that is not our own program.
#include "bind/session.h"

#include <lauxlib.h>

int luaopen_voxkiln(lua_State *L) {
  luaL_checkversion(L);
  vk_session_attach(L);
  lua_getglobal(L, "require");
  lua_pushliteral(L, "voxkiln.init");
  lua_call(L, 1, 1);
  return 1;
}
