-- Writes Zeiss files: OLE containers in which every stream has whole sectors.
local files = require("io.files")

local zeiss = {}

local SECTOR, FREE, END, TABLE = 512, -1, -2, -3

local function padded(bytes, filler)
  return bytes .. (filler or "\0"):rep(- #bytes % SECTOR)
end

-- The root, and then every folder and stream. An item's siblings hang to its right.
local function tree_of(streams)
  local items, names = { { name = "Root Entry", kind = 5 } }, {}
  local by_path = { [""] = items[1] }
  for path in pairs(streams) do
    names[#names + 1] = path
  end
  table.sort(names)
  for _, path in ipairs(names) do
    local folder = ""
    for name in path:gmatch("[^/]+") do
      local own, parent = folder == "" and name or folder .. "/" .. name, by_path[folder]
      if not by_path[own] then
        local bytes = streams[own]
        by_path[own] = { name = name, kind = bytes and 2 or 1, bytes = bytes, right = parent.child }
        items[#items + 1], parent.child = by_path[own], #items
      end
      folder = own
    end
  end
  return items
end

local function container(streams)
  local body, links, entries = {}, {}, {}
  local function store(bytes)
    local first, count = #links, #padded(bytes) // SECTOR
    for i = 1, count do
      links[first + i] = i == count and END or first + i
    end
    body[#body + 1] = padded(bytes)
    return first
  end
  for i, item in ipairs(tree_of(streams)) do
    entries[i] = ("<c64 I2 B B i4 i4 i4 c36 i4 i8"):pack((item.name:gsub(".", "%0\0")),
      2 * #item.name + 2, item.kind, 1, FREE, item.right or FREE, item.child or FREE, "",
      item.bytes and store(item.bytes) or END, #(item.bytes or ""))
  end
  local directory, tables = store(table.concat(entries)), {}
  for i = 1, #links // 127 + 1 do
    tables[i], links[#links + 1] = #links, TABLE
  end
  local head = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
    .. ("<c16 I2 I2 I2 I2 I2 c10 i4 i4 i4 i4 i4 i4 i4 i4"):pack("", 0x3e, 3, 0xfffe, 9, 6, "",
      #tables, directory, 0, 0, END, 0, END, 0)
  return padded(head .. files.pack("<i4", tables), "\xff") .. table.concat(body)
    .. padded(files.pack("<i4", links), "\xff")
end

function zeiss.floats(...)
  return files.pack("<f", { ... })
end

function zeiss.integer(value)
  return files.pack("<i4", { value })
end

-- The bytes of a file with a u16 volume's slices. `others` adds streams, and false removes one.
function zeiss.file(images, others)
  local size, bytes = images.size, files.pack("<I2", images:totable())
  local streams = {
    ["ImageInfo/ImageWidth"] = zeiss.integer(size.x),
    ["ImageInfo/ImageHeight"] = zeiss.integer(size.y),
    ["ImageInfo/NoOfImages"] = zeiss.integer(size.z),
    ["ImageInfo/DataType"] = zeiss.integer(5),
    ["ImageInfo/PixelSize"] = zeiss.floats(2.5),
  }
  local plane = 2 * size.x * size.y
  for z = 0, size.z - 1 do
    local name = ("ImageData%d/Image%d"):format(z // 100 + 1, z + 1)
    streams[name] = bytes:sub(z * plane + 1, (z + 1) * plane)
  end
  for name, value in pairs(others or {}) do
    streams[name] = value or nil
  end
  return container(streams)
end

return zeiss
