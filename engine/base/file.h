// Files. Every message names the path.
#pragma once

#include "base/text.h"

#include <limits.h>

// Appends the file to `contents`. A file of more than `limit` bytes is refused.
bool vk_file_read(const char *path, size_t limit, vk_text *contents, vk_error *error);
bool vk_file_make_folders(const char *path, vk_error *error);

// Moves the folder `made` to `path`. A folder that was there ends up at `made`.
bool vk_folder_replace(const char *made, const char *path, vk_error *error);

// An output file appears whole or not at all: it is written under a hidden name beside its
// destination and renamed at the end. A library that wants a file of its own may use `fd` or
// open `temporary`.
typedef struct {
  int fd; // -1 once committed or abandoned
  char path[PATH_MAX], temporary[PATH_MAX + 48];
} vk_output;

bool vk_output_open(vk_output *output, const char *path, vk_error *error);
bool vk_output_write(vk_output *output, const void *bytes, size_t size, vk_error *error);
// From any thread. It does not move the place where vk_output_write goes on.
bool vk_output_write_at(vk_output *output, size_t offset, const void *bytes, size_t size,
                        vk_error *error);
bool vk_output_commit(vk_output *output, vk_error *error); // abandons it on failure
void vk_output_abandon(vk_output *output);                 // harmless after a commit

// All of the above at once.
bool vk_file_write(const char *path, const void *bytes, size_t size, vk_error *error);

// Writes until done. False leaves the reason in errno.
bool vk_write_fully(int fd, const void *bytes, size_t size);

// That of this library. Everything is found from there, so an installation can be moved.
bool vk_own_folder(char folder[PATH_MAX]);
