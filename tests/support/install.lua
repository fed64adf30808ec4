-- Installations and checkouts, for the tests of packaging and of the manual.
local core = require("voxkiln.core")
local paths = require("voxkiln.base.paths")
local t = require("support.testing")

local install = {}

-- A checkout, or an unpacked archive. Both have README.md and docs/.
install.top = paths.folder(t.tests)

-- Runs a command that must succeed, with each %s filled by a quoted word. Returns its output.
function install.run(command, ...)
  local words = { ... }
  for i, word in ipairs(words) do
    words[i] = t.quote(word)
  end
  command = command:format(table.unpack(words))
  local status, output = t.shell(command)
  t.equal(status, 0, command .. "\n" .. output)
  return output
end

-- A host that only runs the archive may lack these. CI must not pass for that reason.
function install.need(...)
  for _, program in ipairs({ ... }) do
    if t.shell("command -v " .. t.quote(program)) ~= 0 then
      assert(not os.getenv("CI"), program .. " is not installed")
      t.skip(program .. " is not installed")
    end
  end
end

-- One that has the libraries in tests/requirements.txt.
local function find_python()
  local python = os.getenv("VOXKILN_TEST_PYTHON")
  if not python then
    assert(not os.getenv("CI"), "VOXKILN_TEST_PYTHON is not set")
    t.skip("VOXKILN_TEST_PYTHON names no Python with the peers")
  end
  return python
end

-- Runs a Python program, with each word as an argument. It must succeed. Returns its output.
function install.python(script, ...)
  return install.run(("%s "):rep(2 + select("#", ...)), find_python(), script, ...)
end

-- Shell commands that make it `python3`, with the package that was built beside the program. They
-- are fit for a format. Beside an archive there is none, so the wheel must have been installed.
function install.with_python()
  local exports = 'export PATH=%s:"$PATH" PYTHONPATH=%s:"${PYTHONPATH-}"\n'
  local package = paths.folder(t.program) .. "/python"
  return (exports:format(t.quote(paths.folder(find_python())), t.quote(package)):gsub("%%", "%%%%"))
end

-- The prefix of an installation of the program under test.
function install.prefix()
  local build = paths.folder(t.program)
  if not core.file_info(build .. "/cmake_install.cmake") then
    return paths.folder(build)
  end
  install.run("cmake --install %s --prefix %s", build, t.path("prefix"))
  return t.path("prefix")
end

-- Shell commands that make a prefix as easy to find as /usr/local is.
function install.exports(prefix)
  return ([[
    prefix=%s
    export PATH=$prefix/bin:$PATH CMAKE_PREFIX_PATH=$prefix PKG_CONFIG_PATH=$prefix/lib/pkgconfig
    export LD_RUN_PATH=$prefix/lib LUA_CPATH="$prefix/lib/lua/5.4/?.so" MANPATH=$prefix/share/man
  ]]):format(t.quote(prefix))
end

-- Clones what is committed. Its suite is cut down to the unit tests and one file, so that its own
-- `./dev test` does not run all of this again.
function install.clone(folder)
  install.need("git")
  if not core.file_info(install.top .. "/.git") then
    t.skip("this is not a git checkout")
  end
  install.run("git clone -q %s %s", "file://" .. install.top, folder)
  install.run("find %s -name '*_test.lua' ! -name table_test.lua -delete", folder .. "/tests")
  return folder
end

-- Call before a .deb goes into the system itself. Closing the result takes it out again.
function install.borrow_system()
  install.need("apt-get")
  if t.shell('[ "$(id -u)" = 0 ]') ~= 0 then
    t.skip("only root can install the .deb")
  elseif t.shell("dpkg-query -s voxkiln") == 0 then
    t.skip("a voxkiln package is installed, and this would remove it")
  end
  return setmetatable({}, {
    __close = function()
      install.run("dpkg --purge voxkiln")
    end,
  })
end

return install
