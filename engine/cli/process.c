#include "cli/process.h"

#include "base/claim.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "device/cpu/block.h"

#include <fcntl.h>
#include <lauxlib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static vk_session *volatile served;
static volatile sig_atomic_t has_ctrl_c, stopped_by;

// A shell leaves a loop or a script only if the command has died of the signal; a status won't do.
static void die_of(int number) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  signal(number, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &only, NULL);
  raise(number);
  _exit(128 + number); // a container's first process cannot signal itself
}

static void interrupt(void) {
  vk_session *session = served;
  if (session && !vk_is_interrupted()) // not again, while it cleans up
    vk_session_interrupt(session);
}

// A second Ctrl-C, once the first has had its time, is for work that never looks up.
static void on_ctrl_c(int number) {
  const double patience_seconds = 1;
  static double first;
  if (!has_ctrl_c)
    first = vk_seconds();
  else if (vk_seconds() - first > patience_seconds)
    die_of(number);
  has_ctrl_c = true;
  interrupt();
}

static void on_alarm(int number) {
  die_of(stopped_by);
}

// A scheduler, a closed terminal or the end of a pipe stops a job this way. The script gets a
// moment to unwind, which removes its unfinished files, and then the alarm ends it.
static void on_stop(int number) {
  enum { PATIENCE_SECONDS = 5 };
  if (stopped_by)
    return;
  stopped_by = number;
  if (number == SIGPIPE) // `| head` is no failure to report
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  signal(SIGALRM, on_alarm);
  alarm(PATIENCE_SECONDS);
  interrupt();
}

// One that was ignored from the start, as under nohup or in a script's `&`, stays ignored.
static void handle(int number, void (*handler)(int)) {
  struct sigaction before;
  if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
    sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL);
}

// Else the next file to be opened would get the number, and with it what is printed. The stand-in
// is open the wrong way, so that using it still fails.
static void reserve_standard_files(void) {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
    if (fcntl(fd, F_GETFD) < 0)
      open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

// Runs after main, and after a script's os.exit.
static void end(void) {
  bool is_written = fflush(stdout) == 0 && !ferror(stdout);
  if (is_written && !stopped_by && !has_ctrl_c)
    return;
  vk_claim_release_all();
  if (stopped_by)
    fprintf(stderr, "voxkiln: stopped by the signal %d (%s)\n", stopped_by, strsignal(stopped_by));
  else if (!has_ctrl_c)
    fputs("voxkiln: cannot write to standard output\n", stderr);
  fflush(NULL);
  if (stopped_by || has_ctrl_c)
    die_of(stopped_by ? stopped_by : SIGINT);
  _exit(1);
}

void vk_process_start(void) {
  reserve_standard_files();
  atexit(end);
  handle(SIGINT, on_ctrl_c);
  handle(SIGTERM, on_stop);
  handle(SIGHUP, on_stop);
  handle(SIGPIPE, on_stop);
  signal(SIGXFSZ, SIG_IGN); // a file size limit becomes a write error
  signal(SIGCHLD, SIG_DFL); // while it is ignored, children leave no status
  vk_catch_kernel_crashes();
  struct rlimit files; // each loaded CPU module holds one
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

// Stands in for os.execute, during which only the command hears Ctrl-C.
static int execute(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
  if (lua_gettop(L) == 3 && lua_tointeger(L, 3) == SIGINT && !strcmp(lua_tostring(L, 2), "signal"))
    raise(SIGINT);
  return lua_gettop(L);
}

void vk_process_serve(vk_session *session) {
  served = session;
  if (!session)
    return;
  lua_State *L = vk_session_state(session);
  lua_getglobal(L, "os");
  lua_getfield(L, -1, "execute");
  lua_pushcclosure(L, execute, 1);
  lua_setfield(L, -2, "execute");
  lua_pop(L, 1);
  if (stopped_by || has_ctrl_c)
    interrupt();
}

bool vk_process_is_stopped(void) {
  return stopped_by != 0;
}

void vk_process_forgive(void) {
  has_ctrl_c = false;
  vk_set_interrupted(false);
  if (stopped_by)
    interrupt();
}
