-- Scans of ellipsoids and rods from their chords in closed form. It reads only a geometry's
-- vectors, and is a kernel so that scans of a useful size take no time.
local vox = require("voxkiln")

local chords = {}

local SOURCE = [[
#include "vector.cuh"
struct View { double3 source, centre, u, v; };
struct Body { double3 centre, radii; double2 shear; double attenuation; };

__device__ double3 in_body(Body b, double3 p) {
  return {(p.x - b.shear.x * p.z) / b.radii.x, (p.y - b.shear.y * p.z) / b.radii.y,
          p.z / b.radii.z};
}

__device__ double3 pixel(View w, double column, double row, bool is_curved) {
  if (!is_curved)
    return w.centre + w.u * column + w.v * row;
  double3 heading = w.centre - w.source;
  double3 level = heading - w.v * (dot(heading, w.v) / dot(w.v, w.v));
  double step = length(w.u) / length(level);
  return w.centre + level * (cos(column * step) - 1) + w.u * (sin(column * step) / step) +
         w.v * row;
}

__global__ void scan(float *out, int3 size, const View *views, const Body *bodies, int count,
                     bool is_cone, bool is_curved, int rays) {
  long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= (long long)size.x * size.y * size.z)
    return;
  View w = views[i / size.x / size.y];
  double sum = 0;
  for (int ray = 0; ray < rays * rays; ray++) {
    double3 point = pixel(w, i % size.x + (ray % rays + 0.5) / rays - size.x / 2.,
                          i / size.x % size.y + (ray / rays + 0.5) / rays - size.y / 2., is_curved);
    double3 direction = normalized(is_cone ? point - w.source : w.source);
    for (int k = 0; k < count; k++) {
      double3 p = in_body(bodies[k], point - bodies[k].centre), d = in_body(bodies[k], direction);
      double a = dot(d, d), room = dot(p, d) * dot(p, d) - a * (dot(p, p) - 1);
      sum += room > 0 ? 2 * bodies[k].attenuation * sqrt(room) / a : 0;
    }
  }
  out[i] = sum / (rays * rays);
}
]]

-- Each body is {centre, radius or radii, attenuation, shear={x, y}}. A rod has a huge third radius.
function chords.scan(g, bodies, rays)
  local views, listed = {}, {}
  for i, row in ipairs(g.vectors) do
    views[i] = {}
    for part = 1, 4 do
      views[i][part] = table.move(row, 3 * part - 2, 3 * part, 1, {})
    end
  end
  for i, body in ipairs(bodies) do
    local radii = type(body[2]) == "number" and { body[2], body[2], body[2] } or body[2]
    listed[i] = { body[1], radii, body.shear or { 0, 0 }, body[3] }
  end
  local out = vox.volume({ size = { g.detector[1], g.detector[2], g.views } })
  vox.kernel({ source = SOURCE }):launch({ over = out.voxels }, out, out.size, views, listed,
    #listed, g.beam == "cone", g.curved or false, rays or 1)
  return out
end

-- `count` balls within `radius` of the axis and `height` of the middle, with radii up to `largest`.
function chords.scattered(count, radius, height, largest, attenuation)
  local bodies = {}
  for i = 1, count do
    local r, angle = radius * math.sqrt(math.random()), 2 * math.pi * math.random()
    local centre = { r * math.cos(angle), r * math.sin(angle), height * (2 * math.random() - 1) }
    bodies[i] = { centre, largest * (0.4 + 0.6 * math.random()), attenuation }
  end
  return bodies
end

return chords
