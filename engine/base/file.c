#include "base/file.h"

#include "base/claim.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot(const char *verb, const char *path, vk_error *error) {
  return vk_fail(error, "cannot %s %s: %s", verb, path, strerror(errno));
}

static bool read_to_end(int fd, const char *path, size_t limit, vk_text *contents,
                        vk_error *error) {
  char block[1 << 15];
  for (size_t total = 0; total <= limit;) {
    ssize_t got = TEMP_FAILURE_RETRY(read(fd, block, sizeof block));
    if (got < 0)
      return cannot("read", path, error);
    vk_text_add(contents, block, (size_t)got);
    if (got == 0)
      return vk_text_check(contents, error);
    total += (size_t)got;
  }
  return vk_fail(error, "%s is larger than the limit of %s", path,
                 vk_format_size((double)limit).text);
}

bool vk_file_read(const char *path, size_t limit, vk_text *contents, vk_error *error) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return cannot("read", path, error);
  bool ok = read_to_end(fd, path, limit, contents, error);
  close(fd);
  return ok;
}

bool vk_file_make_folders(const char *path, vk_error *error) {
  char partial[PATH_MAX];
  size_t size = strlen(path);
  errno = ENAMETOOLONG;
  if (size >= sizeof partial)
    return cannot("create", path, error);
  for (size_t end = 1; end <= size; end++) {
    if (path[end] != '/' && path[end] != '\0')
      continue;
    memcpy(partial, path, end);
    partial[end] = '\0';
    if (mkdir(partial, 0777) != 0 && errno != EEXIST)
      return cannot("create", partial, error);
  }
  return true;
}

bool vk_folder_replace(const char *made, const char *path, vk_error *error) {
  if (renameat2(AT_FDCWD, made, AT_FDCWD, path, RENAME_EXCHANGE) == 0 || rename(made, path) == 0)
    return true;
  // NFS cannot exchange two names. A run that is killed in between leaves the old folder whole.
  char aside[PATH_MAX + 16];
  snprintf(aside, sizeof aside, "%s.replaced", path);
  if ((errno != ENOTEMPTY && errno != EEXIST) || rename(path, aside) != 0)
    return cannot("write", path, error);
  bool ok = rename(made, path) == 0 || cannot("write", path, error);
  rename(aside, ok ? made : path);
  return ok;
}

bool vk_write_fully(int fd, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t wrote = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
    if (wrote < 0)
      return false;
    done += (size_t)wrote;
  }
  return true;
}

// Replacing a file must behave as overwriting it would: follow a link, and respect protection.
static bool resolve_existing(vk_output *output, const char *path, const struct stat *existing,
                             vk_error *error) {
  if (!S_ISREG(existing->st_mode))
    return vk_fail(error, "cannot write %s: it is %s", path,
                   S_ISDIR(existing->st_mode) ? "a folder" : "not a regular file");
  char real[PATH_MAX];
  if (access(path, W_OK) != 0 || !realpath(path, real))
    return errno == ENOENT || cannot("write", path, error); // another process has just removed it
  memcpy(output->path, real, strlen(real) + 1);
  return true;
}

bool vk_output_open(vk_output *output, const char *path, vk_error *error) {
  output->fd = -1;
  errno = ENAMETOOLONG;
  if (snprintf(output->path, sizeof output->path, "%s", path) >= (int)sizeof output->path)
    return cannot("write", path, error);
  struct stat existing;
  bool replaces = stat(path, &existing) == 0;
  if (replaces && !resolve_existing(output, path, &existing, error))
    return false;

  uint64_t token;
  if (getentropy(&token, sizeof token) != 0)
    return cannot("write", path, error);
  const char *slash = strrchr(output->path, '/');
  int folder_size = slash ? (int)(slash + 1 - output->path) : 0;
  snprintf(output->temporary, sizeof output->temporary, "%.*s.voxkiln-%016" PRIx64 ".part",
           folder_size, output->path, token);
  output->fd = open(output->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (output->fd < 0 && errno == ENOENT && slash)
    return vk_fail(error, "cannot write %s: the folder %.*s does not exist", path, folder_size - 1,
                   output->path);
  if (output->fd < 0)
    return cannot("write", path, error);
  vk_claim_hold(output->fd);
  if (replaces)
    fchmod(output->fd, existing.st_mode & 0777);
  return true;
}

bool vk_output_write(vk_output *output, const void *bytes, size_t size, vk_error *error) {
  return vk_write_fully(output->fd, bytes, size) || cannot("write", output->path, error);
}

bool vk_output_write_at(vk_output *output, size_t offset, const void *bytes, size_t size,
                        vk_error *error) {
  for (size_t done = 0; done < size;) {
    ssize_t wrote = TEMP_FAILURE_RETRY(
        pwrite(output->fd, (const char *)bytes + done, size - done, (off_t)(offset + done)));
    if (wrote < 0)
      return cannot("write", output->path, error);
    done += (size_t)wrote;
  }
  return true;
}

bool vk_output_commit(vk_output *output, vk_error *error) {
  // A network file system may report a full disk only when the file is closed.
  int holder = dup(output->fd); // keeps the claim until the file has its name
  bool ok = (close(output->fd) == 0 && rename(output->temporary, output->path) == 0) ||
            cannot("write", output->path, error);
  output->fd = -1;
  if (holder >= 0)
    close(holder);
  if (!ok)
    unlink(output->temporary);
  return ok;
}

void vk_output_abandon(vk_output *output) {
  if (output->fd < 0)
    return;
  close(output->fd);
  unlink(output->temporary);
  output->fd = -1;
}

bool vk_file_write(const char *path, const void *bytes, size_t size, vk_error *error) {
  vk_output output;
  bool ok = vk_output_open(&output, path, error) && vk_output_write(&output, bytes, size, error) &&
            vk_output_commit(&output, error);
  vk_output_abandon(&output);
  return ok;
}

bool vk_own_folder(char folder[PATH_MAX]) {
  static const char ours = 0;
  Dl_info library;
  if (!dladdr(&ours, &library) || !realpath(library.dli_fname, folder))
    return false;
  *strrchr(folder, '/') = '\0';
  return true;
}
