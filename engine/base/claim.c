#include "base/claim.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER ".voxkiln-scratch-"
#define LOCK ".lock"

static pthread_mutex_t held_lock = PTHREAD_MUTEX_INITIALIZER;
static vk_claim *held;

// Where the file system has no locks, this fails for the sweeper too, which then removes nothing.
void vk_claim_hold(int fd) {
  flock(fd, LOCK_EX);
}

// An empty file may be one whose run is about to lock it.
static bool is_abandoned(int folder, const char *name) {
  int fd = openat(folder, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  struct stat file;
  bool is_free = fd >= 0 && fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_size > 0 &&
                 file.st_uid == geteuid() && flock(fd, LOCK_EX | LOCK_NB) == 0;
  if (fd >= 0)
    close(fd);
  return is_free;
}

static bool is_link_upwards(const char *name) {
  return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

// The lock goes last, so that a run which is killed in here leaves a folder that can be swept.
// NOLINTNEXTLINE(misc-no-recursion)
static void remove_folder(int parent, const char *name) {
  int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  DIR *folder = fd < 0 ? NULL : fdopendir(fd);
  if (!folder)
    return;
  for (const struct dirent *item; (item = readdir(folder));)
    if (!is_link_upwards(item->d_name) && strcmp(item->d_name, LOCK) != 0 &&
        unlinkat(fd, item->d_name, 0) != 0)
      remove_folder(fd, item->d_name);
  unlinkat(fd, LOCK, 0);
  closedir(folder);
  unlinkat(parent, name, AT_REMOVEDIR);
}

void vk_claim_sweep(const char *folder) {
  DIR *list = opendir(folder);
  if (!list)
    return;
  for (const struct dirent *item; (item = readdir(list));) {
    const char *name = item->d_name;
    char lock[sizeof item->d_name + sizeof LOCK + 1];
    snprintf(lock, sizeof lock, "%s/" LOCK, name);
    if (fnmatch(FOLDER "??????", name, 0) == 0 && is_abandoned(dirfd(list), lock))
      remove_folder(dirfd(list), name);
    else if (fnmatch(".voxkiln-????????????????.part", name, 0) == 0 &&
             is_abandoned(dirfd(list), name))
      unlinkat(dirfd(list), name, 0);
  }
  closedir(list);
}

// os.exit skips Lua's finalisers.
__attribute__((destructor)) void vk_claim_release_all(void) {
  while (held)
    vk_claim_release(held);
}

static bool take_lock(vk_claim *claim) {
  char path[sizeof claim->path + sizeof LOCK + 1];
  snprintf(path, sizeof path, "%s/" LOCK, claim->path);
  claim->lock = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (claim->lock < 0)
    return false;
  vk_claim_hold(claim->lock);
  return ftruncate(claim->lock, 1) == 0; // which needs no room on a full disk
}

bool vk_claim_make(vk_claim *claim, const char *parent, vk_error *error) {
  char real[PATH_MAX];
  vk_claim_sweep(parent);
  *claim = (vk_claim){.lock = -1, .owner = getpid()};
  errno = ENAMETOOLONG;
  bool is_made = realpath(parent, real) &&
                 snprintf(claim->path, PATH_MAX, "%s/" FOLDER "XXXXXX", real) < PATH_MAX &&
                 mkdtemp(claim->path);
  if (!is_made) {
    claim->path[0] = '\0';
    return vk_fail(error, "cannot make a folder in %s: %s", parent, strerror(errno));
  }
  pthread_mutex_lock(&held_lock);
  claim->next = held;
  held = claim;
  pthread_mutex_unlock(&held_lock);
  if (take_lock(claim))
    return true;
  vk_error_set(error, VK_FAILED, "cannot make a file in %s: %s", parent, strerror(errno));
  vk_claim_release(claim);
  return false;
}

void vk_claim_release(vk_claim *claim) {
  if (!claim->path[0])
    return;
  pthread_mutex_lock(&held_lock);
  vk_claim **link = &held;
  while (*link != claim)
    link = &(*link)->next;
  *link = claim->next;
  pthread_mutex_unlock(&held_lock);
  if (claim->lock >= 0) // first, as NFS keeps a hidden copy of a file that is removed while open
    close(claim->lock);
  if (claim->owner == getpid()) // and not a fork of the host, on its way out
    remove_folder(AT_FDCWD, claim->path);
  claim->path[0] = '\0';
}
