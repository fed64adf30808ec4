// Renders a volume by a ray for each pixel. A warp takes 8 x 4 pixels, whose rays read the same few
// cache lines, and rays jump over the bricks that cannot matter. Pixels at edges are then traced
// again with several rays each (see image.cu).
//
// A streamed volume comes a slab at a time. A ray then stops where it leaves the slab, and goes on
// from its Progress in a later launch, so it takes the very samples that it would in the whole.
//
// %param T      dtype
// %param MODE   choice volume,surface,maximum,xray
// %param LABELS integer 0..1 = 0
// %param TEXTURED integer 0..1 = 0
// %param NX     integer 1..1073741824 late
// %param NY     integer 1..1073741824 late
// %param NZ     integer 1..1073741824 late
// %block 256
// %option one_thread sliced
// %precompile T=u8,u16,i16,f32 TEXTURED=1
// %precompile T=u8,u16,u32 MODE=volume,surface LABELS=1
#include "scene.cuh"

using T = %(T)s;
constexpr Mode MODE = Mode::%(MODE)s;
constexpr bool LABELS = %(LABELS)s;
using Seen = Scene<FieldOf<T, LABELS, %(TEXTURED)s>, MODE, LABELS>;

constexpr int TILE = 16; // pixels a side, for a block

// Some pixels of a band of the picture's rows. Without a list, a block is a tile of the band. With
// one, a block takes as many of its pixels as it has threads for, at rays x rays each.
struct Pixels {
  int top, rows;
  const u32 *list;
  int listed, rays;
  u32 first_block;
};

// The planes of the voxels, and the layers of bricks that they are there for.
struct Held {
  int z, depth, first_layer, layers;
};

// `progress` and `awaited` are null if the whole volume is held.
__global__ void __launch_bounds__(THREADS, 4)
    trace(float3 *image, const Pixels band, Progress *progress, u8 *awaited, const Held held,
          const float2 *ranges, const u8 *shown, const Occlusion occlusion, const Camera camera,
          const Look look, SourceOf<T, %(TEXTURED)s> source, const Piece *pieces, int piece_count,
          float visible_from) {
  __shared__ float3 seen[THREADS];
  const Seen scene = {{source, {%(NX)s, %(NY)s, held.depth}, held.z},
                      {pieces, piece_count, visible_from},
                      ranges,
                      shown,
                      {{{%(NX)s, %(NY)s, %(NZ)s}}, held.first_layer, held.layers},
                      occlusion,
                      camera,
                      look};
  const int across = divide_up(camera.width, TILE), rays = band.rays;
  const int each = rays * rays, pixels = THREADS / each;
  const u32 block = band.first_block + blockIdx.x;
  auto pixel_of = [&](int n) -> int { // or -1
    int x = block % across * TILE + n / 32 % 2 * 8 + n % 8,
        y = block / across * TILE + n / 64 * 4 + n / 8 % 4;
    if (band.list)
      return n < pixels && block * pixels + n < band.listed ? band.list[block * pixels + n] : -1;
    return x < camera.width && y < band.rows ? y * camera.width + x : -1;
  };
  __builtin_assume(threadIdx.x < THREADS); // which spares the loop, and its registers
  block_stride(THREADS, [&](int thread) {
    // Each ray has a column and a row of its own, which smooths near-upright edges best.
    int pixel = pixel_of(thread / each), i = thread % rays, j = thread / rays % rays;
    if (pixel < 0)
      return;
    const i64 number = i64(blockIdx.x) * THREADS + thread;
    Progress own = progress ? progress[number] : Progress{};
    if (!own.walk.is_over) {
      scene.trace(pixel % camera.width + (i + (j + 0.5f) / rays) / rays,
                  band.top + pixel / camera.width + (j + 1 - (i + 0.5f) / rays) / rays, own,
                  awaited);
      if (progress)
        progress[number] = own;
    }
    seen[thread] = own.light;
  });
  __syncthreads();
  block_stride(pixels, [&](int n) {
    if (pixel_of(n) < 0)
      return;
    float3 sum = {0, 0, 0};
    for (int ray = 0; ray < each; ray++)
      sum = sum + seen[n * each + ray];
    image[pixel_of(n)] = sum * (1.0f / each);
  });
}
