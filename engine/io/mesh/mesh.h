// Meshes in host memory, and the file formats. Readers take any bytes, and allocate only in
// proportion to them. Their messages give the line of a text file, but not its path.
#pragma once

#include "base/file.h"
#include "device/array.h"

#include <stdint.h>

typedef enum {
  VK_VERTICES,
  VK_FACES,
  VK_NORMALS,
  VK_VALUES,
  VK_COLORS,
  VK_PART_COUNT
} vk_mesh_part;

enum { VK_MESH_MOST = INT32_MAX }; // vertices, and faces

// Starts zeroed. The parts hold what lua/voxkiln/values/mesh.lua says, and the last three may be
// empty.
typedef struct {
  vk_text parts[VK_PART_COUNT];
  vk_text polygons; // while reading: the faces that still are fans
  double shift[3];  // a reader adds it to each position, before that is rounded to f32
  double rounding;  // the most that this has moved a coordinate
  size_t lines;     // faces of two corners or one, which were left out
  bool has_surplus; // the file holds more than its header describes
} vk_mesh;

extern const size_t vk_mesh_item_size[VK_PART_COUNT]; // bytes for a vertex or a face

static inline size_t vk_mesh_count(const vk_mesh *mesh, vk_mesh_part part) {
  return mesh->parts[part].size / vk_mesh_item_size[part];
}

static inline void *vk_mesh_item(const vk_mesh *mesh, vk_mesh_part part, size_t index) {
  return mesh->parts[part].data + index * vk_mesh_item_size[part];
}

static inline bool vk_mesh_has(const vk_mesh *mesh, vk_mesh_part part) {
  return mesh->parts[part].size > 0;
}

void vk_mesh_free(vk_mesh *mesh);

// After a failure the mesh must still be freed.
typedef bool vk_mesh_reader(vk_span file, vk_mesh *mesh, vk_error *error);
vk_mesh_reader vk_stl_read, vk_obj_read, vk_ply_read, vk_off_read;

// The text between a 3MF object's <mesh> and </mesh>, and where the copies of it go.
typedef struct {
  vk_span text;
  const double *maps; // for each copy, three rows of four numbers
  size_t copies;
  const uint64_t *gaps; // the first and the last triangle of each run that is left out, in order
  size_t gap_count;
} vk_3mf_object;

// Numbers of one type in host memory, which need not be aligned.
typedef struct {
  vk_span bytes;
  vk_dtype dtype;
  bool big_endian;
  size_t components, component; // of each point, and the first that is wanted
} vk_numbers;

// As VTK has them: the corners of all cells, and where each cell ends among those.
typedef struct {
  vk_numbers corners, ends;
} vk_cells;

typedef struct {
  vk_numbers points, normals, values, colors; // the last three may be empty
  vk_cells polygons, strips;
} vk_poly_data;

// These add to a mesh, which vk_mesh_finish then completes.
bool vk_mesh_add_3mf(vk_mesh *mesh, vk_3mf_object object, vk_error *error);
bool vk_mesh_add_poly_data(vk_mesh *mesh, const vk_poly_data *piece, vk_error *error);

bool vk_stl_is_binary(vk_span file); // by its length, whatever its title
double vk_mesh_mean_edge(const vk_mesh *mesh);

// Part of a mesh, in files that hold its parts as they lie in memory. Its faces count vertices from
// its first, and may use copies of the next piece's, which come after its own.
typedef struct {
  const char *paths[VK_PART_COUNT]; // NULL for an empty part
  size_t vertices, borrowed, faces;
} vk_mesh_piece;

// What is to be written: the parts of a whole mesh, or else pieces, which are read one at a time.
typedef struct {
  const vk_array *arrays[VK_PART_COUNT]; // NULL for an empty part
  const vk_mesh_piece *pieces;
  size_t piece_count;
} vk_mesh_source;

typedef struct vk_sink vk_sink;
typedef void vk_mesh_writer(vk_sink *sink);
vk_mesh_writer vk_stl_write, vk_stl_write_text, vk_obj_write, vk_ply_write, vk_ply_write_text,
    vk_off_write, vk_glb_write;
vk_mesh_writer vk_3mf_write;        // from <mesh> to </mesh>
vk_mesh_writer vk_3mf_write_colors; // the resource 2, to which that refers if the mesh has colours

// Bare arrays, for a format whose header is made elsewhere. The last is the i64s 3, 6, 9 and so on.
vk_mesh_writer vk_vertices_write, vk_faces_write, vk_normals_write, vk_values_write,
    vk_colors_write, vk_ends_write;

bool vk_mesh_write(vk_mesh_writer *writer, vk_mesh_source source, vk_output *output,
                   vk_error *error);
