// Temporary files and folders that a killed run cannot leave for good. Each has a name that starts
// with .voxkiln- and is locked while its run lives, so a later run can tell which are abandoned.
#pragma once

#include "base/error.h"

#include <limits.h>
#include <sys/types.h>

// A folder that belongs to this run.
typedef struct vk_claim {
  struct vk_claim *next; // among those still held, which exit() removes
  int lock;
  pid_t owner;
  char path[PATH_MAX]; // absolute; empty once released
} vk_claim;

// Sweeps `parent`, and makes a folder in it. The claim must not move until it is released.
bool vk_claim_make(vk_claim *claim, const char *parent, vk_error *error);
void vk_claim_release(vk_claim *claim); // removes the folder and all that is in it
void vk_claim_release_all(void);

// Removes the claims and the unfinished output files in `folder` that no living run holds.
void vk_claim_sweep(const char *folder);

// Marks a temporary file as alive until it is closed. Call it while the file is still empty.
void vk_claim_hold(int fd);
