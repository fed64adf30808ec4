// Ctrl-C. A signal handler raises the flag, long loops poll it, and whoever reports the
// interruption to the user lowers it.
#pragma once

#include "base/error.h"

void vk_set_interrupted(bool interrupted); // safe in a signal handler
bool vk_is_interrupted(void);

// False, with the error filled in, when the user has asked to stop.
bool vk_keep_going(vk_error *error);

// Whether vk_keep_going has failed for this interruption, so that an error is on its way up.
bool vk_is_stopping(void);
