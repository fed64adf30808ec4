// Typed elements in device memory. Arrays may share their memory until one of them is written.
// The host program may write memory that is exposed to it unseen, so no two values may share that.
#pragma once

#include "device/device.h"

typedef struct vk_memory {
  vk_device *device;
  void *address;
  size_t bytes;
  int owners;
  int loans;               // to the host program, which keep it as its owners do
  vk_borrowed *borrowed;   // if it is the host program's
  struct vk_memory *whole; // if this is only a part of that, and one of its owners
  // Where this is set, the bytes lie on no device, and `address` is its context. They can only be
  // read, once, from front to back.
  bool (*read)(void *context, size_t offset, void *to, size_t bytes, vk_error *error);
} vk_memory;

typedef struct {
  vk_memory *memory; // NULL once freed
  vk_dtype dtype;
  size_t length;
} vk_array;

// The contents are undefined.
bool vk_array_make(vk_array *array, vk_device *device, vk_dtype dtype, size_t length,
                   vk_error *error);
vk_array vk_array_share(const vk_array *array);
// `length` elements from the byte `offset` on. They share the whole's memory where they can.
bool vk_array_part(vk_array *part, const vk_array *whole, vk_dtype dtype, size_t offset,
                   size_t length, vk_error *error);
bool vk_array_own(vk_array *array, vk_error *error); // call before writing; copies if shared
void vk_array_free(vk_array *array);

bool vk_array_can_borrow(const vk_device *device);
// A copy of `borrowed` ends in the device's list `returned`, unless this fails.
bool vk_array_borrow(vk_array *array, vk_device *device, vk_dtype dtype, size_t length,
                     void *address, vk_borrowed borrowed, vk_error *error);
vk_memory *vk_array_lend(vk_array *array); // which must have been through vk_array_own
void vk_memory_end_loan(vk_memory *memory);
bool vk_array_is_exposed(const vk_array *array);

// Offsets and sizes are in bytes, and are checked.
bool vk_array_holds(const vk_array *array, size_t offset, size_t bytes, vk_error *error);
bool vk_array_write(vk_array *array, size_t offset, const void *from, size_t bytes,
                    vk_error *error);
bool vk_array_read(const vk_array *array, size_t offset, void *to, size_t bytes, vk_error *error);
bool vk_array_copy(vk_array *to, size_t to_offset, const vk_array *from, size_t from_offset,
                   size_t bytes, vk_error *error);
bool vk_array_zero(vk_array *array, vk_error *error);
