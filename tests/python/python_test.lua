-- The Python package. Its own tests are pytest's, beside this file.
local core = require("voxkiln.core")
local install = require("support.install")
local paths = require("voxkiln.base.paths")
local t = require("support.testing")
local vox = require("voxkiln")

local kind = vox.device().kind

for _, file in ipairs(kind ~= "emulate" and vox.files(t.tests .. "/python/*_test.py") or {}) do
  t.case("pytest passes " .. paths.name(file), function()
    install.run(install.with_python() .. "VOXKILN_DEVICE=%s python3 -m pytest -q -p %s %s", kind,
      "no:cacheprovider", file)
  end)
end

local H_MAXIMA = [[
import sys, numpy, voxkiln as vox
assert vox.__file__.startswith(sys.prefix)
peaks = vox.read("scan.tif").h_maxima(h=20)
assert peaks.count() > 0 and numpy.array_equal(peaks, vox.read("peaks.zarr"))
assert numpy.array_equal(peaks, numpy.load("expected.npy"))
]]

if kind == "cpu" and core.file_info(install.top .. "/.git") then
  t.case("pip builds it from a git URL, for a fresh environment outside the checkout", function()
    local data = os.getenv("VOXKILN_TEST_DATA")
    local scan = data and vox.read(data .. "/volumes/nuclei.tif")
      or vox.map("99 + 99 * sin(x) * sin(y + z)", {},
        { dtype = "u8", like = vox.grid({ size = { 20, 20, 20 } }) })
    scan:write(t.path("scan.tif"))
    scan:h_maxima({ h = 20 }):write(t.path("expected.npy"))
    -- The usual kernels would take as long again, so an empty folder stands for them.
    install.run(install.with_python() .. [[
      unset PYTHONPATH; export VOXKILN_DEVICE=cpu
      cd %s && mkdir kernels && python3 -m venv fresh && . fresh/bin/activate &&
      pip install -q --no-compile %s \
        --config-settings cmake.define.VOXKILN_KERNELS="$PWD/kernels" &&
      voxkiln h_maxima scan.tif peaks.zarr h=20 && python -c %s
    ]], t.path(), "git+file://" .. install.top, H_MAXIMA)
  end)

  t.case("a build names all the libraries that it lacks", function()
    local status, output = t.shell(("PKG_CONFIG_LIBDIR=%s cmake -S %s -B %s -DSKBUILD=2"):format(
      t.quote(t.path()), t.quote(install.top), t.quote(t.path("build"))))
    t.equal(status, 1)
    t.contains(output, "sudo apt install liblua5.4-dev ", " libtiff-dev ", " libblosc-dev ")
  end)
end
