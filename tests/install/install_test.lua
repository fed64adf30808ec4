-- An installation, as its users meet it. docs/embedding.md builds the C example against one too.
local engine = require("support.engine")
local files = require("io.files")
local install = require("support.install")
local t = require("support.testing")
local vox = require("voxkiln")

local run = install.run

-- Runs a command in the scratch folder, with only this installation to be found.
local function with(prefix, command, ...)
  local setting = install.exports(prefix):gsub("%%", "%%%%")
  return run(setting .. "export VOXKILN_DEVICE=cpu; cd %s && " .. command, t.path(), ...)
end

local function moved_prefix()
  run("cp -a %s %s && rm -rf %s", install.prefix(), t.path("n\u{e9}w place"), t.path("prefix"))
  return t.path("n\u{e9}w place")
end

local function host(source)
  t.write("host.c", "#include <locale.h>\n#include <stdio.h>\n#include <voxkiln.h>\n" .. source)
  return "cc host.c -o host $(pkg-config --cflags --libs voxkiln)"
end

engine.plain("an installation can be moved, but only as a whole", function()
  local prefix = moved_prefix()
  run("ln -s %s %s", prefix .. "/bin/voxkiln", t.path("link"))
  local code =
  'print(require("voxkiln.base.paths").templates, vox.volume{size={2, 3, 4}, fill=1}:sum())'
  t.contains(with(prefix, "./link -e %s", code), "w place/share/voxkiln/templates\t24")
  run("rm -r %s", prefix .. "/share/voxkiln")
  local status, output = t.shell(t.quote(t.path("link")) .. " --version")
  t.equal(status, 1)
  t.contains(output, "cannot find", "share/voxkiln; move an installation as a whole")
end)

engine.plain("stock Lua runs operations, and loads HDF5 and DICOM", function()
  install.need("lua5.4")
  t.write("slice.dcm", files.dicom({ values = { 7, 9 } }))
  t.write(
    "job.lua",
    [[
      local vox = require "voxkiln"
      vox.read("slice.dcm"):write("slice.h5")
      print("sum", vox.read("slice.h5"):sum(), vox == require "voxkiln")
      print(pcall(function() vox.grid{sise=1} end))
    ]]
  )
  t.contains(with(moved_prefix(), "lua5.4 job.lua"), "sum\t16\ttrue", "job.lua:4: grid: unknown")
end)

engine.plain("the library exports what the header declares, to C and to C++", function()
  install.need("cc", "c++", "pkg-config", "objdump")
  local prefix, declared, exported = install.prefix(), {}, {}
  for name in t.read(prefix .. "/include/voxkiln.h"):gmatch("\n%l[^\n(]-(voxkiln_[%w_]+)%(") do
    declared[#declared + 1] = name
  end
  local dump = run("objdump -pT %s", prefix .. "/lib/libvoxkiln.so")
  for name in dump:gmatch(" %.text%s+%x+ +VOXKILN_%d+ +([%w_]+)") do
    exported[#exported + 1] = name
  end
  table.sort(declared)
  table.sort(exported)
  t.equal(exported, declared)
  assert(#declared > 0 and dump:find("SONAME +libvoxkiln%.so%.0\n"))
  local build = host("int main(void) { return puts(voxkiln_version()) < 0; }\n")
  for _, compiler in ipairs({ "cc -std=c99", "c++ -x c++ -std=c++11" }) do
    local strict = build:gsub("^cc", compiler .. " -Wall -Wextra -pedantic -Werror")
    t.equal(with(prefix, strict .. " && ./host"), vox.version .. "\n")
  end
end)

engine.plain("a host's decimal comma stays out of files, and stays the host's", function()
  install.need("cc", "pkg-config", "localedef")
  if t.shell("localedef -i de_DE -f ISO-8859-1 " .. t.quote(t.path("de"))) ~= 0 then
    assert(not os.getenv("CI"), "the package `locales` is not installed")
    t.skip("the package `locales` is not installed")
  end
  local build = host([[
    int main(void) {
      setlocale(LC_NUMERIC, "de");
      voxkiln *vk = voxkiln_open("quiet");
      const char *text;
      if (!voxkiln_get_string(vk, "('%g'):format(0.5)", &text))
        return puts(voxkiln_error());
      printf("%s %g", text, 0.5);
    }
  ]])
  t.equal(with(install.prefix(), build .. " && LOCPATH=$PWD ./host"), "0.5 0,5")
end)

engine.plain("the man page, the completions and the annotations are installed", function()
  install.need("man")
  local prefix = install.prefix()
  local page = with(prefix, "MANWIDTH=200 man --warnings=w voxkiln")
  t.contains(page, "voxkiln run SCRIPT", "--no-compile", "VOXKILN_CACHE", "h_maxima")
  assert(not page:find("warning:"), page)
  for shell, file in pairs({
    bash = "bash-completion/completions/voxkiln",
    zsh = "zsh/site-functions/_voxkiln",
    fish = "fish/vendor_completions.d/voxkiln.fish",
  }) do
    t.equal(t.read(prefix .. "/share/" .. file), with(prefix, "voxkiln completion %s", shell))
  end
  t.contains(t.read(prefix .. "/share/voxkiln/annotations/voxkiln.lua"), "function vox.h_maxima(")
end)

-- From a folder of its own, with nothing in the environment but the cache.
local function check_demo(prefix, name)
  local command = "mkdir %s && cd %s && env -i PATH=/usr/bin:/bin VOXKILN_CACHE=%s %s run %s && ls"
  local script = prefix .. "/share/voxkiln/examples/inspect_part.lua"
  local folder, cache = t.path(name), t.path("cache")
  local output = run(command, folder, folder, cache, prefix .. "/bin/voxkiln", script)
  t.contains(output, ".stl\n", ".csv\n", ".html\n")
  local code = 'local vox = require "voxkiln"; vox.volume{size={2, 2, 2}}:write("v.h5")'
  local search = prefix == "/usr" and ";;" or prefix .. "/lib/lua/5.4/?.so"
  run("cd %s && LUA_CPATH=%s lua5.4 -e %s && [ -s v.h5 ]", folder, search, code)
end

if vox.device().kind == "cpu" then
  t.alone("built from a clone, each kind of installation runs the demo without it", function()
    local _ <close> = install.borrow_system()
    local checkout = install.clone(t.path("checkout"))
    run("cd %s && env -u ARCHS ./dev package", checkout)
    run("cd %s && cmake --install build --prefix %s", checkout, t.path("source"))
    t.equal(run("find %s/build -maxdepth 1 -name 'voxkiln?0*' -size +60000000c", checkout), "")
    run("cd %s && mv checkout/build/*.deb checkout/build/*$(uname -m).tar.gz .", t.path())
    run("cd %s && mv checkout/build/*.whl .", t.path())
    run("cd %s && rm -rf checkout && mkdir archive", t.path())
    run("cd %s && tar -xf *.tar.gz -C archive --strip-components=1", t.path())
    check_demo(t.path("source"), "from source")
    check_demo(t.path("archive"), "from the archive")
    run("cd %s && python3 -m venv env && env/bin/pip install -q *.whl", t.path())
    local package = run("echo %s/env/lib/python3*/site-packages/voxkiln", t.path()):match("[^\n]*")
    check_demo(package, "from the wheel")
    run("cd / && %s/env/bin/python -c 'import voxkiln; voxkiln.device()'", t.path())
    for _, jbig in ipairs({ t.path("archive/lib"), package .. ".libs" }) do
      run("grep 'has no JBIG decoder' %s/libjbig*", jbig)
    end
    assert(not run("ls %s", t.path("archive/lib")):find("libmpi"), "the archive bundles MPI")
    assert(not run("dpkg-deb -f %s/*.deb Depends", t.path()):find("mpi"), "the .deb needs MPI")
    run("apt-get install -y %s/*.deb", t.path())
    check_demo("/usr", "from the deb")
  end)
end

engine.plain("a host keeps its handlers, its settings and its life", function()
  install.need("cc", "pkg-config")
  t.write("slice.dcm", files.dicom({ values = { 7, 9 } }))
  local build = "cc %s -o host $(pkg-config --cflags --libs voxkiln libtiff-4 hdf5)"
  local output = with(install.prefix(), build .. " && VOXKILN_CACHE=cache ./host",
    t.tests .. "/install/host.c")
  t.equal(output, "done\n")
end)
