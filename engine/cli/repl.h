#pragma once

#include "bind/session.h"

// Reads and runs lines until the input ends. Returns the exit status.
int vk_repl(vk_session *session);
