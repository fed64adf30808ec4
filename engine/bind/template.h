#pragma once

#include "bind/bind.h"

// Binds the table of parameters at index + 1 to the template at `index`. The variant borrows the
// table's strings.
void vk_lua_check_variant(lua_State *L, int index, vk_variant *variant);
