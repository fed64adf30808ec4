-- Tab-separated values, which are only read. The reader of CSV finds the separator.
---@type Format
return { name = "TSV", extensions = { "tsv" }, read = require("voxkiln.io.formats.csv").read }
