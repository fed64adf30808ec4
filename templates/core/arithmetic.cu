// The operators + - * / between two volumes, or a volume and a number. It is vox.map with the
// operator as an argument, so that one variant for each pair of types can be precompiled.
//
// %param A    dtype
// %param B    dtype
// %param REAL dtype f32,f64
// %block 256
// %option one_thread
// %precompile A=u8,i8,u16,i16,f32 B=u8,i8,u16,i16,f32 REAL=f32
// %precompile A=u32 B=u32 REAL=f64
// %precompile A=i32 B=i32 REAL=f64
// %precompile A=u64 B=u64 REAL=f64
// %precompile A=i64 B=i64 REAL=f64
// %precompile A=f64 B=f64 REAL=f64
#include "loops.cuh"

using A = %(A)s;
using B = %(B)s;
using real = %(REAL)s;

enum Operator { add, subtract, multiply, divide };

// The switch is outside the loop, so each loop is as tight as a kernel of its own.
template <class Loop> __device__ void with_operator(Operator op, Loop loop) {
  if (op == add)
    loop([](real a, real b) { return a + b; });
  else if (op == subtract)
    loop([](real a, real b) { return a - b; });
  else if (op == multiply)
    loop([](real a, real b) { return a * b; });
  else
    loop([](real a, real b) { return a / b; });
}

// Where `a` or `b` is null, `number` stands in for it.
__global__ void arithmetic(real *out, i64 count, Operator op, const A *a, const B *b, real number) {
  with_operator(op, [=](auto f) {
    if (a && b)
      transform(count, out, f, a, b);
    else if (a)
      transform(
          count, out, [=](A value) { return f(value, number); }, a);
    else
      transform(
          count, out, [=](B value) { return f(number, value); }, b);
  });
}
