// How each function of voxkiln.h gets into Lua and back.
#pragma once

#include "bind/bind.h"
#include "embed/voxkiln.h"

// Runs `body`, which may raise errors, with `request` as the light userdata at index 1.
bool vk_embed_protect(voxkiln *session, lua_CFunction body, const void *request);

// Pushes a function of the Lua module voxkiln.embed.
void vk_embed_push_function(lua_State *L, const char *name);

// Raises an error if the caller's argument `name` is NULL.
void vk_embed_need(lua_State *L, const void *pointer, const char *name);
