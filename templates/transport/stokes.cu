// Stokes flow on a staggered grid: a pressure in each pore voxel, and a velocity across each face
// between two of them. Voxel p owns the faces towards -x, -y and -z, which are the three layers of
// the faces' nodes. Only those nodes take memory and threads.
//
// Mirrored ends are planes of symmetry. There the pressure is 0, no fluid moves sideways, and half
// of a face's volume lies inside. The grid of the nodes then has one more plane, for the last
// faces.
//
// %block 256
// %option one_thread
// %precompile
#include "nodes.cuh"

// Plain differences let too much through a slit of h voxels, by 2 / h^2. That term cancels if a
// face beside a flat wall takes this much of the pressure's force, and passes this much of its
// velocity.
constexpr float BESIDE_A_WALL = 5.f / 6;

struct Channel {
  const u8 *pores;
  float *apertures; // of each face: its flow over its velocity
  int size[3];
  float spacing[3];
  int axis, wraps;

  __device__ bool is_mirror(int a) const { return a == axis && !(wraps >> a & 1); }
  __device__ float weight(int a) const { return 1 / (spacing[a] * spacing[a]); }

  __device__ bool is_pore(Place p) const {
    i64 index = 0;
#pragma unroll
    for (int a = 2; a >= 0; a--) {
      const int at = wraps >> a & 1 ? (p.at[a] + 2 * size[a]) % size[a]
                     : a == axis    ? clamp(p.at[a], 0, size[a] - 1)
                                    : p.at[a];
      if (u32(at) >= u32(size[a]))
        return false;
      index = index * size[a] + at;
    }
    return pores[index];
  }

  // Whether the face across `c` lies outside the mirrors. A voxel does if `c` is -1.
  __device__ bool is_beyond(Place p, int c) const {
    bool beyond = false;
#pragma unroll
    for (int a = 0; a < 3; a++)
      beyond |= is_mirror(a) && u32(p.at[a]) >= u32(size[a] + (c == a));
    return beyond;
  }

  // The part of that face's volume that lies inside.
  __device__ float share(Place p, int c) const {
    bool is_end = false;
#pragma unroll
    for (int a = 0; a < 3; a++)
      is_end |= a == c && is_mirror(a) && (p.at[a] == 0 || p.at[a] == size[a]);
    return is_end ? 0.5f : 1;
  }
};

__device__ Place moved(Place p, int axis, int step) {
#pragma unroll
  for (int a = 0; a < 3; a++)
    p.at[a] += a == axis ? step : 0;
  return p;
}

__device__ u32 layer_size(const Nodes &nodes) {
  return nodes.stride(2) * nodes.size.z;
}

// Setting up --------------------------------------------------------------------------------------

__global__ void find_open(u8 *cells, u8 *faces, int3 size, Channel channel) {
  const Size n = {size.x, size.y, size.z};
  for_each_voxel(n, [&](int x, int y, int z, i64 i) {
    const Place p = {0, {x, y, z}};
    const bool is_pore = channel.is_pore(p);
    cells[i] = is_pore && !channel.is_beyond(p, -1);
#pragma unroll
    for (int c = 0; c < 3; c++)
      faces[c * n.count() + i] =
          is_pore && !channel.is_beyond(p, c) && channel.is_pore(moved(p, c, -1));
  });
}

// A flat wall alongside is half a voxel away. A face that is closed on one side only has the
// velocity 0, a whole voxel away.
__global__ void find_drag(float *leaks, float *force, float *everywhere, Nodes faces,
                          Channel channel) {
  for_each_item(faces.count, [&](u32 i) {
    const Place p = faces.place(i);
    const int c = p.index / layer_size(faces);
    const float share = channel.share(p, c);
    float drag = 0, aperture = 1;
    for_each_face([&](int a, int side) {
      const Place q = moved(p, a, side);
      const int solids = !channel.is_pore(q) + !channel.is_pore(moved(q, c, -1));
      if (channel.is_beyond(q, c))
        drag += a == c ? 0 : 2 * channel.weight(a);
      else if (solids > 0) {
        drag += channel.weight(a) * (a == c ? 1 : share * solids);
        aperture *= a != c && solids == 2 ? BESIDE_A_WALL : 1;
      }
    });
    leaks[i] = drag, channel.apertures[i] = aperture;
    everywhere[i] = share * aperture, force[i] = c == channel.axis ? share * aperture : 0;
  });
}

// Darcy's law on the pores, in which a face conducts as fast as a unit force moves it.
__global__ void find_darcy(float *leaks, float *factors, Nodes cells, Nodes faces, Channel channel,
                           const double *mobility, const float *drag) {
  for_each_item(cells.count, [&](u32 i) {
    const Place p = cells.place(i);
    float leak = 0;
    for_each_face([&](int a, int side) {
      const u32 owner = side < 0 ? p.index : cells.beside(p, a, 1);
      const u32 face = owner == OUTSIDE ? NO_NODE : faces.node_at(a * layer_size(faces) + owner);
      float own = 0;
      if (face != NO_NODE) {
        const float links = 2 * (channel.weight(0) + channel.weight(1) + channel.weight(2));
        own = channel.apertures[face] * max(float(mobility[face]), 1 / (links + drag[face]));
      }
      if (side > 0)
        factors[3 * i64(i) + a] = own;
      if (channel.share(moved(p, a, side > 0), a) < 1)
        leak += 2 * own * channel.weight(a);
    });
    leaks[i] = leak;
  });
}

// The equations -----------------------------------------------------------------------------------

// out = scale * (viscous force + pressure gradient) + keep * out
__global__ void push(float *out, Nodes faces, Nodes cells, Channel channel, const float *drag,
                     const float *u, const float *pressure, float scale, float keep) {
  for_each_item(faces.count, [&](u32 i) {
    Place p = faces.place(i);
    const int c = p.index / layer_size(faces);
    const float own = u[i], share = channel.share(p, c);
    float sum = drag[i] * own;
    for_each_face([&](int a, int side) {
      const u32 j = faces.node_at(faces.beside(p, a, side));
      sum += channel.weight(a) * (a == c ? 1 : share) * (own - u[j == NO_NODE ? i : j]);
    });
    p.index -= c * layer_size(faces);
    u32 behind = OUTSIDE;
    float spacing = 1;
    for_each_face([&](int a, int side) {
      if (a == c && side < 0)
        behind = cells.beside(p, a, -1), spacing = channel.spacing[a];
    });
    auto at = [&](u32 cell) { return cell == NO_NODE ? 0 : pressure[cell]; };
    sum +=
        channel.apertures[i] * (at(cells.node_at(p.index)) - at(cells.node_at(behind))) / spacing;
    out[i] = scale * sum + keep * out[i];
  });
}

// The velocity across a voxel's face.
__device__ float across(const Nodes &faces, const Channel &channel, const float *u, Place p, int a,
                        int side) {
  const u32 owner = side < 0 ? p.index : faces.beside(p, a, 1);
  const u32 face = faces.node_at(owner == OUTSIDE ? OUTSIDE : a * layer_size(faces) + owner);
  return face == NO_NODE ? 0 : channel.apertures[face] * u[face];
}

// out = scale * inflow + keep * out
__global__ void gather(float *out, Nodes faces, Nodes cells, Channel channel, const float *u,
                       float scale, float keep) {
  for_each_item(cells.count, [&](u32 i) {
    const Place p = cells.place(i);
    float sum = 0;
#pragma unroll
    for (int a = 0; a < 3; a++)
      sum += (across(faces, channel, u, p, a, -1) - across(faces, channel, u, p, a, 1)) /
             channel.spacing[a];
    out[i] = scale * sum + keep * out[i];
  });
}

// out = a x + b y + c z, where `out` may be one of them.
__global__ void combine(float *out, u32 count, float a, const float *x, float b, const float *y,
                        float c, const float *z) {
  auto sum = [=](float p, float q, float r) { return a * p + b * q + c * r; };
  if (z)
    transform(count, out, sum, x, y, z);
  else
    transform(
        count, out, [=](float p, float q) { return sum(p, q, 0); }, x, y);
}

// The mean of each voxel's two faces.
__global__ void centre(float *ux, float *uy, float *uz, Nodes faces, Channel channel,
                       const float *u, float scale) {
  const Size padded = {faces.size.x, faces.size.y, faces.size.z};
  const Size size = {channel.size[0], channel.size[1], channel.size[2]};
  for_each_voxel(size, [&](int x, int y, int z, i64 i) {
    const Place p = {u32(padded.index(x, y, z)), {x, y, z}};
    auto mean = [&](int a) {
      return scale / 2 * (across(faces, channel, u, p, a, -1) + across(faces, channel, u, p, a, 1));
    };
    ux[i] = mean(0), uy[i] = mean(1), uz[i] = mean(2);
  });
}
