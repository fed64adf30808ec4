// CUDA's atomics, fences and cache hints.
#pragma once

template <class T> struct vk_same { using type = T; };
#define VK_AS(T) typename vk_same<T>::type // takes no part in deducing T

template <class T, class F> inline T vk_atomic_update(T *address, F update) {
  T seen, wanted;
  __atomic_load(address, &seen, __ATOMIC_RELAXED);
  do
    wanted = update(seen);
  while (__builtin_memcmp(&seen, &wanted, sizeof(T)) &&
         !__atomic_compare_exchange(address, &seen, &wanted, true, __ATOMIC_SEQ_CST,
                                    __ATOMIC_RELAXED));
  return seen;
}

#define VK_ATOMIC_FETCH(name, builtin)                                                             \
  template <class T> inline T name(T *address, VK_AS(T) value) {                                   \
    return builtin(address, value, __ATOMIC_SEQ_CST);                                              \
  }
#define VK_ATOMIC_UPDATE(name, expression)                                                         \
  template <class T> inline T name(T *address, VK_AS(T) value) {                                   \
    return vk_atomic_update(address, [=](T old) -> T { return expression; });                      \
  }

VK_ATOMIC_FETCH(atomicSub, __atomic_fetch_sub)
VK_ATOMIC_FETCH(atomicAnd, __atomic_fetch_and)
VK_ATOMIC_FETCH(atomicOr, __atomic_fetch_or)
VK_ATOMIC_FETCH(atomicXor, __atomic_fetch_xor)
VK_ATOMIC_UPDATE(atomicMin, value < old ? value : old)
VK_ATOMIC_UPDATE(atomicMax, value > old ? value : old)
VK_ATOMIC_UPDATE(atomicInc, old >= value ? 0 : old + 1)
VK_ATOMIC_UPDATE(atomicDec, old == 0 || old > value ? value : old - 1)

// A template, so that it gives way to the one for doubles that many kernels bring for old cards.
template <class T> inline T atomicAdd(T *address, VK_AS(T) value) {
  if constexpr (T(0.5) == 0)
    return __atomic_fetch_add(address, value, __ATOMIC_SEQ_CST);
  else
    return vk_atomic_update(address, [=](T old) -> T { return old + value; });
}

template <class T> inline T atomicExch(T *address, VK_AS(T) value) {
  T old;
  __atomic_exchange(address, &value, &old, __ATOMIC_SEQ_CST);
  return old;
}

template <class T> inline T atomicCAS(T *address, VK_AS(T) expected, VK_AS(T) value) {
  __atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  return expected;
}

// The scopes only narrow or widen who is promised to see the change.
#define VK_ATOMIC_SCOPE(name, scope)                                                               \
  template <class T, class... V> inline T name##scope(T *address, V... values) {                   \
    return name(address, values...);                                                               \
  }
#define VK_ATOMIC_SCOPES(name) VK_ATOMIC_SCOPE(name, _block) VK_ATOMIC_SCOPE(name, _system)

VK_ATOMIC_SCOPES(atomicAdd)
VK_ATOMIC_SCOPES(atomicAnd)
VK_ATOMIC_SCOPES(atomicOr)
VK_ATOMIC_SCOPES(atomicXor)
VK_ATOMIC_SCOPES(atomicMin)
VK_ATOMIC_SCOPES(atomicMax)
VK_ATOMIC_SCOPES(atomicInc)
VK_ATOMIC_SCOPES(atomicDec)
VK_ATOMIC_SCOPES(atomicExch)
VK_ATOMIC_SCOPES(atomicCAS)

inline void __threadfence() {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
inline void __threadfence_block() {}
inline void __threadfence_system() {
  __threadfence();
}

#define VK_LOAD_HINT(name)                                                                         \
  template <class T> inline T name(const T *address) {                                             \
    return *address;                                                                               \
  }
#define VK_STORE_HINT(name)                                                                        \
  template <class T> inline void name(T *address, VK_AS(T) value) {                                \
    *address = value;                                                                              \
  }

VK_LOAD_HINT(__ldg)
VK_LOAD_HINT(__ldca)
VK_LOAD_HINT(__ldcg)
VK_LOAD_HINT(__ldcs)
VK_STORE_HINT(__stcg)
VK_STORE_HINT(__stcs)
