// What to tell the author of a template, beyond what its compiler says.
#pragma once

#include "kernel/unit.h"

// Adds a line for each likely reason why the unit does not compile.
void vk_explain_failure(const vk_variant *variant, const vk_unit *unit, vk_text *hints);

// Warns where the unit needs a warp's threads to run in step, as they do not on the CPU.
void vk_warn_of_lockstep(const vk_variant *variant, const vk_unit *unit);
