// A libFuzzer target for one mesh reader, which run.sh names as READ. Whatever a reader accepts
// must be safe to hand to a kernel.
#include "io/mesh/mesh.h"

#undef NDEBUG
#include <assert.h>
#include <math.h>

#ifndef READ
#define READ vk_stl_read
#endif

static void check(const vk_mesh *mesh) {
  size_t vertices = vk_mesh_count(mesh, VK_VERTICES);
  for (size_t i = 0; i < 3 * vertices; i++)
    assert(isfinite(((const float *)mesh->parts[VK_VERTICES].data)[i]));
  for (size_t i = 0; i < 3 * vk_mesh_count(mesh, VK_FACES); i++)
    assert(((const uint32_t *)mesh->parts[VK_FACES].data)[i] < vertices);
  for (vk_mesh_part part = VK_NORMALS; part < VK_PART_COUNT; part++)
    assert(!vk_mesh_has(mesh, part) || vk_mesh_count(mesh, part) == vertices);
}

int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
  vk_mesh mesh = {0};
  vk_error error = {0};
  if (READ((vk_span){bytes, size}, &mesh, &error))
    check(&mesh);
  else
    assert(error.message[0]);
  vk_mesh_free(&mesh);
  return 0;
}
