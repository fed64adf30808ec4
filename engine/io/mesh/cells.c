// Meshes as bare arrays of points and cells, which is how VTK stores them.
#include "io/mesh/builder.h"
#include "io/mesh/sink.h"

static size_t count_of(vk_numbers numbers) {
  return numbers.bytes.size / vk_dtypes[numbers.dtype].size;
}

static double number_at(vk_numbers numbers, size_t index) {
  size_t size = vk_dtypes[numbers.dtype].size;
  const char *stored = numbers.bytes.start + index * size;
  char swapped[8];
  for (size_t i = 0; numbers.big_endian && i < size; i++)
    swapped[i] = stored[size - 1 - i];
  return vk_number_load(numbers.dtype, numbers.big_endian ? swapped : stored).real;
}

// False if the array has nothing for that point.
static bool load_point(vk_numbers numbers, size_t point, size_t count, double *loaded) {
  size_t first = point * numbers.components + numbers.component;
  if (first + count > count_of(numbers))
    return false;
  for (size_t k = 0; k < count; k++)
    loaded[k] = number_at(numbers, first + k);
  return true;
}

static bool add_points(vk_mesh *mesh, const vk_poly_data *piece, vk_error *error) {
  double v[3];
  for (size_t i = 0; load_point(piece->points, i, 3, v); i++) {
    if (!vk_mesh_add_vertex(mesh, v, error))
      return false;
    if (load_point(piece->normals, i, 3, v))
      vk_mesh_add_normal(mesh, v);
    if (load_point(piece->colors, i, 3, v))
      vk_mesh_add_color(mesh, v, 255);
    if (load_point(piece->values, i, 1, v))
      vk_text_add(&mesh->parts[VK_VALUES], &(float){(float)v[0]}, sizeof(float));
  }
  return true;
}

// The cells of one piece, which count its points from 0.
typedef struct {
  vk_mesh *mesh;
  vk_numbers corners;
  size_t first_vertex;
  vk_error *error;
} reader;

static bool add_corner(const reader *r, vk_polygon *polygon, size_t index) {
  double point = number_at(r->corners, index);
  if (!vk_mesh_check_index(point, vk_mesh_count(r->mesh, VK_VERTICES) - r->first_vertex, r->error))
    return false;
  vk_mesh_add_corner(r->mesh, polygon, (uint32_t)r->first_vertex + (uint32_t)point);
  return true;
}

typedef bool cell_adder(const reader *r, size_t from, size_t to);

static bool add_polygon(const reader *r, size_t from, size_t to) {
  vk_polygon polygon = {0};
  for (size_t i = from; i < to; i++)
    if (!add_corner(r, &polygon, i))
      return false;
  return vk_mesh_end_face(r->mesh, &polygon, r->error);
}

// Every second triangle of a strip runs the other way round.
static bool add_strip(const reader *r, size_t from, size_t to) {
  bool ok = true;
  for (size_t i = from; ok && i + 2 < to; i++) {
    size_t odd = (i - from) % 2;
    vk_polygon triangle = {0};
    ok = add_corner(r, &triangle, i + odd) && add_corner(r, &triangle, i + 1 - odd) &&
         add_corner(r, &triangle, i + 2) && vk_mesh_end_face(r->mesh, &triangle, r->error);
  }
  return ok;
}

static bool add_cells(const reader *r, vk_numbers ends, cell_adder *add) {
  for (size_t cell = 0, from = 0; cell < count_of(ends); cell++) {
    double to = number_at(ends, cell);
    if (!(to >= (double)from && to <= (double)count_of(r->corners)))
      return vk_fail(r->error, "cell %zu ends at corner %.15g, but starts at %zu of %zu", cell, to,
                     from, count_of(r->corners));
    if (!add(r, from, (size_t)to))
      return false;
    from = (size_t)to;
  }
  return true;
}

bool vk_mesh_add_poly_data(vk_mesh *mesh, const vk_poly_data *piece, vk_error *error) {
  size_t first = vk_mesh_count(mesh, VK_VERTICES);
  reader polygons = {mesh, piece->polygons.corners, first, error};
  reader strips = {mesh, piece->strips.corners, first, error};
  return add_points(mesh, piece, error) &&
         add_cells(&polygons, piece->polygons.ends, add_polygon) &&
         add_cells(&strips, piece->strips.ends, add_strip);
}

void vk_vertices_write(vk_sink *sink) {
  vk_sink_part(sink, VK_VERTICES);
}

void vk_faces_write(vk_sink *sink) {
  vk_sink_part(sink, VK_FACES);
}

void vk_normals_write(vk_sink *sink) {
  vk_sink_part(sink, VK_NORMALS);
}

void vk_values_write(vk_sink *sink) {
  vk_sink_part(sink, VK_VALUES);
}

void vk_colors_write(vk_sink *sink) {
  vk_sink_part(sink, VK_COLORS);
}

static void put_end(vk_text *out, const vk_item *at, const void *unused) {
  int64_t end = 3 * (int64_t)(at->first_item + at->index + 1);
  vk_text_add(out, &end, sizeof end);
}

void vk_ends_write(vk_sink *sink) {
  vk_sink_each(sink, VK_FACES, put_end, NULL);
}
