// The program: open a session, set up signals, and hand over.
#include "base/interrupt.h"
#include "base/progress.h"
#include "bind/session.h"
#include "cli/repl.h"
#include "device/cpu/block.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
// The leak check misreads the thread-local storage of a loaded kernel, and crashes, in about one
// run of a hundred. The status tells a sanitizer's report from a failure that a test expects.
const char *__asan_default_options(void) {
  return "intercept_tls_get_addr=0:exitcode=70";
}

const char *__ubsan_default_options(void) {
  return "exitcode=70";
}
#endif

static vk_session *session;

// A second Ctrl-C, once the first has had its time, is for a kernel that never returns.
static void on_interrupt(int number) {
  const double patience_seconds = 1;
  static double first;
  if (!vk_is_interrupted()) {
    first = vk_seconds();
    vk_session_interrupt(session);
  } else if (vk_seconds() - first > patience_seconds) {
    _exit(128 + number);
  }
}

static void set_up_process(void) {
  setlocale(LC_CTYPE, ""); // for the line editor; numbers keep their decimal point
  sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
  signal(SIGXFSZ, SIG_IGN); // a file size limit becomes a write error
  vk_catch_kernel_crashes();
  struct rlimit files; // each loaded CPU module holds one
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

int main(int argc, char **argv) {
  vk_error error;
  if (!(session = vk_session_open(&error))) {
    fprintf(stderr, "voxkiln: %s\n", error.message);
    return 1;
  }
  set_up_process();
  int status = vk_session_command(session, argc, argv);
  if (status == VK_WANTS_REPL)
    status = vk_repl(session);
  signal(SIGINT, SIG_DFL);
  vk_session_close(session);
  if (fflush(stdout) != 0 || ferror(stdout)) {
    fputs("voxkiln: cannot write to standard output\n", stderr);
    return 1;
  }
  return status;
}
