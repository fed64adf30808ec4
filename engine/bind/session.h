// A Lua state with Voxkiln loaded, as the program and voxkiln.h drive it. The work itself is in the
// Lua modules voxkiln.cli, voxkiln.repl and voxkiln.embed.
#pragma once

#include "base/text.h"

typedef struct vk_session vk_session;

enum { VK_WANTS_REPL = -1 };

vk_session *vk_session_open(vk_error *error);
void vk_session_close(vk_session *session);
struct lua_State *vk_session_state(vk_session *session);

// Lets any Lua state require Voxkiln's modules. Raises a Lua error if they cannot be found.
void vk_session_attach(struct lua_State *L);

// Runs a command line. Returns its exit status, or VK_WANTS_REPL.
int vk_session_command(vk_session *session, int argc, char **argv);

// Calls the function `name` of the Lua module `module` with one string, and appends the string that
// it returns, if any, to `result`. False if it raised an error, which has then been printed.
bool vk_session_call(vk_session *session, const char *module, const char *name,
                     const char *argument, vk_text *result);

// Stops whatever is running, with a Lua error. Safe in a signal handler.
void vk_session_interrupt(vk_session *session);
