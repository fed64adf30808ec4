// The names under which a module holds what the source declared.
#pragma once

#include "base/text.h"

// The symbol in `ptx` of the kernel or variable `name`, such as astra::table. It is empty if the
// compiler never saw that name, or if several could be meant.
vk_span vk_ptx_symbol(const char *ptx, const char *name, bool is_kernel);
