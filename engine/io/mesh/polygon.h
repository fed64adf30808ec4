// Cutting a polygon into triangles.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

// `faces` holds the fan of a polygon of `count` corners about its first. If the polygon is concave,
// they are replaced by as many triangles that stay inside it.
bool vk_polygon_triangulate(const float *vertices, uint32_t *faces, size_t count, vk_error *error);
