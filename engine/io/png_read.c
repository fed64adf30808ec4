// libpng reports an error by longjmp. Each jump here lands in a function that only calls the one
// that does the work, and whatever needs freeing belongs to its caller.
#include "io/png_file.h"

#include "base/interrupt.h"
#include "io/transfer.h"

#include <errno.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

static void on_error(png_structp png, const char *message) {
  vk_error_set(png_get_error_ptr(png), VK_FAILED, "%s", message);
  png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message) {}

typedef struct {
  png_structp png;
  png_infop info;
  png_bytep rows;
} reader;

// Every row is decoded, wanted or not, because the checksum comes last.
static bool load_rows(reader *r, const vk_part *part, vk_sink *sink, vk_error *error) {
  size_t channel = *(const size_t *)part->source;
  png_read_info(r->png, r->info);
  png_set_packing(r->png);
  int passes = png_set_interlace_handling(r->png);
  png_read_update_info(r->png, r->info);

  vk_coding coding = {png_get_bit_depth(r->png, r->info) == 16 ? VK_U16 : VK_U8, VK_PLAIN, true};
  size_t height = png_get_image_height(r->png, r->info), bytes = png_get_rowbytes(r->png, r->info);
  size_t size = vk_sample_size(coding), stride = size * png_get_channels(r->png, r->info);
  size_t width = channel * size < stride ? bytes / stride : 0;
  if (!vk_part_check(part, coding.dtype, width, height, error))
    return false;
  size_t kept = passes > 1 ? height : 1; // interlacing comes back to each row
  if (!(r->rows = calloc(kept, bytes)))
    return vk_fail_host_memory(error);

  vk_window window = part->window;
  for (int pass = 1; pass <= passes; pass++)
    for (size_t y = 0; y < height; y++) {
      png_bytep row = r->rows + y % kept * bytes;
      png_read_row(r->png, row, NULL);
      bool is_wanted = pass == passes && y >= window.y && (y - window.y) % window.step_y == 0 &&
                       (y - window.y) / window.step_y < window.height;
      if (is_wanted ? !vk_sink_put(sink, coding, row + window.x * stride + channel * size,
                                   window.width, stride * window.step_x, error)
                    : !vk_keep_going(error))
        return false;
    }
  png_read_end(r->png, NULL);
  return true;
}

static bool try_to_load(reader *r, const vk_part *part, vk_sink *sink, vk_error *error) {
  if (setjmp(png_jmpbuf(r->png)))
    return vk_fail_within(error, "it is cut short or damaged: ");
  return load_rows(r, part, sink, error);
}

static bool decode(const vk_part *part, vk_sink *sink, vk_error *error) {
  FILE *file = fopen(part->path, "rbe");
  if (!file)
    return vk_fail(error, "%s", strerror(errno));
  reader r = {png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning)};
  r.info = png_create_info_struct(r.png);
  png_init_io(r.png, file);
  png_set_user_limits(r.png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  bool ok = r.info ? try_to_load(&r, part, sink, error) : vk_fail_host_memory(error);
  png_destroy_read_struct(&r.png, &r.info, NULL);
  free(r.rows);
  fclose(file);
  return ok;
}

bool vk_png_queue(vk_loader *loader, const char *path, size_t channel, vk_error *error) {
  return vk_loader_add(loader, (vk_job){decode, path, &channel, sizeof channel, 1, VK_WHOLE},
                       error);
}
