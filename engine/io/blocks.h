// An array as VTK compresses it: a table of u64s, then each block as a zlib stream of its own. The
// table has the number of blocks, their size, that of a shorter last one, and each one's packed
// size.
#pragma once

#include "base/file.h"
#include "device/array.h"

bool vk_blocks_save(vk_output *output, const vk_array *array, vk_error *error);
