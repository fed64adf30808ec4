// Voxkiln inside a C program: voxels go in from memory, and labels and measurements come back.
//
//   cc embed.c -o embed $(pkg-config --cflags --libs voxkiln)
#include <stdio.h>
#include <stdlib.h>
#include <voxkiln.h>

enum { NX = 48, NY = 32, NZ = 32, VOXELS = NX * NY * NZ };

static bool in_ball(int x, int y, int z, int centre_x, int radius) {
  int dx = x - centre_x, dy = y - NY / 2, dz = z - NZ / 2;
  return dx * dx + dy * dy + dz * dz <= radius * radius;
}

// Stands for your scanner: two bright balls.
static void acquire(uint16_t *scan) {
  for (int z = 0; z < NZ; z++)
    for (int y = 0; y < NY; y++)
      for (int x = 0; x < NX; x++)
        *scan++ = in_ball(x, y, z, 12, 6) || in_ball(x, y, z, 33, 10) ? 900 : 100;
}

static bool print_diameters(voxkiln *vk) {
  int64_t count;
  if (!voxkiln_get_integer(vk, "#objects", &count))
    return false;
  double *diameters = calloc((size_t)count, sizeof *diameters);
  bool ok = voxkiln_get_data(vk, "objects:column('equivalent_diameter')", "f64", diameters,
                             (size_t)count);
  for (int i = 0; ok && i < count; i++)
    printf("object %d is %.1f mm across\n", i + 1, diameters[i]);
  free(diameters);
  return ok;
}

int main(void) {
  static uint16_t scan[VOXELS];
  static uint32_t labels[VOXELS];
  acquire(scan);

  voxkiln_layout layout = {"u16", {NX, NY, NZ}, .spacing = {0.5, 0.5, 0.5}, .unit = "mm"};
  voxkiln *vk = voxkiln_open(NULL);
  bool ok = vk && voxkiln_set_volume(vk, "scan", &layout, scan) &&
            voxkiln_set_number(vk, "level", 500) &&
            voxkiln_run(vk, "labels = scan:threshold{above=level}:label()") &&
            voxkiln_run(vk, "objects = labels:measure()") && print_diameters(vk) &&
            voxkiln_get_data(vk, "labels", "u32", labels, VOXELS);
  if (ok)
    printf("voxel 12,16,16 is in object %u\n", labels[(16 * NY + 16) * NX + 12]);
  else
    fprintf(stderr, "%s\n", voxkiln_error());
  voxkiln_close(vk);
  return !ok;
}
