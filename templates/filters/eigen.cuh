// The eigenvalues of a symmetric 3 x 3 matrix, and the eigenvector of the lowest, without
// iterating.
//
// The usual formula by cosines loses half its digits where two eigenvalues meet, which is just what
// they do in a tube. So only the one that stands apart comes from the characteristic polynomial.
// Once it is projected out, the norm of the rest is the gap between the other two.
#pragma once

#include "vector.cuh"

// Two units in the last place are enough here, and an exact division costs ten instructions.
template <class Real> __device__ Real quotient(Real a, Real b) {
  if constexpr (sizeof(Real) == 4)
    return __fdividef(a, b);
  else
    return a / b;
}

template <class Real> struct Symmetric {
  Real xx, xz, zz, xy, yz, yy; // by the order of the derivative along y

  __device__ Real trace() const { return xx + yy + zz; }
  __device__ Real square_norm() const {
    return fma(Real(2), dot(off_diagonal(), off_diagonal()), dot(diagonal(), diagonal()));
  }
  __device__ Vec<Real> diagonal() const { return {xx, yy, zz}; }
  __device__ Vec<Real> off_diagonal() const { return {yz, xz, xy}; }
  __device__ Vec<Real> row(int axis) const {
    return axis == 0   ? Vec<Real>{xx, xy, xz}
           : axis == 1 ? Vec<Real>{xy, yy, yz}
                       : Vec<Real>{xz, yz, zz};
  }
  __device__ Vec<Real> operator()(Vec<Real> v) const {
    return {dot(row(0), v), dot(row(1), v), dot(row(2), v)};
  }
  __device__ Symmetric shifted(Real by) const { return {xx + by, xz, zz + by, xy, yz, yy + by}; }
  __device__ Symmetric scaled(Real by) const {
    return {xx * by, xz * by, zz * by, xy * by, yz * by, yy * by};
  }
  __device__ Symmetric plus(Symmetric b, Real times) const {
    return {fma(b.xx, times, xx), fma(b.xz, times, xz), fma(b.zz, times, zz),
            fma(b.xy, times, xy), fma(b.yz, times, yz), fma(b.yy, times, yy)};
  }
  __device__ Symmetric adjugate() const {
    return {fma(yy, zz, -yz * yz), fma(xy, yz, -xz * yy), fma(xx, yy, -xy * xy),
            fma(xz, yz, -xy * zz), fma(xy, xz, -xx * yz), fma(xx, zz, -xz * xz)};
  }
  __device__ Real largest() const {
    return max(max(max(abs(xx), abs(yy)), max(abs(zz), abs(xy))), max(abs(xz), abs(yz)));
  }
  // Of a projection, the row that is furthest from zero.
  __device__ Vec<Real> strongest_row() const {
    return xx >= yy && xx >= zz ? row(0) : yy >= zz ? row(1) : row(2);
  }
};

template <class Real> struct Spectrum {
  static constexpr Real TINY = sizeof(Real) == 4 ? 1e-36 : 1e-300;
  static constexpr Real ROUNDING = sizeof(Real) == 4 ? 4e-6 : 1e-14;

  // The matrix is mean + scale * B, where B has the eigenvalues `apart` and -apart / 2 +- gap.
  Real mean, scale, apart, gap;
  Symmetric<Real> onto_apart, rest; // the projection; what has the eigenvalues 0 and +-gap

  __device__ Spectrum(Symmetric<Real> a) : mean(a.trace() * Real(1. / 3)) {
    const Symmetric<Real> b = normalize(a.shifted(-mean));
    apart = outer_root(dot(b.row(0), b.adjugate().row(0)));
    const Symmetric<Real> adjugate = b.shifted(-apart).adjugate();
    onto_apart = adjugate.scaled(quotient(Real(1), adjugate.trace()));
    rest = b.shifted(apart / 2).plus(onto_apart, Real(-1.5) * apart);
    const Real square = rest.square_norm() / 2;
    gap = square * rsqrt(square + TINY);
  }

  // To a square norm of 6, in two steps so that no square overflows.
  __device__ Symmetric<Real> normalize(Symmetric<Real> a) {
    const Real largest = a.largest() + TINY;
    a = a.scaled(quotient(Real(1), largest));
    const Real square = a.square_norm() * Real(1. / 6), inverse = rsqrt(square + TINY);
    scale = largest * square * inverse;
    return a.scaled(inverse);
  }

  // The root of x^3 - 3 x = determinant that is furthest from 0. The first guess is within 1e-3.
  static __device__ Real outer_root(Real determinant) {
    const Real d = abs(determinant);
    Real x = fma(fma(Real(-0.01304), d, Real(0.15938)), d, Real(1.73273));
    for (int step = 0; step < (sizeof(Real) == 4 ? 2 : 3); step++)
      x -= quotient(fma(fma(x, x, Real(-3)), x, -d), fma(3 * x, x, Real(-3)));
    return copysign(x, determinant);
  }

  // In rising order.
  __device__ Vec<Real> values() const {
    const Real below = -apart / 2 - gap, above = -apart / 2 + gap;
    const Vec<Real> of_b = apart < 0 ? Vec<Real>{apart, max(below, apart), above}
                                     : Vec<Real>{below, min(above, apart), apart};
    return along(Vec<Real>{mean, mean, mean}, of_b, scale);
  }

  // Not of unit length. Where the lowest two values are equal, it is any vector in their plane.
  __device__ Vec<Real> lowest_vector() const {
    if (apart < 0)
      return onto_apart.strongest_row();
    const Symmetric<Real> across = onto_apart.scaled(-1).shifted(1);
    return across(across.plus(rest, gap > ROUNDING ? quotient(Real(-1), gap) : 0).strongest_row());
  }
};

// The same for an image, of whose matrix only xx, xy and yy count.
template <class Real> struct PlaneSpectrum {
  Real mean, half_difference, xy, gap;

  __device__ PlaneSpectrum(Symmetric<Real> a)
      : mean((a.xx + a.yy) / 2), half_difference((a.xx - a.yy) / 2), xy(a.xy),
        gap(hypot(half_difference, xy)) {}

  __device__ Vec<Real> values() const { return {mean - gap, mean, mean + gap}; }
  __device__ Vec<Real> lowest_vector() const {
    const Real ratio = gap == 0 ? 0 : -xy / (gap + abs(half_difference));
    return half_difference > 0 ? Vec<Real>{ratio, 1, 0} : Vec<Real>{1, ratio, 0};
  }
};
