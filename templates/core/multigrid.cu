// The steps of a multigrid cycle and of conjugate gradients, with a thread for each node. Each
// reads and writes a few arrays in order, and no sum depends on the order of threads.
//
// %block 256
// %option one_thread
// %precompile
#include "block.cuh"
#include "graph.cuh"

// A cycle -----------------------------------------------------------------------------------------

// Jacobi's step from zero.
__global__ void begin(float *x, const float *source, const float *steps, u32 count) {
  transform(
      count, x, [](float b, float step) { return b * step; }, source, steps);
}

__global__ void residual(float *out, Graph g, const float *x, const float *source) {
  for_each_item(g.nodes.count, [&](u32 i) { out[i] = source[i] - g.outflow(i, x); });
}

// With the coarser level's `begin`.
__global__ void add_members(float *source, float *x, const float *steps, const float *residuals,
                            const u32 *members, const u32 *firsts, u32 groups) {
  for_each_item(groups, [&](u32 group) {
    float sum = 0;
    for (u32 k = firsts[group], end = firsts[group + 1]; k < end; k++)
      sum += residuals[members[k]];
    source[group] = sum, x[group] = sum * steps[group];
  });
}

// Between two visits to a level: it keeps the first one's result, and begins on what that leaves.
__global__ void begin_again(float *kept, float *source, float *next, Graph g, const float *x,
                            const float *steps, float stretch) {
  for_each_item(g.nodes.count, [&](u32 i) {
    const float left = source[i] - stretch * g.outflow(i, x);
    kept[i] = x[i], source[i] = left, next[i] = left * steps[i];
  });
}

__global__ void correct(float *out, const float *x, const u32 *group_of, u32 count,
                        const float *coarse, const float *kept, float stretch, u32 groups) {
  for_each_item(count, [&](u32 i) {
    const u32 group = group_of[i];
    out[i] = x[i] + (group == groups ? 0
                     : kept          ? stretch * (coarse[group] + kept[group])
                                     : coarse[group]);
  });
}

__global__ void smooth(float *out, Graph g, const float *x, const float *source,
                       const float *steps) {
  for_each_item(g.nodes.count,
                [&](u32 i) { out[i] = x[i] + steps[i] * (source[i] - g.outflow(i, x)); });
}

// The coarsest level ------------------------------------------------------------------------------

__global__ void write_matrix(double *matrix, double *diagonal, Graph g) {
  const u32 n = g.nodes.count;
  for_each_item(n, [&](u32 i) {
    double sum = g.leaks[i];
    g.for_each_real_link(
        i, [&](Link link) { matrix[i * n + link.to] -= link.weight, sum += link.weight; });
    matrix[i * n + i] = diagonal[i] = sum;
  });
}

// One pivot of Gauss and Jordan's inversion. A cluster without a leak has a last pivot of zero, and
// that node is held at zero.
__global__ void eliminate(double *out, const double *in, const double *diagonal, u32 n, u32 k) {
  const double pivot = in[k * n + k], inverse = pivot > 1e-13 * diagonal[k] ? 1 / pivot : 0;
  for_each_index(n * n, [&](u32 at) {
    const u32 i = at / n, j = at % n;
    const double across = (j == k ? 1 : in[k * n + j]) * inverse;
    out[at] = i == k ? across : (j == k ? 0 : in[at]) - in[i * n + k] * across;
  });
}

// A block for each row.
__global__ void multiply(float *x, const double *inverse, const float *source, u32 n) {
  double sum = 0;
  block_stride(n, [&](int j) { sum += inverse[vk::block() * n + j] * source[j]; });
  sum = block_reduce(sum, [](double a, double b) { return a + b; });
  if (vk::thread() == 0)
    x[vk::block()] = sum;
}

// Conjugate gradients -----------------------------------------------------------------------------

__global__ void turn(float *direction, const float *correction, float keep, u32 count) {
  transform(
      count, direction, [=](float p, float z) { return z + keep * p; }, direction, correction);
}

__global__ void apply(float *out, Graph g, const float *x) {
  for_each_item(g.nodes.count, [&](u32 i) { out[i] = g.outflow(i, x); });
}

// The solution is in double, since a good conductor's voltage varies by less than a float can hold.
__global__ void advance(double *x, float *residuals, const float *direction, const float *outflow,
                        float length, u32 count) {
  for_each_item(count, [&](u32 i) {
    x[i] += double(length) * direction[i];
    residuals[i] -= length * outflow[i];
  });
}

__global__ void true_residual(float *out, Graph g, const double *x, const float *source) {
  for_each_item(g.nodes.count, [&](u32 i) { out[i] = source[i] - g.outflow(i, x); });
}
