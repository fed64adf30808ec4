#include "unit.h"

#include "kernel/statement.h"
#include "kernel/unit.h"

#include <stdio.h>

static vk_unit unit;

static const char *scan(const char *text, bool for_cpu) {
  static vk_source_file files[] = {{"", {""}}, {"", {""}}};
  static const vk_source no_prelude = {.files = files, .count = 2, .prefix = "p"};
  vk_unit_request request = {&no_prelude, &variant, VK_LITERAL, "", for_cpu};
  vk_unit_free(&unit);
  SUCCEEDS(load(text) && SET_NONE() && vk_unit_build(&unit, request, &error));
  return unit.program.source.data;
}

// Kernels are listed as name(), tables as name, and those without a stub with a ? after them.
static void check_declared(const char *text, const char *expected) {
  vk_text found = {0};
  scan(text, false);
  for (int i = 0; i < unit.count; i++) {
    vk_declared declared = unit.declared[i];
    vk_text_printf(&found, "%s%s%s%s", i ? " " : "", declared.name,
                   declared.kind == VK_KERNEL ? "()" : "", declared.has_stub ? "" : "?");
  }
  ck_assert_str_eq(vk_text_string(&found), expected);
  vk_text_free(&found);
}

TEST(kernels_are_found_however_they_are_declared) {
  check_declared("__global__ void a() {} extern \"C\" __global__ void b(int x) { if (x) {} }\n"
                 "extern \"C\" { static void __global__ c() {} }\n"
                 "__global__ void __launch_bounds__(f(2), 1) d() {}\n"
                 "__global__ void later(); __global__ void later() {}",
                 "a() b() c() d() later()");
}

TEST(cpp_templates_wait_to_be_asked_for) {
  check_declared("template <class T> __global__ void a(T) {} namespace n { __global__ void b() {} }"
                 "template <int N> struct S {}; __global__ void c() {}",
                 "a()? n::b() c()");
}

TEST(comments_strings_and_macros_declare_nothing) {
  check_declared("// __global__ void a() {\n/* __global__ void b() { */\n"
                 "#define K(name) \\\n __global__ void name() {\n"
                 "__global__ void c() { f(\"}\\\"}\", '}', '\\'', 1'000); } __constant__ int d;",
                 "c() d");
}

TEST(two_heads_may_share_a_body) {
  check_declared("#if A\n__global__ void a(int) {\n#else\n__global__ void a(long) {\n#endif\n}\n"
                 "__global__ void b() {}",
                 "a() b()");
}

TEST(tables_are_found_however_they_are_declared) {
  check_declared("__constant__ int a[N], b[2][3] = {{1, 2}, {x, y}}, c = f(u, v), d;\n"
                 "__device__ __constant__ __align__(16) Table<int, 4> e;\n"
                 "__constant__ struct { int x, y; } g; extern __constant__ int h[];",
                 "a b c d e g");
}

TEST(variables_are_told_from_functions) {
  check_declared(
      "namespace a::b { inline namespace c { __device__ int x[2] = {f(1)}, y; } }\n"
      "namespace { __device__ P<int, 2> *z; } __device__ T operator<(T a, T b) {}\n"
      "__device__ int &f(int); __device__ __shared__ int s; struct S { __device__ S(); };"
      "__device__ void g() { static __device__ int own; }",
      "a::b::c::x a::b::c::y z");
}

TEST(overloads_get_no_second_stub) {
  check_declared("__global__ void a(int) {} __global__ void a(float) {}\n"
                 "#if A\n__global__ void b(int) {}\n#else\n__global__ void b(long) {}\n#endif",
                 "a() a()? b() b()");
}

TEST(fields_are_told_from_other_members) {
  CONTAINS(
      scan("struct S : public B<1, 2> { S() : a{1}, b(2) {} ~S(); static int n; using U = int;"
           "int a = f(1, 2), *b, c[N]; P<int, 2> d{}; bool operator<(S &) const { return 1; }"
           "enum class E : int { x, y } e; struct F; union { int g; float h; }; struct I {} i; };",
           false),
      "VK_FIELDS { VK_BASE( B<1, 2> ) VK_FIELD(a, 0) VK_FIELD(b, 0) VK_FIELD(c, 0) "
      "VK_FIELD(d, 0) VK_FIELD(e, 0) VK_FIELD(g, 1) VK_FIELD(h, 1) VK_FIELD(i, 0) }");
}

TEST(a_struct_with_a_field_that_cannot_be_named_is_not_described) {
  static const char *const members[] = {"int b : 2;", "int &b;", "int (*b)(int);",
                                        "MORE(b)",    "MORE;",   "virtual void f();"};
  for (int i = 0; i < VK_COUNT(members); i++) {
    char text[64];
    snprintf(text, sizeof text, "struct S { int a; %s };", members[i]);
    ck_assert_msg(!strstr(scan(text, false), "VK_FIELD"), "%s", members[i]);
  }
}

TEST(stubs_share_the_line_where_their_declaration_ends) {
  CONTAINS(scan("__constant__ int a[] = {1,\n2};\n__global__ void k() {\n}\nint x;", false),
           "2}; VK_VARIABLE(1, a)\n__global__ void k() {\n} VK_KERNEL(2, k)\nint x;");
}

TEST(shared_memory_is_rewritten_for_the_cpu_only) {
  const char *text = "extern __shared__ float tile[][8]; static __shared__ int n; static int m;";
  CONTAINS(scan(text, false), text);
  CONTAINS(scan(text, true), "static thread_local float (*const tile)[8] = vk_dynamic_shared();  "
                             "__shared__ int n; static int m;");
}

TEST(source_that_stops_short_is_left_to_the_compiler) {
  const char *text =
      "template <int N> __constant__ T<a> b[] = {1}; extern __shared__ int s[];\n"
      "namespace n { struct S : B<1> { int a = 1, b{2}; S() {} union { int c; }; }; }"
      "#if A\n__global__ void k(int (*f)[2]) { /* c */ g(\"s\\\\\", 'c'); }";
  for (size_t size = 0; size <= strlen(text); size++) {
    vk_text start = {0};
    vk_text_add(&start, text, size);
    CONTAINS(scan(start.data, false), "#line 1 \"t.cu\"");
    scan(start.data, true);
    vk_text_free(&start);
  }
}

TEST(parameters_are_named) {
  const char *parameters = "const float *__restrict__ in, Pair<int, 2> pair /* a, b */,"
                           "int, int last[N]";
  static const char *const names[] = {"in", "pair", "", "last", ""};
  for (int i = 0; i < VK_COUNT(names); i++)
    ck_assert_msg(vk_span_is(vk_parameter_name(parameters, i), names[i]), "%d", i);
}
