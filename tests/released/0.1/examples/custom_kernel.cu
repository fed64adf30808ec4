// One step of edge-preserving smoothing, after Perona and Malik: each voxel moves toward its six
// neighbours, but hardly toward one that differs by much more than EDGE.
//
// A thread climbs PLANES voxels of one column, and keeps the values below, at and above it in
// registers, so that it reads five for each result instead of seven. Fewer planes give the GPU more
// threads to hide its waits behind, and which is best depends on the card: custom_kernel.lua tunes
// it.
//
// %param T      dtype
// %param PLANES integer 1..256
// %param NX     integer 1..1073741824 late
// %param NY     integer 1..1073741824 late
// %param NZ     integer 1..1073741824 late
// %param EDGE   float late

using T = %(T)s;
constexpr float RATE = 1.0f / 7; // beyond 1/6 the steps would overshoot

__device__ float flow(float difference) {
  const float edge_squared = %(EDGE)s * %(EDGE)s;
  return difference * __fdividef(edge_squared, edge_squared + difference * difference);
}

__global__ void diffuse(float *__restrict__ out, const T *__restrict__ in) {
  const int nx = %(NX)s, ny = %(NY)s, nz = %(NZ)s;
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const int first = blockIdx.z * %(PLANES)s;
  if (x >= nx || y >= ny)
    return;

  // At the border a voxel is its own neighbour, so nothing flows out of the volume.
  const int left = x > 0 ? -1 : 0, right = x < nx - 1 ? 1 : 0;
  const int back = y > 0 ? -nx : 0, front = y < ny - 1 ? nx : 0;
  const long long plane = (long long)nx * ny;
  long long i = first * plane + (long long)y * nx + x;
  float below = in[first > 0 ? i - plane : i], here = in[i];
  for (int z = first; z < min(first + %(PLANES)s, nz); z++, i += plane) {
    const float above = in[z < nz - 1 ? i + plane : i];
    out[i] = here + RATE * (flow(in[i + left] - here) + flow(in[i + right] - here) +
                            flow(in[i + back] - here) + flow(in[i + front] - here) +
                            flow(below - here) + flow(above - here));
    below = here, here = above;
  }
}
