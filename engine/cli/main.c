// The program: open a session, and hand over.
#include "base/interrupt.h"
#include "bind/session.h"
#include "cli/process.h"
#include "cli/repl.h"

#include <stdio.h>

#ifdef __SANITIZE_ADDRESS__
// The leak check misreads the thread-local storage of a loaded kernel, and crashes, in about one
// run of a hundred. The status tells a sanitizer's report from a failure that a test expects.
const char *__asan_default_options(void) {
  return "intercept_tls_get_addr=0:exitcode=70";
}

// libolecf loses one sector when it refuses a damaged table.
const char *__lsan_default_suppressions(void) {
  return "leak:libolecf_io_handle_read_ssat";
}

const char *__ubsan_default_options(void) {
  return "exitcode=70";
}
#endif

int main(int argc, char **argv) {
  vk_process_start();
  vk_error error;
  vk_session *session = vk_session_open(&error);
  if (!session) {
    fprintf(stderr, "voxkiln: %s\n", error.message);
    return 1;
  }
  vk_process_serve(session);
  int status = vk_session_command(session, argc, argv);
  if (status == VK_WANTS_REPL)
    status = vk_is_interrupted() ? 1 : vk_repl(session);
  vk_process_serve(NULL);
  vk_session_close(session);
  return status;
}
