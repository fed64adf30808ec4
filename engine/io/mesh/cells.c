// Meshes as bare arrays of points and cells, which is how VTK stores them.
#include "io/mesh/builder.h"
#include "io/mesh/sink.h"

static size_t count_of(vk_numbers numbers) {
  return numbers.bytes.size / vk_dtypes[numbers.dtype].size;
}

static double number_at(vk_numbers numbers, size_t index) {
  return vk_number_load(numbers.dtype, numbers.bytes.start + index * vk_dtypes[numbers.dtype].size)
      .real;
}

static bool add_corner(vk_mesh *mesh, vk_polygon *polygon, double vertex, vk_error *error) {
  if (!vk_mesh_check_index(vertex, vk_mesh_count(mesh, VK_VERTICES), error))
    return false;
  vk_mesh_add_corner(mesh, polygon, (uint32_t)vertex);
  return true;
}

typedef bool cell_adder(vk_mesh *mesh, vk_numbers corners, size_t from, size_t to, vk_error *error);

static bool add_polygon(vk_mesh *mesh, vk_numbers corners, size_t from, size_t to,
                        vk_error *error) {
  vk_polygon polygon = {0};
  for (size_t i = from; i < to; i++)
    if (!add_corner(mesh, &polygon, number_at(corners, i), error))
      return false;
  return vk_mesh_end_face(mesh, &polygon, error);
}

// Every second triangle of a strip runs the other way round.
static bool add_strip(vk_mesh *mesh, vk_numbers corners, size_t from, size_t to, vk_error *error) {
  bool ok = true;
  for (size_t i = from; ok && i + 2 < to; i++) {
    size_t odd = (i - from) % 2;
    vk_polygon triangle = {0};
    ok = add_corner(mesh, &triangle, number_at(corners, i + odd), error) &&
         add_corner(mesh, &triangle, number_at(corners, i + 1 - odd), error) &&
         add_corner(mesh, &triangle, number_at(corners, i + 2), error) &&
         vk_mesh_end_face(mesh, &triangle, error);
  }
  return ok;
}

static bool add_cells(vk_mesh *mesh, vk_cells cells, cell_adder *add, vk_error *error) {
  for (size_t cell = 0, from = 0; cell < count_of(cells.ends); cell++) {
    double to = number_at(cells.ends, cell);
    if (!(to >= (double)from && to <= (double)count_of(cells.corners)))
      return vk_fail(error, "cell %zu ends at corner %.15g, but starts at %zu of %zu", cell, to,
                     from, count_of(cells.corners));
    if (!add(mesh, cells.corners, from, (size_t)to, error))
      return false;
    from = (size_t)to;
  }
  return true;
}

bool vk_mesh_from_cells(vk_numbers points, vk_cells polygons, vk_cells strips, vk_mesh *mesh,
                        vk_error *error) {
  for (size_t i = 0; i + 2 < count_of(points); i += 3) {
    double position[] = {number_at(points, i), number_at(points, i + 1), number_at(points, i + 2)};
    if (!vk_mesh_add_vertex(mesh, position, error))
      return false;
  }
  return add_cells(mesh, polygons, add_polygon, error) &&
         add_cells(mesh, strips, add_strip, error) && vk_mesh_finish(mesh, error);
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
