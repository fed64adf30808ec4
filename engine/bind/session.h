// A Lua state with Voxkiln loaded, as the program drives it. The work itself is in the Lua modules
// voxkiln.cli and voxkiln.repl.
#pragma once

#include "base/text.h"

typedef struct vk_session vk_session;

enum { VK_WANTS_REPL = -1 };

// `root` is the folder that holds lua/ and templates/.
vk_session *vk_session_open(const char *root, vk_error *error);
void vk_session_close(vk_session *session);

// Runs a command line. Returns its exit status, or VK_WANTS_REPL.
int vk_session_command(vk_session *session, int argc, char **argv);

// Calls the function `name` of the Lua module `module` with one string, and appends the string that
// it returns, if any, to `result`. False if it raised an error, which has then been printed.
bool vk_session_call(vk_session *session, const char *module, const char *name,
                     const char *argument, vk_text *result);

// Stops whatever is running, with a Lua error. Safe in a signal handler.
void vk_session_interrupt(vk_session *session);
