// The memory that Slurm or a container allows. A process that takes more is killed without a word.
#pragma once

#include <stddef.h>

// The lowest limit on the groups in `list` and those above them, or SIZE_MAX. The two paths are
// /proc/self/cgroup and /sys/fs/cgroup, except in tests.
size_t vk_cgroup_memory(const char *list, const char *root);
