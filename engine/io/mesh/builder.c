#include "io/mesh/builder.h"

#include "base/interrupt.h"
#include "io/mesh/polygon.h"

#include <math.h>
#include <string.h>

static const float NOISE = 1e-12f; // of a typical vertex's distance from the origin

const size_t vk_mesh_item_size[VK_PART_COUNT] = {12, 12, 12, 4, 3};

typedef struct {
  size_t first_face, corners;
} fan;

void vk_mesh_free(vk_mesh *mesh) {
  for (int part = 0; part < VK_PART_COUNT; part++)
    vk_text_free(&mesh->parts[part]);
  vk_text_free(&mesh->polygons);
}

static bool fits_float(const double v[3]) {
  const double limit = 0x1.ffffffp127; // the first that rounds to infinity
  return fabs(v[0]) < limit && fabs(v[1]) < limit && fabs(v[2]) < limit;
}

static void add_floats(vk_text *part, const double v[3]) {
  float floats[3] = {(float)v[0], (float)v[1], (float)v[2]};
  vk_text_add(part, floats, sizeof floats);
}

bool vk_mesh_place(vk_mesh *mesh, const double position[3], float placed[3], vk_error *error) {
  for (int k = 0; k < 3; k++) {
    double exact = mesh->shift[k] != 0 ? position[k] + mesh->shift[k] : position[k]; // keeps a -0
    placed[k] = (float)exact;
    if (fabs(placed[k] - exact) > mesh->rounding)
      mesh->rounding = fabs(placed[k] - exact);
  }
  if (!(isfinite(placed[0]) && isfinite(placed[1]) && isfinite(placed[2])))
    return vk_fail(error, "the vertex %g %g %g %s", position[0], position[1], position[2],
                   isnan(position[0]) || isnan(position[1]) || isnan(position[2])
                       ? "has a NaN coordinate"
                       : "is infinite, or beyond 3.4e38");
  return true;
}

static bool has_room(const vk_mesh *mesh, size_t vertices, vk_error *error) {
  return vk_mesh_count(mesh, VK_VERTICES) + vertices <= VK_MESH_MOST ||
         vk_fail(error, "it has more vertices than the limit of 2^31 - 1");
}

bool vk_mesh_add_placed(vk_mesh *mesh, const float placed[3], vk_error *error) {
  if (!has_room(mesh, 1, error))
    return false;
  vk_text_add(&mesh->parts[VK_VERTICES], placed, sizeof(float[3]));
  return vk_keep_going(error);
}

bool vk_mesh_add_vertex(vk_mesh *mesh, const double position[3], vk_error *error) {
  float placed[3];
  return vk_mesh_place(mesh, position, placed, error) && vk_mesh_add_placed(mesh, placed, error);
}

void vk_mesh_add_normal(vk_mesh *mesh, const double normal[3]) {
  add_floats(&mesh->parts[VK_NORMALS], fits_float(normal) ? normal : (double[3]){0});
}

void vk_mesh_add_color(vk_mesh *mesh, const double color[3], double full) {
  uint8_t bytes[3];
  for (int k = 0; k < 3; k++)
    bytes[k] = (uint8_t)lround(255 * fmin(fmax(color[k] / full, 0), 1));
  vk_text_add(&mesh->parts[VK_COLORS], bytes, sizeof bytes);
}

double vk_mesh_color_scale(const double color[3]) {
  return color[0] > 1 || color[1] > 1 || color[2] > 1 ? 255 : 1;
}

void vk_mesh_add_corner(vk_mesh *mesh, vk_polygon *polygon, uint32_t vertex) {
  if (polygon->count > 2)
    polygon->corners[1] = polygon->corners[2];
  polygon->corners[polygon->count < 2 ? polygon->count : 2] = vertex;
  if (++polygon->count > 2)
    vk_text_add(&mesh->parts[VK_FACES], polygon->corners, sizeof polygon->corners);
}

bool vk_mesh_end_face(vk_mesh *mesh, const vk_polygon *polygon, vk_error *error) {
  size_t faces = vk_mesh_count(mesh, VK_FACES);
  if (polygon->count < 3 && polygon->is_cut)
    return vk_fail(error, "a face has %zu corners, but needs at least 3", polygon->count);
  mesh->lines += polygon->count < 3;
  if (polygon->count > 3)
    vk_text_add(&mesh->polygons, &(fan){faces + 2 - polygon->count, polygon->count}, sizeof(fan));
  return vk_keep_going(error);
}

bool vk_mesh_append(vk_mesh *mesh, const vk_mesh *next, vk_error *error) {
  if (!has_room(mesh, vk_mesh_count(next, VK_VERTICES), error))
    return false;
  const fan *fans = (const fan *)next->polygons.data;
  size_t faces = vk_mesh_count(mesh, VK_FACES);
  for (size_t i = 0; i < next->polygons.size / sizeof *fans; i++)
    vk_text_add(&mesh->polygons, &(fan){faces + fans[i].first_face, fans[i].corners}, sizeof(fan));
  for (vk_mesh_part part = 0; part < VK_PART_COUNT; part++) {
    if (!vk_text_check(&next->parts[part], error))
      return false;
    vk_text_add(&mesh->parts[part], next->parts[part].data, next->parts[part].size);
  }
  mesh->rounding = fmax(mesh->rounding, next->rounding);
  mesh->lines += next->lines;
  mesh->has_surplus |= next->has_surplus;
  return vk_text_check(&next->polygons, error);
}

bool vk_mesh_check_index(double index, size_t vertices, vk_error *error) {
  return (index >= 0 && index < (double)vertices && index == floor(index)) ||
         vk_fail(error, "the vertex number %.15g is out of range: there are %zu, counted from 0",
                 index, vertices);
}

// The median, to a power of two, so that one wild vertex cannot turn the whole mesh into noise.
static float typical_size(const vk_mesh *mesh) {
  size_t with_exponent[256] = {0}, count = vk_mesh_count(mesh, VK_VERTICES);
  for (size_t i = 0; i < count; i++) {
    const float *p = vk_mesh_item(mesh, VK_VERTICES, i);
    float size = fabsf(p[0]) + fabsf(p[1]) + fabsf(p[2]);
    uint32_t bits;
    memcpy(&bits, &size, sizeof bits);
    with_exponent[bits >> 23]++;
  }
  int exponent = 0;
  for (size_t seen = with_exponent[0]; 2 * seen < count;)
    seen += with_exponent[++exponent];
  return ldexpf(0.5f, exponent - 127);
}

bool vk_mesh_flush_noise(vk_mesh *mesh) {
  float *numbers = (float *)mesh->parts[VK_VERTICES].data, limit = NOISE * typical_size(mesh);
  size_t count = 3 * vk_mesh_count(mesh, VK_VERTICES);
  bool any = false;
  for (size_t i = 0; i < count; i++)
    if (numbers[i] != 0 && fabsf(numbers[i]) < limit)
      numbers[i] = 0, any = true;
  return any;
}

double vk_mesh_mean_edge(const vk_mesh *mesh) {
  size_t count = vk_mesh_count(mesh, VK_FACES);
  double sum = 0;
  for (size_t i = 0; i < count; i++) {
    const uint32_t *face = vk_mesh_item(mesh, VK_FACES, i);
    const float *a = vk_mesh_item(mesh, VK_VERTICES, face[i % 3]);
    const float *b = vk_mesh_item(mesh, VK_VERTICES, face[(i + 1) % 3]);
    double x = (double)a[0] - b[0], y = (double)a[1] - b[1], z = (double)a[2] - b[2];
    sum += sqrt(x * x + y * y + z * z);
  }
  return count ? sum / (double)count : 0;
}

bool vk_mesh_finish(vk_mesh *mesh, vk_error *error) {
  size_t vertices = vk_mesh_count(mesh, VK_VERTICES);
  for (vk_mesh_part part = 0; part < VK_PART_COUNT; part++) {
    if (!vk_text_check(&mesh->parts[part], error))
      return false;
    if (part > VK_FACES && vk_mesh_count(mesh, part) != vertices)
      vk_text_free(&mesh->parts[part]);
  }
  if (vertices > 0 && !vk_mesh_has(mesh, VK_FACES))
    return vk_fail(error, "it has %zu vertices but no faces: it is a point cloud, or cut short",
                   vertices);
  if (vk_mesh_count(mesh, VK_FACES) > VK_MESH_MOST)
    return vk_fail(error, "it has more faces than the limit of 2^31 - 1");
  vk_mesh_flush_noise(mesh);
  const fan *fans = (const fan *)mesh->polygons.data;
  for (size_t i = 0; i < mesh->polygons.size / sizeof *fans; i++)
    if (!vk_polygon_triangulate(vk_mesh_item(mesh, VK_VERTICES, 0),
                                vk_mesh_item(mesh, VK_FACES, fans[i].first_face), fans[i].corners,
                                error))
      return false;
  return vk_text_check(&mesh->polygons, error);
}
