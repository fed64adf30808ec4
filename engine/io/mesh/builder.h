// How a reader fills a mesh. The functions that can fail also stop at Ctrl-C.
#pragma once

#include "io/mesh/mesh.h"

// Where a position in the file lies in the mesh.
bool vk_mesh_place(vk_mesh *mesh, const double position[3], float placed[3], vk_error *error);
bool vk_mesh_add_placed(vk_mesh *mesh, const float placed[3], vk_error *error);

bool vk_mesh_add_vertex(vk_mesh *mesh, const double position[3], vk_error *error); // does both
void vk_mesh_add_normal(vk_mesh *mesh, const double normal[3]);
void vk_mesh_add_color(vk_mesh *mesh, const double color[3], double full);

// What stands for full brightness where a format leaves it open: 1 or 255.
double vk_mesh_color_scale(const double color[3]);

// A face of any number of corners, which arrive one by one. Starts zeroed.
typedef struct {
  uint32_t corners[3];
  size_t count;
  bool is_cut; // the file may have ended within it
} vk_polygon;

void vk_mesh_add_corner(vk_mesh *mesh, vk_polygon *polygon, uint32_t vertex);
bool vk_mesh_end_face(vk_mesh *mesh, const vk_polygon *polygon, vk_error *error);

// Adds what was read of the next part of the same file. Its faces keep their numbers.
bool vk_mesh_append(vk_mesh *mesh, const vk_mesh *next, vk_error *error);

// For formats that count from 0 and say beforehand how many vertices there are.
bool vk_mesh_check_index(double index, size_t vertices, vk_error *error);

// Call it when every corner's vertex is there. It cuts concave faces properly, drops attributes
// that some vertices lack, and flushes noise.
bool vk_mesh_finish(vk_mesh *mesh, vk_error *error);

// CAD programs write one corner with 0 in some faces and with 3e-16 in others. This makes both 0,
// and returns whether there was any. Away from zero, the rounding to f32 has hidden such noise.
bool vk_mesh_flush_noise(vk_mesh *mesh);
