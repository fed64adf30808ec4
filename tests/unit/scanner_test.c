#include "unit.h"

#include "kernel/unit.h"

static vk_unit unit;

static const char *scan(const char *text, bool for_cpu) {
  static const vk_source no_prelude = {.whole.data = ""};
  vk_unit_free(&unit);
  SUCCEEDS(load(text) && SET_NONE() &&
           vk_unit_build(&unit, &no_prelude, for_cpu, &variant, VK_LITERAL, "", &error));
  return unit.text.data;
}

// Kernels are listed as name(), tables as name, and those without a stub with a ? after them.
static void check_declared(const char *text, const char *expected) {
  vk_text found = {0};
  scan(text, false);
  for (int i = 0; i < unit.count; i++) {
    vk_declared declared = unit.declared[i];
    vk_text_printf(&found, "%s%.*s%s%s", i ? " " : "", VK_SPAN(declared.name),
                   declared.is_kernel ? "()" : "", declared.has_stub ? "" : "?");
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

TEST(cpp_templates_and_namespaces_wait_to_be_asked_for) {
  check_declared("template <class T> __global__ void a(T) {} namespace n { __global__ void b() {} }"
                 "template <int N> struct S {}; __global__ void c() {}",
                 "a()? b()? c()");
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

TEST(stubs_share_the_line_where_their_declaration_ends) {
  CONTAINS(scan("__constant__ int a[] = {1,\n2};\n__global__ void k() {\n}\nint x;", false),
           "2}; VK_CONSTANT(0, a)\n__global__ void k() {\n} VK_KERNEL(1, k)\nint x;");
}

TEST(shared_memory_is_rewritten_for_the_cpu_only) {
  const char *text = "extern __shared__ float tile[][8]; static __shared__ int n; static int m;";
  CONTAINS(scan(text, false), text);
  CONTAINS(scan(text, true), "static thread_local float (*const tile)[8] = vk_dynamic_shared();  "
                             "__shared__ int n; static int m;");
}

TEST(source_that_stops_short_is_left_to_the_compiler) {
  const char *text = "template <int N> __constant__ T<a> b[] = {1}; extern __shared__ int s[];\n"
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
  vk_span parameters = vk_span_of("const float *__restrict__ in, Pair<int, 2> pair /* a, b */,"
                                  "int, int last[N]");
  static const char *const names[] = {"in", "pair", "", "last", ""};
  for (int i = 0; i < VK_COUNT(names); i++)
    ck_assert_msg(vk_span_is(vk_parameter_name(parameters, i), names[i]), "%d", i);
}
