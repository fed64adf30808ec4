// Describes a kernel's arguments and a module's variables to the engine, which checks launches
// against them and fills in structs. The compiler works it out, so typedefs and macros cannot
// mislead it.
#pragma once

// The layout of vk_type in engine/kernel/module.h.
struct vk_type {
  unsigned char kind, dtype, count, is_const;
  unsigned bytes;
};

enum {
  vk_kind_numbers,
  vk_kind_bool,
  vk_kind_pointer,
  vk_kind_texture,
  vk_kind_struct,
  vk_kind_surface,
  vk_kind_half,
  vk_kind_bfloat
};
enum { vk_any_dtype = 255 };

// How an element of T is stored. Types that are not listed are opaque. These are enums because
// NVRTC would emit a variable for each static member.
template <class T, bool = __is_enum(T)> struct vk_element {
  enum { kind = vk_kind_struct, dtype = vk_any_dtype, count = 1 };
};
template <class T> struct vk_element<T, true> : vk_element<__underlying_type(T)> {};
template <class T> struct vk_element<const T, false> : vk_element<T> {};
template <class T> struct vk_element<volatile T, false> : vk_element<T> {};
template <class T> struct vk_element<const volatile T, false> : vk_element<T> {};

#define VK_ELEMENT(T, kind_, dtype_, count_)                                                       \
  template <> struct vk_element<T, false> {                                                        \
    enum { kind = kind_, dtype = dtype_, count = count_ };                                         \
  };
#define VK_NUMBERS(T, vector, dtype)                                                               \
  VK_ELEMENT(T, vk_kind_numbers, dtype, 1)                                                         \
  VK_ELEMENT(vector##2, vk_kind_numbers, dtype, 2)                                                 \
  VK_ELEMENT(vector##3, vk_kind_numbers, dtype, 3)                                                 \
  VK_ELEMENT(vector##4, vk_kind_numbers, dtype, 4)

VK_NUMBERS(unsigned char, uchar, 0)
VK_NUMBERS(signed char, char, 1)
VK_NUMBERS(unsigned short, ushort, 2)
VK_NUMBERS(short, short, 3)
VK_NUMBERS(unsigned, uint, 4)
VK_NUMBERS(int, int, 5)
VK_NUMBERS(unsigned long long, ulonglong, 6)
VK_NUMBERS(long long, longlong, 7)
VK_NUMBERS(float, float, 8)
VK_NUMBERS(double, double, 9)
VK_ELEMENT(char, vk_kind_numbers, 1, 1)
VK_ELEMENT(unsigned long, vk_kind_numbers, 6, 1)
VK_ELEMENT(long, vk_kind_numbers, 7, 1)
VK_ELEMENT(dim3, vk_kind_numbers, 4, 3)
VK_ELEMENT(bool, vk_kind_bool, 0, 1)
VK_ELEMENT(vk_texture, vk_kind_texture, vk_any_dtype, 1)
#if VK_NEEDS_SURFACES
VK_ELEMENT(vk_surface, vk_kind_surface, vk_any_dtype, 1)
#endif

template <class T> struct vk_array_element : vk_element<T> {};
template <class T, unsigned long N> struct vk_array_element<T[N]> : vk_array_element<T> {};

template <class T> struct vk_is_const {
  enum { value = 0 };
};
template <class T> struct vk_is_const<const T> {
  enum { value = 1 };
};

template <class T> struct vk_describe {
  using E = vk_array_element<T>;
  static constexpr vk_type vk_get() {
    return {E::kind, E::dtype, E::count, vk_is_const<T>::value, sizeof(T)};
  }
};
template <class T> struct vk_describe<T *> {
  using E = vk_array_element<T>;
  static constexpr vk_type vk_get() {
    return {vk_kind_pointer, E::dtype, E::count, vk_is_const<T>::value, sizeof(T *)};
  }
};

template <class T> struct vk_describe<T *const> : vk_describe<T *> {};
template <class T> struct vk_describe<T *__restrict__> : vk_describe<T *> {};
template <class T> struct vk_describe<T *const __restrict__> : vk_describe<T *> {};

// The layout of vk_node in engine/kernel/module.h.
struct vk_node {
  vk_type type;
  unsigned offset, length;
  unsigned short nodes;
  bool may_overlap, is_fixed;
  char name[44];
};

// Writes the trees of types or, without `nodes`, counts their nodes.
struct vk_walk {
  vk_node *nodes;
  unsigned count, room;
  bool is_blind; // the struct at hand has fields that cannot be named
};

// The engine puts the first into each struct, with the next two inside it; or else the last.
#define VK_FIELDS                                                                                  \
public:                                                                                            \
  template <class vk_S> static constexpr void vk_fields(vk_walk &vk_its)
#define VK_FIELD(name, may_overlap)                                                                \
  vk_add<decltype(vk_S::name), false>(vk_its, #name, VK_OFFSET(vk_S, name), may_overlap);
#define VK_BASE(...)                                                                               \
  vk_its.is_blind |= vk_fields_of<__VA_ARGS__, vk_S>::vk_add_to(vk_its) && !__is_empty(__VA_ARGS__);
#define VK_NO_FIELDS                                                                               \
public:                                                                                            \
  enum { vk_fields };

template <class T, bool IsArgument>
constexpr void vk_add(vk_walk &walk, const char *name, unsigned offset, bool may_overlap);

// T's fields, where they lie in S, which is T or is derived from it. True if they are unknown.
template <class T, class S = T, class = void> struct vk_fields_of {
  enum { known = 0 };
  static constexpr bool vk_add_to(vk_walk &) { return true; }
};
template <class T, class S>
struct vk_fields_of<T, S, decltype(T::template vk_fields<S>(*(vk_walk *)0))> {
  enum { known = 1 };
  static constexpr bool vk_add_to(vk_walk &walk) { return T::template vk_fields<S>(walk), false; }
};

// What is below a type's node. Only an argument's pointer is followed, for lists may be linked.
template <class T, bool IsArgument> struct vk_below {
  static constexpr unsigned vk_add_to(vk_walk &walk) {
    if constexpr (int(vk_element<T>::kind) == vk_kind_struct)
      vk_fields_of<T>::vk_add_to(walk);
    return 0;
  }
};
template <class T, unsigned long N, bool IsArgument> struct vk_below<T[N], IsArgument> {
  static constexpr unsigned vk_add_to(vk_walk &walk) {
    return vk_add<T, false>(walk, "", 0, false), N;
  }
};
template <class T> struct vk_below<T *, true> {
  static constexpr unsigned vk_add_to(vk_walk &walk) {
    if constexpr (vk_fields_of<T>::known || int(vk_element<T>::kind) > vk_kind_surface)
      vk_add<T, false>(walk, "", 0, false);
    return 0;
  }
};

template <class T, bool IsArgument>
constexpr void vk_add(vk_walk &walk, const char *name, unsigned offset, bool may_overlap) {
  vk_node node = {vk_describe<T>::vk_get(), offset, 0, 0, may_overlap, vk_is_const<T>::value};
  vk_walk below = {walk.nodes, walk.count + 1, walk.room};
  node.length = vk_below<T, IsArgument>::vk_add_to(below);
  node.nodes = below.is_blind ? 1 : below.count - walk.count;
  for (int i = 0; name[i] && i < 43; i++)
    node.name[i] = name[i];
  if (walk.count < walk.room)
    walk.nodes[walk.count] = node;
  walk.count += node.nodes;
}

template <int N> struct vk_forest {
  unsigned trees, count;
  vk_node nodes[N + 1];
};

template <class... T> constexpr unsigned vk_add_all(vk_walk walk) {
  return (vk_add<T, true>(walk, "", 0, false), ...), walk.count;
}

template <class... T> struct vk_trees {
  enum { vk_nodes = vk_add_all<T...>({}) };
  static constexpr vk_forest<vk_nodes> vk_get() {
    vk_forest<vk_nodes> forest = {sizeof...(T), vk_nodes};
    vk_add_all<T...>({forest.nodes, 0, vk_nodes});
    return forest;
  }
};

template <class F> struct vk_function;
template <class... A> struct vk_function<void (*)(A...)> : vk_trees<A...> {
  static_assert(sizeof...(A) <= 64, "a kernel may take at most 64 arguments");
};
