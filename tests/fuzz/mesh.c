// A libFuzzer target for one mesh reader, which run.sh names as READ. Whatever a reader accepts
// must be safe to hand to a kernel.
#include "io/mesh/builder.h"

#undef NDEBUG
#include <assert.h>
#include <math.h>

#ifndef READ
#define READ vk_stl_read
#endif

// What lies within a 3MF object's <mesh>, placed twice, once mirrored, and with a gap.
bool vk_3mf_read(vk_span file, vk_mesh *mesh, vk_error *error) {
  static const double MAPS[] = {1,  0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0,
                                -2, 0, 0, 5, 0, 1, 0, 0, 0, 0, 1, 0};
  vk_3mf_object object = {file, MAPS, 2, (const uint64_t[]){1, 2}, 1};
  return vk_mesh_add_3mf(mesh, object, error) && vk_mesh_finish(mesh, error);
}

// The arrays of a VTP piece. Three bytes give the type, the width and the share of each.
bool vk_vtp_read(vk_span file, vk_mesh *mesh, vk_error *error) {
  vk_numbers n[8] = {0};
  for (int i = 0; i < VK_COUNT(n) && file.size >= 3; i++) {
    const uint8_t *head = (const uint8_t *)file.start;
    size_t size = head[2] < file.size - 3 ? head[2] : file.size - 3;
    n[i] = (vk_numbers){{file.start + 3, size},
                        head[0] % VK_DTYPE_COUNT,
                        head[0] > 127,
                        i == 0 ? 3 : 1 + head[1] % 4};
    file.start += 3 + size, file.size -= 3 + size;
  }
  vk_poly_data piece = {n[0], n[1], n[2], n[3], {n[4], n[5]}, {n[6], n[7]}};
  return vk_mesh_add_poly_data(mesh, &piece, error) && vk_mesh_finish(mesh, error);
}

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
