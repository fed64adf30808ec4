// A polynomial of each line integral, with no constant term, by Horner's rule.
//
// %param T dtype
// %precompile T=f32
#include "loops.cuh"

using T = %(T)s;

constexpr int MOST_TERMS = 16;

struct Polynomial {
  int terms;
  float coefficients[MOST_TERMS]; // from the linear term up
};

__global__ void linearize(float *out, const T *in, i64 count, Polynomial polynomial) {
  auto evaluate = [&](T value) {
    float p = value, sum = 0;
#pragma unroll
    for (int i = MOST_TERMS - 1; i >= 0; i--)
      if (i < polynomial.terms)
        sum = i == polynomial.terms - 1 ? polynomial.coefficients[i]
                                        : fmaf(sum, p, polynomial.coefficients[i]);
    return sum * p;
  };
  transform(count, out, evaluate, in);
}
