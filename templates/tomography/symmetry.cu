// How well pairs of images mirror each other about a line, which finds the axis of rotation.
// `search` tries lines all over small images, a thread for each. `compare` gives a thread to each
// tile of a pair, and yields the slope and curvature of its mismatch about one line.
//
// %block 256
// %option one_thread
// %precompile
#include "items.cuh"
#include "mismatch.cuh"

// Image i mirrors image i + `partner`. A pixel is `aspect` times as high as wide.
struct Pairs {
  const float *images;
  int2 size;
  int count, partner;
  float aspect;

  __device__ float sample(int image, float x, float y) const {
    return sample_inside(images, size, image, x, y);
  }
};

struct Mirror {
  float2 origin, across, along;

  __device__ Mirror() {}

  __device__ Mirror(Line line, float aspect) {
    float sine = sinf(line.roll), cosine = cosf(line.roll);
    origin = {line.column, line.row};
    across = {cosine, sine / aspect}, along = {-sine * aspect, cosine};
  }

  // The two values that should be equal, `side` columns from the line and `up` rows along it.
  __device__ float2 values(const Pairs &pairs, int pair, float side, float up) const {
    float x = origin.x + up * along.x, y = origin.y + up * along.y;
    return {pairs.sample(pair, x + side * across.x, y + side * across.y),
            pairs.sample(pair + pairs.partner, x - side * across.x, y - side * across.y)};
  }
};

constexpr int SEARCH_ROWS = 64, SEARCH_SAMPLES = 24;

// Each line gets the squared difference between its two sides over their variance along the rows,
// which is 1 where they are unrelated, and the number of columns that were compared.
__global__ void search(float2 *scores, Pairs pairs, const Line *lines, int count, float2 rows) {
  for_each_item(count, [&](i64 index) {
    Mirror mirror(lines[index], pairs.aspect);
    float reach = fminf(mirror.origin.x, pairs.size.x - 1 - mirror.origin.x);
    float unlike = 0, spread = 0, level = 0, compared = 0;
    for (int i = 0; i < SEARCH_ROWS; i++) {
      float2 dither = scattered(i), sum = {}, first = {};
      float up = rows.x + (rows.y - rows.x) * (i + 0.5f) / SEARCH_ROWS;
      float n = 0, squares = 0, products = 0;
      for (int j = 0; j < SEARCH_SAMPLES; j++) {
        float side = reach * (2 * (j + dither.x) / SEARCH_SAMPLES - 1);
        float2 v = mirror.values(pairs, int(dither.y * pairs.count), side, up);
        if (!isfinite(v.x + v.y))
          continue;
        first = n == 0 ? v : first;
        float a = v.x - first.x, b = v.y - first.y;
        n++, sum = {sum.x + a, sum.y + b}, squares += a * a + b * b, products += a * b;
      }
      float own = squares - (sum.x * sum.x + sum.y * sum.y) / fmaxf(n, 1);
      spread += own, unlike += own - 2 * (products - sum.x * sum.y / fmaxf(n, 1));
      compared += n, level += n * first.x * first.x;
    }
    scores[index] = {spread > 1e-10f * level ? unlike / spread : 1,
                     2 * reach * compared / (SEARCH_ROWS * SEARCH_SAMPLES)};
  });
}

// They lie on both sides of the line, out to `reach`, and along it between `rows`.
struct Tiles {
  int2 count; // on one side
  float reach;
  float2 rows;
  int samples; // in each
};

// The tiles at one place on the detector are neighbours in `out`.
__global__ void compare(Mismatch *out, Pairs pairs, Tiles tiles, Line line, float2 step) {
  int sides = pairs.partner ? 2 : 1, alike = sides * pairs.count;
  for_each_item(alike * tiles.count.x * tiles.count.y, [&](int at) {
    int which = at % alike, x = at / alike % tiles.count.x, y = at / alike / tiles.count.x;
    Mirror mirrors[TRIALS];
    for (int k = 0; k < TRIALS; k++)
      mirrors[k] = {trial(line, step, k), pairs.aspect};
    float width = (which % sides ? -1 : 1) * tiles.reach / tiles.count.x;
    float height = (tiles.rows.y - tiles.rows.x) / tiles.count.y;
    Differences differences;
    for (int i = 0; i < tiles.samples; i++) {
      float2 within = scattered(u32(at) * tiles.samples + i);
      float side = (x + within.x) * width, up = tiles.rows.x + (y + within.y) * height;
      differences.add([&](int k) {
        float2 values = mirrors[k].values(pairs, which / sides, side, up);
        return values.x - values.y;
      });
    }
    out[at] = differences.mismatch(tiles.samples / 4);
  });
}

// The binomial weight of tap i, of 1, 3 or 4.
__device__ float binomial(int i, int taps) {
  bool is_end = i == 0 || i == taps - 1;
  return taps == 1 ? 1 : taps == 3 ? (is_end ? 0.25f : 0.5f) : (is_end ? 0.125f : 0.375f);
}

// Along an axis with 3 taps the images are smoothed, and with 4 they are halved as well.
__global__ void shrink(float *out, int3 size, const float *in, int2 from, int2 taps) {
  for_each_voxel({size.x, size.y, size.z}, [&](int x, int y, int z, i64 at) {
    const float *first =
        in + (i64(z) * from.y + y * (taps.y == 4 ? 2 : 1)) * from.x + x * (taps.x == 4 ? 2 : 1);
    float sum = 0;
    for (int j = 0; j < taps.y; j++)
      for (int i = 0; i < taps.x; i++)
        sum += binomial(i, taps.x) * binomial(j, taps.y) * first[j * from.x + i];
    out[at] = sum;
  });
}
