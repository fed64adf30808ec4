// The program: open a session, set up signals, and hand over.
#include "base/interrupt.h"
#include "base/progress.h"
#include "bind/session.h"
#include "cli/repl.h"
#include "device/cpu/block.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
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

static volatile sig_atomic_t stopped_by;

// A scheduler or a launcher ends a job this way. The script gets a moment to unwind, which removes
// its scratch files, and then the alarm ends it.
static void on_stop(int number) {
  enum { PATIENCE_SECONDS = 5 };
  if (!stopped_by)
    alarm(PATIENCE_SECONDS);
  stopped_by = number;
  vk_session_interrupt(session);
}

// One that was ignored from the start, as under nohup, stays ignored.
static void handle_stops(void (*handler)(int)) {
  const int numbers[] = {SIGTERM, SIGHUP};
  for (int i = 0; i < VK_COUNT(numbers); i++) {
    struct sigaction before;
    if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
      sigaction(numbers[i], &(struct sigaction){.sa_handler = handler}, NULL);
  }
}

static void set_up_process(void) {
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
  handle_stops(on_stop);
  int status = vk_session_command(session, argc, argv);
  handle_stops(SIG_DFL);
  if (status == VK_WANTS_REPL && !stopped_by)
    status = vk_repl(session);
  signal(SIGINT, SIG_DFL);
  vk_session_close(session);
  if (stopped_by) {
    fprintf(stderr, "voxkiln: stopped by the signal %d (%s)\n", stopped_by, strsignal(stopped_by));
    return 128 + stopped_by;
  }
  if (fflush(stdout) != 0 || ferror(stdout)) {
    fputs("voxkiln: cannot write to standard output\n", stderr);
    return 1;
  }
  return status;
}
