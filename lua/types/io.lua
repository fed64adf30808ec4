---@meta
-- The functions that engine/bind adds to voxkiln.core for the file formats.

---@class Output a file that appears when committed; closing it before that leaves nothing
---@class Loader fills an array with the planes that are queued; close it when done

---@class TiffFile close it when done

---@class TiffPage
---@field offset integer of its directory
---@field data_offset integer of its samples if they are stored as they are, else 0
---@field is_contiguous boolean all of them follow from there
---@field width integer
---@field height integer
---@field block_height integer of a strip or a tile
---@field samples integer
---@field dtype string
---@field form? "half"
---@field is_thumbnail boolean
---@field is_rgb boolean
---@field is_big_endian boolean
---@field x_resolution number pixels a unit, or 0
---@field y_resolution number
---@field resolution_unit integer 1 none, 2 inch, 3 centimetre
---@field description? string
---@field orientation integer 1 if its first row is the top and its first column the left
---@field has_loose_predictor boolean it names one that its compression does not define
---@field maker? string whose private tags hold its pixel size
---@field problem? string why it cannot be read

---@class XmlElement
---@field name string without its namespace
---@field attributes table<string, string>
---@field depth integer 1 for the root
---@field text? string if it has no children

---@class NiftiFields: integer[] the lengths of its axes
---@field version integer 0 for Analyze
---@field type string as UINT16
---@field offset integer
---@field unit integer
---@field big_endian boolean
---@field is_placed boolean it has an sform or a qform
---@field slope number
---@field intercept number
---@field pixdim number[] as stored, for x, y, z and time
---@field time_unit integer
---@field has_sform boolean
---@field has_mirrored_qform boolean it is a mirror image of the sform
---@field has_originator boolean it is Analyze, with SPM's origin
---@field matrix number[] three rows of four, from voxels to the world

---@class Dataset: integer[] its shape; or a group
---@field name string
---@field identity string which its other names share
---@field is_group boolean
---@field is_link? boolean a soft or an external one
---@field lost_file? string it is a link into this file, which is missing or lacks it

---@class Hdf5Data: RawData its offset is -1 unless its voxels follow one another
---@field chunk integer[] the shape of one, if it has them
---@field sources string the files that a virtual dataset is made of, each with a NUL after it

---@class Hdf5Module
---@field items fun(path: string, group: string): Dataset[] with names from that group
---@field find fun(path: string, name: string): Dataset?
---@field describe fun(path: string, name: string): Hdf5Data
---@field values fun(path: string, name: string, attribute?: string): string|number[]|nil
---@field queue fun(loader: Loader, path: string, name: string, planes: table, ...: integer[])
---@field output fun(output: Output, array: Elements, fields: table, size_and_grid: number[])

---@class ZipModule
---@field read fun(path: string, name: string): string? nil if it has none, in any case of letters
---@field output fun(output: Output, entries: {name: string, text?: string, draft?: Output}[])

---@class OleFile it closes when it is collected

-- The names of a path are parted by backslashes, and their case counts.
---@class OleModule
---@field open fun(path: string): OleFile? nil if it is damaged
---@field list fun(file: OleFile, folder: string): table<string, integer> the bytes of each item
---@field read fun(file: OleFile, name: string, size: integer): string? nil if it is damaged
---@field queue fun(loader: Loader, file: OleFile, path: string, name: string, width: integer)

---@class DicomModule
---@field elements fun(path: string): string as engine/modules/dicom/protocol.h says
---@field queue fun(loader: Loader, path: string, frames: Frame[], sample: integer)

---@class Core
---@field nifti_read fun(path: string): NiftiFields
---@field nifti_pack fun(fields: table): string
---@field output_open fun(path: string): Output
---@field output_write fun(output: Output, bytes: string)
---@field output_array fun(output: Output, array: Elements, gzip?: boolean, prefix?: string)
---@field output_blocks fun(output: Output, array: Elements) compressed, as VTK has them
---@field output_commit fun(output: Output)
---@field loader_open fun(array: Elements, window: table<string, integer>): Loader
---@field loader_run fun(loader: Loader)
---@field queue_raw fun(loader: Loader, data: RawData, size: integer, start: integer, ...: any)
---@field tiff_open fun(path: string): TiffFile
---@field tiff_pages fun(file: TiffFile): TiffPage[] once for each opening
---@field queue_tiff fun(loader: Loader, page: Page, sample: integer)
---@field output_tiff fun(output: Output, array: Elements|Picture, stack: table)
---@field write_tiffs fun(files: table[]) at once; each is a stack, with `path` and `pixels`
---@field write_pngs fun(files: {path: string, pixels: Elements, width: integer, height: integer}[])
---@field check_index fun(data: RawData, size: integer): boolean if it has one, which must fit
---@field queue_png fun(loader: Loader, path: string, channel: integer)
---@field output_png fun(output: Output, array: Elements|Picture, width: integer, height: integer)
---@field decode_text fun(path: string, bytes: string): string UTF-16 as UTF-8; the rest as it is
---@field output_unpacked fun(output: Output, data: {path: string, codec: string, offset: integer})
---@field read_decoded fun(data: RawData, size: integer, dtype: string): string from its start
---@field replace_folder fun(made: string, path: string) what was at `path` ends up at `made`
---@field parse_xml fun(text: string): XmlElement[]?, string? in the order of their start tags
