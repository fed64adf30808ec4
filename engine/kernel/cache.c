// An entry is a header and then its sections, in the order of sections_of. Its file is named after
// its key, and the time of its last use is the file's modification time.
#include "kernel/cache.h"

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SECTIONS = 6, LARGEST_ENTRY = 1 << 29, KEY_DIGITS = 32, ABANDONED_SECONDS = 3600 };
static const char MAGIC[8] = "voxkiln1", EXTENSION[] = ".vkc";

typedef struct {
  char magic[8];
  vk_hash checksum; // of the file's name and all that follows, so that a renamed entry fails too
  uint64_t sizes[SECTIONS];
} header;

typedef struct {
  vk_text *at[SECTIONS];
} sections;

static sections sections_of(vk_entry *entry) {
  vk_image *image = &entry->image;
  return (sections){{&entry->target, &entry->label, &image->compiler, &image->instance, &image->ptx,
                     &image->binary}};
}

void vk_entry_free(vk_entry *entry) {
  vk_text_free(&entry->target);
  vk_text_free(&entry->label);
  vk_image_free(&entry->image);
}

static vk_hash checksum(const char *path, const vk_text *file) {
  size_t skipped = offsetof(header, sizes);
  return vk_hash_add(vk_hash_string((vk_hash){0}, basename(path)), file->data + skipped,
                     file->size - skipped);
}

static bool decode(const char *path, const vk_text *file, vk_entry *entry) {
  header head;
  if (file->size < sizeof head)
    return false;
  memcpy(&head, file->data, sizeof head);
  if (memcmp(head.magic, MAGIC, sizeof MAGIC) != 0 ||
      !XXH128_isEqual(head.checksum, checksum(path, file)))
    return false;
  sections parts = sections_of(entry);
  size_t at = sizeof head;
  for (int i = 0; i < SECTIONS; at += head.sizes[i++]) {
    if (head.sizes[i] > file->size - at)
      return false;
    vk_text_add(parts.at[i], file->data + at, head.sizes[i]);
    if (parts.at[i]->failed)
      return false;
  }
  return true;
}

static bool encode(const char *path, vk_entry entry, vk_text *file, vk_error *error) {
  header head = {0};
  sections parts = sections_of(&entry);
  memcpy(head.magic, MAGIC, sizeof MAGIC);
  for (int i = 0; i < SECTIONS; i++)
    head.sizes[i] = parts.at[i]->size;
  vk_text_add(file, &head, sizeof head);
  for (int i = 0; i < SECTIONS; i++)
    vk_text_add(file, parts.at[i]->data, parts.at[i]->size);
  if (!vk_text_check(file, error))
    return false;
  head.checksum = checksum(path, file);
  memcpy(file->data, &head, sizeof head);
  return true;
}

bool vk_cache_read_file(const char *path, vk_entry *entry) {
  *entry = (vk_entry){0};
  vk_text file = {0};
  vk_error ignored;
  bool ok = vk_file_read(path, LARGEST_ENTRY, &file, &ignored) && decode(path, &file, entry);
  vk_text_free(&file);
  if (!ok)
    vk_entry_free(entry);
  return ok;
}

// Takes the next folder off the list. False at its end.
static bool next_folder(const char **list, char folder[PATH_MAX]) {
  *list += strspn(*list, ":");
  size_t size = strcspn(*list, ":");
  snprintf(folder, PATH_MAX, "%.*s", (int)size, *list);
  *list += size;
  return size > 0;
}

static bool first_folder(const vk_cache *cache, char folder[PATH_MAX], vk_error *error) {
  const char *list = cache->folders;
  return next_folder(&list, folder) || vk_fail(error, "it has no folder; set VOXKILN_CACHE");
}

static void path_of(const char *folder, vk_hash key, char path[PATH_MAX]) {
  snprintf(path, PATH_MAX, "%.*s/%016" PRIx64 "%016" PRIx64 "%s", PATH_MAX - 2 * KEY_DIGITS, folder,
           key.high64, key.low64, EXTENSION);
}

// The file system's own clock ticks too coarsely to order uses that follow each other closely.
static void mark_used(const char *path) {
  struct timespec now[2];
  clock_gettime(CLOCK_REALTIME, &now[0]);
  now[1] = now[0];
  if (utimensat(AT_FDCWD, path, now, 0) != 0)
    utimensat(AT_FDCWD, path, NULL, 0); // all that we may do to another user's entry
}

bool vk_cache_get(const vk_cache *cache, vk_hash key, vk_entry *entry) {
  char folder[PATH_MAX], path[PATH_MAX];
  bool is_first = true;
  for (const char *list = cache->folders; next_folder(&list, folder); is_first = false) {
    path_of(folder, key, path);
    if (!vk_cache_read_file(path, entry))
      continue;
    if (is_first && !cache->is_read_only)
      mark_used(path);
    return true;
  }
  return false;
}

bool vk_cache_add(const vk_cache *cache, vk_hash key, const vk_entry *entry, vk_error *error) {
  char folder[PATH_MAX], path[PATH_MAX];
  if (!first_folder(cache, folder, error) || !vk_file_make_folders(folder, error))
    return false;
  path_of(folder, key, path);
  remove(path); // a damaged entry may be one that cannot be written over
  vk_text file = {0};
  bool ok = encode(path, *entry, &file, error) && vk_file_write(path, file.data, file.size, error);
  vk_text_free(&file);
  if (ok)
    mark_used(path);
  return ok;
}

bool vk_cache_put(const vk_cache *cache, vk_hash key, const vk_entry *entry, vk_error *error) {
  return vk_cache_add(cache, key, entry, error) && vk_cache_trim(cache, cache->cap, error);
}

typedef struct {
  char name[KEY_DIGITS + sizeof EXTENSION];
  size_t bytes;
  struct timespec used;
} listed;

static int newest_first(const void *left, const void *right) {
  struct timespec a = ((const listed *)left)->used, b = ((const listed *)right)->used;
  if (a.tv_sec != b.tv_sec)
    return a.tv_sec > b.tv_sec ? -1 : 1;
  return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

// The folder may hold other things too, which are never ours to touch.
static bool is_entry(const char *name) {
  return strspn(name, "0123456789abcdef") == KEY_DIGITS && !strcmp(name + KEY_DIGITS, EXTENSION);
}

// Fills `list` with an array of `listed`. A folder that does not exist is empty.
static bool list_folder(const char *folder, bool sweep, vk_text *list, vk_error *error) {
  DIR *directory = opendir(folder);
  if (!directory)
    return errno == ENOENT || vk_fail(error, "cannot read %s: %s", folder, strerror(errno));
  for (struct dirent *item; (item = readdir(directory));) {
    bool is_partial = sweep && !strncmp(item->d_name, ".voxkiln-", strlen(".voxkiln-"));
    struct stat file;
    if (!(is_entry(item->d_name) || is_partial) ||
        fstatat(dirfd(directory), item->d_name, &file, 0) != 0)
      continue;
    if (!is_partial) {
      listed found = {.bytes = (size_t)file.st_size, .used = file.st_mtim};
      memcpy(found.name, item->d_name, sizeof found.name);
      vk_text_add(list, &found, sizeof found);
    } else if (time(NULL) - file.st_mtime > ABANDONED_SECONDS) {
      unlinkat(dirfd(directory), item->d_name, 0);
    }
  }
  closedir(directory);
  if (list->size > 0)
    qsort(list->data, list->size / sizeof(listed), sizeof(listed), newest_first);
  return vk_text_check(list, error);
}

static bool visit_folder(const char *folder, bool is_writable, bool sweep,
                         void (*visit)(const vk_cache_file *, void *), void *data,
                         vk_error *error) {
  vk_text list = {0};
  bool ok = list_folder(folder, sweep, &list, error);
  for (size_t i = 0; ok && i < list.size / sizeof(listed); i++) {
    const listed *item = (const listed *)list.data + i;
    vk_cache_file file;
    snprintf(file.path, PATH_MAX, "%.*s/%s", PATH_MAX - 2 * KEY_DIGITS, folder, item->name);
    file.bytes = item->bytes;
    file.used = item->used;
    file.is_writable = is_writable;
    visit(&file, data);
  }
  vk_text_free(&list);
  return ok;
}

bool vk_cache_each(const vk_cache *cache, void (*visit)(const vk_cache_file *, void *), void *data,
                   vk_error *error) {
  char folder[PATH_MAX];
  bool is_first = true;
  for (const char *list = cache->folders; next_folder(&list, folder); is_first = false)
    if (!visit_folder(folder, is_first, false, visit, data, error))
      return false;
  return true;
}

// Reads only the entry's first three sections.
static bool entry_serves(int fd, int arch, int driver) {
  header head;
  char target[16] = "", compiler[16] = "";
  if (read(fd, &head, sizeof head) != sizeof head || head.sizes[0] >= sizeof target ||
      head.sizes[1] > LARGEST_ENTRY || read(fd, target, head.sizes[0]) < 0 ||
      lseek(fd, (off_t)head.sizes[1], SEEK_CUR) < 0 || read(fd, compiler, sizeof compiler - 1) < 0)
    return false;
  return !strncmp(target, "sm_", 3) && strtol(target + 3, NULL, 10) <= arch &&
         !strncmp(compiler, "NVRTC ", 6) && strtol(compiler + 6, NULL, 10) <= driver;
}

bool vk_cache_serves(const vk_cache *cache, int arch, int driver) {
  char folder[PATH_MAX];
  bool serves = false;
  for (const char *list = cache->folders; !serves && next_folder(&list, folder);) {
    DIR *directory = opendir(folder);
    for (struct dirent *item; directory && !serves && (item = readdir(directory));) {
      int fd = is_entry(item->d_name) ? openat(dirfd(directory), item->d_name, O_CLOEXEC) : -1;
      serves = fd >= 0 && entry_serves(fd, arch, driver);
      if (fd >= 0)
        close(fd);
    }
    if (directory)
      closedir(directory);
  }
  return serves;
}

typedef struct {
  size_t cap, seen;
  bool ok;
  vk_error *error;
} trimming;

static void evict_beyond_cap(const vk_cache_file *file, void *data) {
  trimming *t = data;
  t->seen += file->bytes;
  if ((t->seen > t->cap || t->cap == 0) && unlink(file->path) != 0 && errno != ENOENT)
    t->ok = vk_fail(t->error, "cannot remove %s: %s", file->path, strerror(errno));
}

bool vk_cache_trim(const vk_cache *cache, size_t cap, vk_error *error) {
  char folder[PATH_MAX];
  trimming t = {.cap = cap, .ok = true, .error = error};
  return first_folder(cache, folder, error) &&
         visit_folder(folder, true, true, evict_beyond_cap, &t, error) && t.ok;
}
