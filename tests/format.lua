-- lua-language-server tests/format.lua <INPUT >OUTPUT
--
-- Formats Lua by the .editorconfig of the current folder. The language server runs this script, as
-- it has the formatter built in, but no command for it.
local code_format = require("code_format")

local CREATED = 1 -- the kind of update to the settings

assert(code_format.update_config(CREATED, "/", ".editorconfig"))
local ok, formatted = code_format.format("/input.lua", io.read("a"), {})
assert(ok, "the formatter cannot parse this")
io.write(formatted)
