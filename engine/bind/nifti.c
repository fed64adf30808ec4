// NIfTI headers, through nifti_clib. It is given only their bytes: left to open a file, it would
// take a.nii for a.nii.gz if both were there.
#include "bind/io.h"

#include <errno.h>
#include <math.h>
#include <nifti2_io.h>
#include <zlib.h>

typedef union {
  nifti_1_header one;
  nifti_2_header two;
  nifti_analyze75 analyze;
} either_header;

enum { ORIGINATOR = 253 }; // where an Analyze header has it

// What a nifti_image does not keep.
typedef struct {
  int version;
  double pixdim[4];
  bool has_originator;
} extras;

// SPM keeps a scale and an origin in fields that Analyze leaves unused.
static void take_spm_fields(const nifti_analyze75 *header, nifti_image *image, extras *more) {
  nifti_analyze75 own = *header;
  int16_t origin[3];
  memcpy(origin, (const char *)header + ORIGINATOR, sizeof origin);
  if (image->byteorder != nifti_short_order()) {
    nifti_swap_as_analyze(&own);
    nifti_swap_2bytes(3, origin);
  }
  image->scl_slope = isfinite(own.funused1) ? own.funused1 : 0;
  image->scl_inter = isfinite(own.funused2) ? own.funused2 : 0;
  more->has_originator = origin[0] || origin[1] || origin[2];
  for (int k = 0; k < 3; k++) // other programs put a name there
    more->has_originator &= abs(origin[k]) <= 2 * image->dim[k + 1];
}

// The library puts 1 for a pixdim that is 0, and in a qform for one that is negative.
static void take_pixdim(either_header header, nifti_image *image, extras *more) {
  if (image->byteorder != nifti_short_order())
    swap_nifti_header(&header, more->version == 2 ? 2 : 1);
  for (int k = 0; k < 4; k++)
    more->pixdim[k] = more->version == 2 ? header.two.pixdim[k + 1] : header.one.pixdim[k + 1];
  image->qto_xyz = nifti_quatern_to_dmat44(
      image->quatern_b, image->quatern_c, image->quatern_d, image->qoffset_x, image->qoffset_y,
      image->qoffset_z, fabs(image->dx), fabs(image->dy), fabs(image->dz), image->qfac);
}

static nifti_image *read_header(const char *path, extras *more, vk_error *error) {
  either_header header;
  gzFile file = gzopen(path, "rbe"); // which reads a plain file too
  if (!file) {
    vk_error_set(error, VK_FAILED, "%s", strerror(errno));
    return NULL;
  }
  int size = gzread(file, &header, sizeof header);
  gzclose(file);
  nifti_set_debug_level(0);
  more->version =
      size < (int)sizeof header.one ? -1 : nifti_header_version((char *)&header, (size_t)size);
  if (more->version < 0 || (more->version == 2 && size < (int)sizeof header.two)) {
    vk_error_set(error, VK_FAILED, "it is not a NIfTI file, or is cut short within its header");
    return NULL;
  }
  nifti_image *image = more->version == 2 ? nifti_convert_n2hdr2nim(header.two, NULL)
                                          : nifti_convert_n1hdr2nim(header.one, NULL);
  if (!image) {
    vk_error_set(error, VK_FAILED, "its header has an impossible size or data type");
    return NULL;
  }
  take_pixdim(header, image, more);
  if (more->version == 0)
    take_spm_fields(&header.analyze, image, more);
  return image;
}

static bool is_mirrored(const nifti_dmat44 *matrix) {
  nifti_dmat33 axes;
  for (int row = 0; row < 3; row++)
    memcpy(axes.m[row], matrix->m[row], sizeof axes.m[row]);
  return nifti_dmat33_determ(axes) < 0;
}

static int nifti_read(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  vk_error error;
  extras more = {0};
  nifti_image *parsed = read_header(path, &more, &error);
  vk_lua_check_read(L, parsed, path, &error);
  nifti_image image = *parsed;
  nifti_image_free(parsed);

  lua_newtable(L);
  for (int i = 1; i <= image.ndim && i < VK_COUNT(image.dim); i++) {
    lua_pushinteger(L, image.dim[i]);
    lua_rawseti(L, -2, i);
  }
  vk_lua_set_integer(L, "version", more.version);
  vk_lua_set_string(L, "type", nifti_datatype_string(image.datatype));
  vk_lua_set_integer(L, "offset", image.iname_offset);
  vk_lua_set_integer(L, "unit", image.xyz_units);
  vk_lua_set_integer(L, "time_unit", image.time_units);
  vk_lua_set_flag(L, "big_endian", image.byteorder != nifti_short_order());
  vk_lua_set_flag(L, "is_placed", image.sform_code > 0 || image.qform_code > 0);
  vk_lua_set_flag(L, "has_sform", image.sform_code > 0);
  vk_lua_set_flag(L, "has_mirrored_qform",
                  image.sform_code > 0 && image.qform_code > 0 &&
                      is_mirrored(&image.sto_xyz) != is_mirrored(&image.qto_xyz));
  vk_lua_set_flag(L, "has_originator", more.has_originator);
  vk_lua_push_numbers(L, more.pixdim, 4);
  lua_setfield(L, -2, "pixdim");
  vk_lua_set_number(L, "slope", image.scl_slope);
  vk_lua_set_number(L, "intercept", image.scl_inter);
  vk_lua_push_numbers(L, (double *)(image.sform_code > 0 ? &image.sto_xyz : &image.qto_xyz), 12);
  lua_setfield(L, -2, "matrix");
  return 1;
}

static void place(nifti_image *image, bool is_rigid) {
  nifti_dmat44_to_quatern(image->sto_xyz, &image->quatern_b, &image->quatern_c, &image->quatern_d,
                          &image->qoffset_x, &image->qoffset_y, &image->qoffset_z, &image->dx,
                          &image->dy, &image->dz, &image->qfac);
  image->sform_code = NIFTI_XFORM_SCANNER_ANAT;
  image->qform_code = is_rigid ? NIFTI_XFORM_SCANNER_ANAT : NIFTI_XFORM_UNKNOWN;
}

// Takes a table as nifti_read gives. Returns the header, and the four bytes that say it ends there.
static int nifti_pack(lua_State *L) {
  int64_t dim[8] = {3, 1, 1, 1, 1, 1, 1, 1};
  nifti_dmat44 matrix = {.m[3][3] = 1};
  vk_lua_store_list(L, 1, 0, 3, VK_I64, dim + 1);
  lua_getfield(L, 1, "matrix");
  vk_lua_store_list(L, lua_gettop(L), 0, 12, VK_F64, &matrix);
  int type = nifti_datatype_from_string(vk_lua_string_field(L, 1, "type"));
  nifti_image *made = nifti_make_new_nim(dim, type, false);
  if (!made)
    vk_lua_fail(L, "out of host memory");
  nifti_image image = *made;
  nifti_image_free(made);

  bool is_second = vk_lua_size_field(L, 1, "version") == 2,
       is_pair = vk_lua_flag_field(L, 1, "is_pair");
  size_t size = (is_second ? sizeof(nifti_2_header) : sizeof(nifti_1_header)) + 4;
  image.nt = image.nu = image.nv = image.nw = 1;
  image.sto_xyz = matrix;
  image.xyz_units = (int)vk_lua_size_field(L, 1, "unit");
  image.iname_offset = is_pair ? 0 : (int64_t)size;
  image.nifti_type = is_second ? NIFTI_FTYPE_NIFTI2_1 + is_pair : NIFTI_FTYPE_NIFTI1_1 + is_pair;
  place(&image, vk_lua_flag_field(L, 1, "is_rigid"));
  either_header header[2] = {0};
  if (is_second ? nifti_convert_nim2n2hdr(&image, &header->two)
                : nifti_convert_nim2n1hdr(&image, &header->one))
    vk_lua_fail(L, "the volume does not fit a NIfTI header");
  if (is_second) // the library leaves out the bytes that detect a transfer as text
    memcpy(header->two.magic, is_pair ? "ni2\0\r\n\032\n" : "n+2\0\r\n\032\n",
           sizeof header->two.magic);
  lua_pushlstring(L, (char *)header, size);
  return 1;
}

void vk_bind_nifti(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"nifti_read", nifti_read},
      {"nifti_pack", nifti_pack},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
}
