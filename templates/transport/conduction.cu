// The network of a conductor between two plates, which lie on the volume's outer faces and are held
// at 1 and 0. A thread takes a node.
//
// %block 256
// %option one_thread
// %precompile
#include "block.cuh"
#include "nodes.cuh"

struct Conductor {
  Nodes nodes;
  const float *medium; // each voxel's conductivity, or null for 1
  float by_axis[3];
  int axis;

  __device__ float at(u32 index) const { return medium ? medium[index] : 1; }

  // Two half voxels in series.
  __device__ float between(u32 a, u32 b) const { return 2 / (1 / at(a) + 1 / at(b)); }

  // To the plate on that side, which is half a voxel away or out of reach.
  __device__ float to_plate(Place place, int side) const {
    float weight = 0;
    for_each_face([&](int a, int s) {
      if (a == axis && s == side && nodes.beside(place, a, s) == OUTSIDE)
        weight = 2 * by_axis[a] * at(place.index);
    });
    return weight;
  }

  // f(axis, node, factor) for the neighbours towards +x, +y and +z.
  template <class F> __device__ void for_each_link(Place place, F f) const {
    for_each_face([&](int a, int side) {
      const u32 index = nodes.beside(place, a, side), node = nodes.node_at(index);
      if (side > 0)
        f(a, node, node == NO_NODE ? 0 : between(place.index, index));
    });
  }
};

__global__ void connect(float *leaks, float *source, float *factors, Conductor c) {
  for_each_item(c.nodes.count, [&](u32 i) {
    const Place place = c.nodes.place(i);
    source[i] = c.to_plate(place, -1);
    leaks[i] = source[i] + c.to_plate(place, 1);
    if (factors)
      c.for_each_link(place, [&](int a, u32, float factor) { factors[3 * i64(i) + a] = factor; });
  });
}

// The solution dissipates least, so this sum's error is of the order of the potential's, squared.
__global__ void dissipate(double *of_block, Conductor c, const double *x) {
  double power = 0;
  for_each_index(c.nodes.count, [&](u32 i) {
    const Place place = c.nodes.place(i);
    const double own = x[i];
    power += c.to_plate(place, -1) * (1 - own) * (1 - own) + c.to_plate(place, 1) * own * own;
    c.for_each_link(place, [&](int a, u32 j, float factor) {
      if (j != NO_NODE)
        power += c.by_axis[a] * factor * (own - x[j]) * (own - x[j]);
    });
  });
  power = block_reduce(power, [](double a, double b) { return a + b; });
  if (vk::thread() == 0)
    of_block[vk::block()] = power;
}
