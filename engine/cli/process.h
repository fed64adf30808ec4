// What shells and schedulers expect of a process: how it takes signals, and how it ends.
#pragma once

#include "bind/session.h"

// Comes before any file is opened.
void vk_process_start(void);

// From now on a signal interrupts this session. NULL while there is none.
void vk_process_serve(vk_session *session);

// Whether a signal has asked the process to end. It then dies of that signal when it exits.
bool vk_process_is_stopped(void);

// The REPL outlives a Ctrl-C, and calls this once it has dealt with one.
void vk_process_forgive(void);
