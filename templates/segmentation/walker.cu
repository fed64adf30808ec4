// The random walker's network, whose nodes are the voxels without a marker. A link to a marker is
// a leak, and also a source while that marker's label is solved for. A thread takes a node.
//
// %block 256
// %option one_thread
// %precompile
#include "nodes.cuh"

// So that a voxel unlike all its neighbours is still joined to them.
constexpr float WEAKEST = 1e-6f;

struct Walk {
  Nodes nodes;
  const float *image; // in standard deviations
  const u32 *markers;
  float by_axis[3], beta;

  __device__ float likeness(u32 a, u32 b, int axis) const {
    const float step = image[a] - image[b];
    return expf(-beta * by_axis[axis] * step * step) + WEAKEST;
  }

  // The links from a node to the markers of one label, or with 0 of all.
  __device__ float to_markers(Place place, u32 label) const {
    float sum = 0;
    for_each_face([&](int axis, int side) {
      const u32 index = nodes.beside(place, axis, side);
      if (index != OUTSIDE && markers[index] && (!label || markers[index] == label))
        sum += by_axis[axis] * likeness(place.index, index, axis);
    });
    return sum;
  }
};

__global__ void connect(float *factors, Walk walk) {
  for_each_item(walk.nodes.count, [&](u32 i) {
    const Place place = walk.nodes.place(i);
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
      const u32 index = walk.nodes.beside(place, axis, 1);
      const bool is_node = walk.nodes.node_at(index) != NO_NODE;
      factors[3 * i64(i) + axis] = is_node ? walk.likeness(place.index, index, axis) : 0;
    }
  });
}

__global__ void link_markers(float *out, Walk walk, u32 label) {
  for_each_item(walk.nodes.count,
                [&](u32 i) { out[i] = walk.to_markers(walk.nodes.place(i), label); });
}

// Without `x`, this is the last label, which has what the others leave.
__global__ void compete(u32 *labels, float *best, float *taken, Nodes nodes, const double *x,
                        u32 label) {
  for_each_item(nodes.count, [&](u32 i) {
    const u32 index = nodes.indices[i];
    const float chance = clamp<float>(x ? x[i] : 1 - taken[i], 0, 1);
    taken[i] += chance;
    if (chance > best[index])
      best[index] = chance, labels[index] = label;
  });
}
