// From sm_90 on, CUDA's assembler fuses max(max(a, -b), c) of 32-bit integers into one instruction
// and loses the minus; likewise for min. The compiler also writes that for the count of a loop.
#pragma once

#include "base/text.h"

// If the PTX has that pattern, spells its negations in a way that survives, and returns true.
bool vk_protect_negations(vk_text *ptx);
