#include "modules/web/images.h"

#include <png.h>
#include <turbojpeg.h>

enum { LONGEST_SIDE = 16384 };

typedef struct {
  const unsigned char *pixels;
  int width, height, channels;
} image;

static image check_image(lua_State *L) {
  size_t size;
  const char *pixels = luaL_checklstring(L, 1, &size);
  lua_Integer width = luaL_checkinteger(L, 2), height = luaL_checkinteger(L, 3);
  luaL_argcheck(L, width > 0 && width <= LONGEST_SIDE, 2, "out of range");
  luaL_argcheck(L, height > 0 && height <= LONGEST_SIDE, 3, "out of range");
  size_t count = (size_t)(width * height);
  luaL_argcheck(L, size == count || size == 3 * count || size == 4 * count, 1,
                "neither grey, RGB nor RGBA of that size");
  return (image){(const unsigned char *)pixels, (int)width, (int)height, (int)(size / count)};
}

int vk_web_jpeg(lua_State *L) {
  image in = check_image(L);
  int quality = (int)luaL_checkinteger(L, 4);
  int format = in.channels == 1 ? TJPF_GRAY : in.channels == 3 ? TJPF_RGB : TJPF_RGBX;
  int sampling = in.channels == 1 ? TJSAMP_GRAY : TJSAMP_420;
  unsigned long size = tjBufSize(in.width, in.height, sampling);
  luaL_Buffer file;
  unsigned char *bytes = (unsigned char *)luaL_buffinitsize(L, &file, size);
  tjhandle coder = tjInitCompress();
  int failed = tjCompress2(coder, in.pixels, in.width, 0, in.height, format, &bytes, &size,
                           sampling, quality, TJFLAG_NOREALLOC | TJFLAG_FASTDCT);
  tjDestroy(coder);
  if (failed)
    vk_lua_fail(L, "cannot make a JPEG: %s", tjGetErrorStr2(NULL));
  luaL_pushresultsize(&file, size);
  return 1;
}

int vk_web_png(lua_State *L) {
  image in = check_image(L);
  png_image png = {
      .version = PNG_IMAGE_VERSION,
      .width = (png_uint_32)in.width,
      .height = (png_uint_32)in.height,
      .format = in.channels == 1   ? PNG_FORMAT_GRAY
                : in.channels == 3 ? PNG_FORMAT_RGB
                                   : PNG_FORMAT_RGBA,
      .flags = PNG_IMAGE_FLAG_FAST,
  };
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  luaL_Buffer file;
  char *bytes = luaL_buffinitsize(L, &file, size);
  if (!png_image_write_to_memory(&png, bytes, &size, 0, in.pixels, 0, NULL))
    vk_lua_fail(L, "cannot make a PNG: %s", png.message);
  luaL_pushresultsize(&file, size);
  return 1;
}
