// The HDF5 library, which only one thread may be in at a time.
#pragma once

#include "base/file.h"
#include "io/loader.h"

#include <hdf5.h>

enum { VK_HDF5_AXES = 5 }; // three in space, a channel and a time

// Closes the identifier when it goes out of scope, which must be while the library is held.
#define VK_HDF5_OWNED __attribute__((cleanup(vk_hdf5_close))) hid_t
void vk_hdf5_close(const hid_t *id);

void vk_hdf5_enter(void);
void vk_hdf5_leave(void);

// All that follows, but vk_hdf5_queue, is for the thread that has entered.

// False, with the library's innermost complaint, unless `status` is one of success.
bool vk_hdf5_check(hid_t status, vk_error *error);

// Negative on failure. A dataset keeps its file open.
hid_t vk_hdf5_open_file(const char *path, vk_error *error);
hid_t vk_hdf5_create_file(const char *path, bool keeps_contents);
hid_t vk_hdf5_open_dataset(const char *path, const char *name, vk_error *error);

hid_t vk_hdf5_type(vk_dtype dtype);
bool vk_hdf5_coding(hid_t type, vk_coding *coding); // false unless it holds plain numbers

// Whether the filters are there to decode it, and the files that a virtual one is made of. Their
// paths are added to `sources`, each with its NUL.
bool vk_hdf5_check_readable(hid_t dataset, vk_text *sources, vk_error *error);

// Axes are slowest first, and a dataset that has fewer has the last ones.
typedef struct {
  size_t spatial[3];          // the axes along which the planes, the rows and the samples follow
  size_t start[VK_HDF5_AXES]; // the first plane, the channel and the time
  size_t step, chunk_depth;   // in planes
  char name[1024];
} vk_hdf5_planes;

bool vk_hdf5_queue(vk_loader *loader, const char *path, const vk_hdf5_planes *planes, size_t count,
                   vk_error *error);
