#include "child.h"

#include "base/interrupt.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MS = 100 }; // between looks at Ctrl-C

typedef struct child {
  struct child *next;
  pid_t pid, parent;
  int socket;
} child;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static child *idle;

// A child ends when its socket does. A fork of the host has only copies, and leaves them running.
static void end(child *c) {
  if (c->parent == getpid()) {
    shutdown(c->socket, SHUT_RDWR);
    while (waitpid(c->pid, NULL, 0) < 0 && errno == EINTR) {
    }
  }
  close(c->socket);
  free(c);
}

static bool receive(const child *c, void *to, size_t size, vk_error *error) {
  for (size_t done = 0; done < size;) {
    if (!vk_keep_going(error))
      return false;
    if (poll(&(struct pollfd){c->socket, POLLIN}, 1, POLL_MS) <= 0)
      continue;
    ssize_t got = recv(c->socket, (char *)to + done, size - done, 0);
    if (got == 0 || (got < 0 && errno != EINTR))
      return vk_fail(error, "the GDCM library failed on it; it may be cut short or damaged");
    done += got > 0 ? (size_t)got : 0;
  }
  return true;
}

// It lies beside this module.
static void find_program(char path[PATH_MAX]) {
  Dl_info module = {""};
  dladdr((void *)&idle, &module);
  int folder = (int)(basename(module.dli_fname) - module.dli_fname);
  snprintf(path, PATH_MAX, "%.*svoxkiln-gdcm", folder, module.dli_fname);
}

// In a process group of its own, so that a terminal's Ctrl-C is ours to act on. Returns an errno.
static int spawn(char *program, int socket, pid_t *pid) {
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  int problem = posix_spawn(pid, program, &files, &attributes, (char *[]){program, NULL}, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return problem;
}

// Returns an errno.
static int connect_to_new(child *c, char *program) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return errno;
  *c = (child){.parent = getpid(), .socket = ends[0]};
  int problem = spawn(program, ends[1], &c->pid);
  close(ends[1]);
  if (problem)
    close(ends[0]);
  return problem;
}

static child *start(vk_error *error) {
  char program[PATH_MAX], greeting;
  find_program(program);
  child *c = calloc(1, sizeof *c);
  int problem = c ? connect_to_new(c, program) : ENOMEM;
  if (problem) {
    vk_error_set(error, VK_FAILED, "cannot start %s: %s", program, strerror(problem));
    free(c);
    return NULL;
  }
  if (receive(c, &greeting, 1, error))
    return c;
  if (error->cause != VK_INTERRUPTED)
    vk_error_set(error, VK_FAILED, "%s does not start; run it to see why", program);
  end(c);
  return NULL;
}

static child *take_idle(void) {
  pthread_mutex_lock(&lock);
  child *c = idle;
  idle = c ? c->next : NULL;
  pthread_mutex_unlock(&lock);
  return c;
}

static void make_idle(child *c) {
  pthread_mutex_lock(&lock);
  c->next = idle;
  idle = c;
  pthread_mutex_unlock(&lock);
}

// An idle child says nothing, so one whose socket can be read has been killed.
static child *take(vk_error *error) {
  for (child *c; (c = take_idle()); end(c))
    if (c->parent == getpid() && poll(&(struct pollfd){c->socket, POLLIN}, 1, 0) == 0)
      return c;
  return start(error);
}

static char *converse(const child *c, const vk_dicom_question *question, vk_dicom_answer *answer,
                      vk_error *error) {
  if (send(c->socket, question, sizeof *question, MSG_NOSIGNAL) != (ssize_t)sizeof *question) {
    vk_error_set(error, VK_FAILED, "cannot reach voxkiln-gdcm: %s", strerror(errno));
    return NULL;
  }
  if (!receive(c, answer, sizeof *answer, error))
    return NULL;
  char *bytes = malloc(answer->size ? answer->size : 1);
  if ((bytes || vk_fail_host_memory(error)) && receive(c, bytes, answer->size, error))
    return bytes;
  free(bytes);
  return NULL;
}

char *vk_dicom_ask(vk_dicom_wanted wanted, const char *path, vk_dicom_answer *answer,
                   vk_error *error) {
  vk_dicom_question question = {wanted};
  if (!realpath(path, question.path)) { // the host may have changed its folder since a child began
    vk_error_set(error, VK_FAILED, "%s", strerror(errno));
    return NULL;
  }
  child *c = take(error);
  if (!c)
    return NULL;
  char *bytes = converse(c, &question, answer, error);
  if (!bytes && error->cause == VK_INTERRUPTED)
    kill(c->pid, SIGKILL); // it would first finish its file
  (bytes ? make_idle : end)(c);
  if (bytes && answer->is_problem) {
    vk_error_set(error, VK_FAILED, "%.*s", (int)answer->size, bytes);
    free(bytes);
    return NULL;
  }
  return bytes;
}

void vk_dicom_end_children(void) {
  for (child *c; (c = take_idle());)
    end(c);
}
