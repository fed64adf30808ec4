// JPEG and PNG in memory, for Lua: from a string of grey, RGB or RGBA bytes, a width and a height.
#pragma once

#include "bind/bind.h"

int vk_web_jpeg(lua_State *L);
int vk_web_png(lua_State *L);
