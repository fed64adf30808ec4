// The limits of Slurm's jobs and of containers, in trees laid out as the kernel's are.
#include "unit.h"

#include "base/cgroup.h"
#include "base/file.h"

#include <stdint.h>

TEST(the_lowest_limit_above_a_group_holds) {
  ck_assert(vk_file_make_folders("job/step/task", &error));
  ck_assert(vk_file_make_folders("memory/job/step", &error));
  write_text("job/memory.max", "4096\n");
  write_text("job/step/memory.max", "8192\n");
  write_text("job/step/task/memory.max", "max\n");
  write_text("list", "0::/job/step/task\n");
  ck_assert_uint_eq(vk_cgroup_memory("list", "."), 4096);
  write_text("list", "0::/\n"); // a container sees its own group as the root
  ck_assert_uint_eq(vk_cgroup_memory("list", "job/step"), 8192);
  ck_assert_uint_eq(vk_cgroup_memory("list", "."), SIZE_MAX);
  write_text("memory/job/step/memory.limit_in_bytes", "1024\n");
  write_text("list", "5:cpuset:/job\n4:memory:/job/step\n0::/other\n");
  ck_assert_uint_eq(vk_cgroup_memory("list", "."), 1024);
  ck_assert_uint_eq(vk_cgroup_memory("absent", "."), SIZE_MAX);
}
