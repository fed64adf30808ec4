local exchange = require("io.exchange")
local files = require("io.files")
local t = require("support.testing")
local vox = require("voxkiln")

local amira, edit = exchange.amira, exchange.edit
local LITTLE = "BINARY-LITTLE-ENDIAN"
local RAMP, LABELS = files.ramp(10, 12, 300), { 0, 0, 0, 0, 0, 1, 2, 200, 10, 10, 10, 10 }
local RUNS = "\5\0\x83\1\2\200\4\10"
local BYTES = amira(LITTLE, "Lattice { byte Data } @1", files.pack("B", LABELS))

local function encoded(form, declared, encoding, data, parameters)
  local block = ("Lattice { %s } @1(%s,%d)"):format(declared, encoding, #data)
  return amira(form, block, data, parameters)
end

t.once("each encoding and byte order: whole, in part and streamed", function()
  local little, big = files.pack("<I2", RAMP), files.pack(">f", RAMP)
  for i, case in ipairs({
    { amira(LITTLE, "Lattice { ushort Data } @1", little), "u16", RAMP },
    { amira("3D BINARY", "Lattice { float ScalarField } = @1", big), "f32", RAMP },
    { amira("3D ASCII", "Lattice { int Data } @1", table.concat(RAMP, " \n")), "i32", RAMP },
    { encoded(LITTLE, "short Data", "HxZip", exchange.zlib(little)), "i16", RAMP },
    { encoded("BINARY", "float Data", "HxZip", exchange.zlib(big)), "f32", RAMP },
    { encoded("BINARY", "byte Labels", "HxByteRLE", RUNS), "u8", LABELS },
    { encoded(LITTLE, "ushort Labels", "HxByteRLE", "\x98" .. little), "u16", RAMP },
  }) do
    local v, all = files.remarked(nil, "a.am", case[1]), case[3]
    t.equal({ v.dtype, v }, { case[2], all }, i)
    t.equal(exchange.place(v),
      {
        { 3, 2, 2 },
        { 0.5, 2, 4 },
        { 10, -2, 5 },
        exchange.STRAIGHT,
        "none",
      })
    for _, stream in ipairs({ false, true }) do
      local part = files.read("a.am", case[1], { from = { 1, 0, 1 }, stream = stream })
      t.equal(part:load(), { all[8], all[9], all[11], all[12] }, i)
    end
    t.equal(vox.info(t.path("a.am")).dtype, case[2])
    files.refuses("cut.am", case[1]:sub(1, -8), "cut short")
  end
end)

t.once("a label field as Avizo saves it", function()
  local parameters = [[
    Materials {
        Exterior { Id 1 }
        Material2 {
            Id 7,
            Name "Kn]] .. "\xf6" .. [[chel # 1 }",
            Color 0.8 0.16 0.16
        }
        Pore { }
    }
    HistoryLogHead {
        ModuleState "set a \"{\"
define Lattice 9 9 9",
        Before { BoundingBox 0 1 0 1 0 1, CoordType "stacked" }
    }
    # BoundingBox 0 7 0 7 0 7
    Units { Coordinates "]] .. "\xb5m" .. [[" }]]
  local text = edit(encoded(LITTLE, "byte Labels", "HxByteRLE", RUNS, parameters), "AmiraMesh",
    "Avizo")
  local head, data = text:match("^(.*\n@1\n)(.*)")
  for _, saved in ipairs({ text, "\u{feff}" .. head:gsub("\n", "\r\n") .. data }) do
    local v = files.remarked("0 Exterior, 1 Kn\u{f6}chel # 1 }, 2 Pore", "a.am", saved)
    t.equal({ v, v.spacing, v.unit }, { LABELS, { 0.5, 2, 4 }, "um" })
  end
  t.equal(
    files.remarked(nil, "a.am", edit(BYTES, "Content", 'Folder "C:\\scans\\",\nContent')).origin.x,
    10)
end)

t.once("a transform, a slice, and no box", function()
  local matrix = "TransformationMatrix 0 2 0 0 -1 0 0 0 0 0 1 0 100 200 300 1,\nContent"
  local v = files.remarked(nil, "a.am", edit(BYTES, "Content", matrix))
  t.equal({ v.spacing, v.origin, v.direction },
    { { 1, 2, 4 }, { 102, 220, 305 }, { { 0, 1, 0 }, { -1, 0, 0 }, { 0, 0, 1 } } })
  local flat = files.remarked(nil, "a.am", edit(edit(BYTES, "3 2 2", "3 4"), "-2 0 5 9", "0 6"))
  t.equal({ flat.size, flat.spacing }, { { 3, 4, 1 }, { 0.5, 2, 1 } })
  local bare = files.remarked("spacing=", "a.am", edit(BYTES, "BoundingBox", "Box"))
  t.equal(bare.spacing, { 1, 1, 1 })
  files.remarked("7 bytes more", "a.am", edit(BYTES, "3 2 2", "3 2 1"))
end)

t.once("several blocks are series, and components are channels", function()
  local blocks = "Lattice { byte Labels } @1%s\nLattice { short Probability } @2\n"
    .. "Lattice { byte[2] Pair } @3"
  local pairs_of = files.ramp(1, 24)
  local shorts = ("\n@3\n"):rep(6) -- which only look like the next block
  for _, text in ipairs({
    amira(LITTLE, blocks:format("(HxByteRLE,8)"),
      RUNS .. "\n@2\n" .. shorts .. "\n@3\n" .. files.pack("B", pairs_of)),
    amira("ASCII", blocks:format(""), ("%s\n\n@2\n%s\n\n@3\n%s"):format(table.concat(LABELS, "\n"),
      table.concat(RAMP, "\n"), table.concat(pairs_of, " "))),
  }) do
    files.refuses("a.am", text, "3 series", "series=1  Probability", "series=2  Pair")
    t.equal(files.remarked(nil, "a.am", text, { series = 0 }), LABELS)
    t.equal(files.remarked(nil, "a.am", text, { series = 2, channel = 1 }), files.ramp(2, 12, 2))
  end
end)

t.once("files that cannot be read", function()
  local flipped = edit(exchange.zlib("abcdefghijkl"), "k", "K")
  for _, case in ipairs({
    { "bin_PROGRAMS = a\n", "AmiraMesh" },
    { "# HyperSurface 0.1 BINARY\n", "HyperSurface" },
    { BYTES:sub(1, 90), "cut short" },
    { edit(BYTES, "define Lattice", "define Markers"), "no Lattice" },
    { edit(BYTES, '"uniform"', '"rectilinear"'), "rectilinear" },
    { edit(BYTES, "{ byte", "{ complex"), "complex" },
    { edit(BYTES, "3 2 2", "3000 2000 2000"), "cut short" },
    { edit(BYTES, "5 9,", "5,"), "BoundingBox" },
    { encoded(LITTLE, "byte Data", "HxLZ4", RUNS), "HxLZ4" },
    { edit(encoded(LITTLE, "byte Data", "HxByteRLE", RUNS), "3 2 2", "300 200 2"), "cannot hold" },
    { encoded(LITTLE, "byte Data", "HxByteRLE", "\5\0"), "cut short" },
    { encoded(LITTLE, "byte Data", "HxZip", flipped), "damaged" },
    { amira(LITTLE, "Lattice { ushort Labels } @1(HxByteRLE,2)", "\12\0\1\0"), "runs of ushort" },
  }) do
    files.refuses("a.am", case[1], case[2])
  end
end)
