// Copies between packed elements and another library's view of any strides. Each thread takes
// elements in the packed order and finds their places in the view, which it moves byte by byte
// only where the view is unaligned.
//
// %param BYTES choice 1,2,4,8 -- of an element in the view
// %param FORM choice plain,half,bfloat = plain -- the last two are packed as f32
// %block 256
// %option one_thread
// %precompile BYTES=2 FORM=half
#include "loops.cuh"

constexpr int MOST_AXES = 8;

enum class Form { plain, half, bfloat };
constexpr Form FORM = Form::%(FORM)s;

using Element = Unsigned<%(BYTES)s>;
using Packed = Unsigned<FORM == Form::plain ? %(BYTES)s : 4>;

struct Layout {
  i64 first;
  int axes;
  i64 length[MOST_AXES], stride[MOST_AXES]; // fastest first, in bytes
};

__device__ i64 place_of(i64 index, const Layout &layout) {
  i64 place = layout.first;
  for (int axis = 0; axis < layout.axes; axis++) {
    place += index % layout.length[axis] * layout.stride[axis];
    index /= layout.length[axis];
  }
  return place;
}

__device__ int shift_of(int byte, bool is_swapped) {
  return 8 * (is_swapped ? int(sizeof(Element)) - 1 - byte : byte);
}

__device__ Element load(const u8 *view, i64 place, bool is_swapped) {
  if (!is_swapped && place % sizeof(Element) == 0)
    return *(const Element *)(view + place);
  Element element = 0;
  for (int byte = 0; byte < int(sizeof(Element)); byte++)
    element |= Element(view[place + byte]) << shift_of(byte, is_swapped);
  return element;
}

// Scaling by 2^112 moves the exponent to its bias in f32, and makes the subnormal halves normal.
__device__ Packed widen(Element element) {
  if constexpr (FORM == Form::half) {
    u32 sign = u32(element & 0x8000) << 16, rest = u32(element & 0x7fff) << 13;
    bool is_finite = (element & 0x7c00) != 0x7c00;
    return sign | (is_finite ? bit_cast<u32>(bit_cast<f32>(rest) * 0x1p112f) : rest | 0x7f800000);
  }
  return FORM == Form::bfloat ? Packed(u32(element) << 16) : element;
}

__global__ void gather(void *packed, i64 count, const u8 *view, Layout layout, bool is_swapped) {
  for_each_index(count, [&](i64 i) {
    ((Packed *)packed)[i] = widen(load(view, place_of(i, layout), is_swapped));
  });
}

// Only for the plain form. What has not changed stays, as another view may have written it.
__global__ void scatter(const void *packed, i64 count, u8 *view, Layout layout, bool is_swapped,
                        const void *before) {
  for_each_index(count, [&](i64 i) {
    if (((const Packed *)packed)[i] == ((const Packed *)before)[i])
      return;
    i64 place = place_of(i, layout);
    for (int byte = 0; byte < int(sizeof(Element)); byte++)
      view[place + byte] = u8(((const Packed *)packed)[i] >> shift_of(byte, is_swapped));
  });
}
