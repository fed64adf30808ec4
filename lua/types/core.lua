---@meta voxkiln.core
-- The C module in engine/bind. Offsets and sizes are in bytes. Where an Array is taken, a Volume
-- will do.

---@class DeviceInfo
---@field kind "cuda"|"cpu"|"emulate"
---@field target string
---@field name string
---@field index integer
---@field processors integer
---@field memory integer
---@field shared_memory integer

---@class Stats
---@field compiles integer
---@field cache_hits integer
---@field launches integer
---@field bytes_in_use integer
---@field peak_bytes integer

---@class CacheEntry
---@field path string
---@field bytes integer
---@field used integer
---@field writable boolean
---@field target? string
---@field label? string nil if the entry is damaged
---@field compiler? string

---@class TemplateParameter
---@field name string
---@field type string
---@field late boolean
---@field choices? string
---@field default? string

---@class Progress

---@alias Elements Array|Volume

---@class Core
---@field version string
---@field cores integer
---@field libraries string the folder of the engine and its modules
---@field Array Class
---@field Kernel Class
---@field Texture Class
---@field configure fun(settings: table)
---@field device fun(): DeviceInfo
---@field sync fun()
---@field seconds fun(): number
---@field stats fun(reset_peak?: boolean): Stats
---@field can_compile fun(target: string): boolean, string?
---@field anchor fun(f: function): function the same, but a tail call to it keeps its caller's frame
---@field note fun(text: string)
---@field warn fun(text: string)
---@field slip_distance fun(typed: string, name: string): integer?
---@field format_size fun(bytes: number): string
---@field format_number fun(number: number, as_f32?: boolean): string
---@field progress fun(label: string, total: integer): Progress close it when done
---@field progress_update fun(progress: Progress, done: integer)
---@field encode fun(dtype: string, value: number): string
---@field array_new fun(dtype: string, length: integer): Array
---@field array_free fun(array: Array)
---@field array_info fun(array: Array): string, integer, boolean
---@field array_share fun(array: Elements, dtype?: string): Array
---@field array_zero fun(array: Elements)
---@field array_copy fun(to: Elements, at: integer, from: Elements, from_at: integer, size: integer)
---@field array_write fun(array: Elements, offset: integer, bytes: string)
---@field array_read fun(array: Elements, offset: integer, size: integer): string
---@field array_get fun(array: Elements, index: integer): number
---@field array_from_list fun(array: Elements, list: number[])
---@field array_to_list fun(array: Elements): number[]
---@field texture_new fun(array: Elements, ...: any): Texture
---@field template_load fun(name: string, text?: string, folder?: string): userdata
---@field template_info fun(template: userdata): TemplateParameter[], string[]
---@field template_hash fun(template: userdata): string of its text and its includes
---@field template_fill fun(template: userdata, params: table, is_literal: boolean): string
---@field template_ptx fun(template: userdata, params: table, ...: any): string
---@field precompile fun(recipes: any[][], jobs: integer): table<integer, string>
---@field kernel_open fun(template: userdata, params: table, entry: string): Kernel, string, boolean, string
---@field kernel_compiler fun(): string? that made the kernel which was loaded last
---@field kernel_launch fun(kernel: Kernel, shape: Shape, ...: any)
---@field kernel_constant fun(kernel: Kernel, name: string, data: any)
---@field cache_entries fun(): CacheEntry[]
---@field cache_trim fun(cap: integer)
---@field cache_get_winner fun(key: string): string?
---@field cache_put_winner fun(key: string, winner: string, label: string): string? why it failed
---@field file_info fun(path: string): ("file"|"folder"|"other")?, any its size, or why not
---@field list_folder fun(path: string): string[]?, string?
---@field glob fun(pattern: string): string[]
---@field real_path fun(path: string): string?
---@field make_folders fun(path: string)
---@field write_file fun(path: string, bytes: string) whole or not at all
local core = {}

return core
