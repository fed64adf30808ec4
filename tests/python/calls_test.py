"""Operations as functions and methods: arguments, results, errors, warnings and callbacks."""

import inspect
import operator
import pathlib
import pickle
import subprocess
import sys
import warnings
import weakref

import numpy as np
import pandas
import pytest
import voxkiln as vox

SCALE = """
local vox = require "voxkiln"
vox.operation{
  name="rescale", summary='Multiplies by a "factor".', results={"volume"},
  options={lambda={type="number", default=2, help="the factor"}},
  run=function(v, o) return v * o.lambda end,
}
"""


def two_objects():
    mask = np.zeros((1, 3, 6), bool)
    mask[0, 0, :2] = mask[0, 1:, 3:] = True
    return vox.asvolume(mask, spacing=(2, 1, 1), unit="mm")


def test_every_operation_is_a_documented_function_and_method():
    declared = vox.lua('return require("voxkiln.declare.registry").names()')
    assert len(declared) > 100
    for name in declared:
        function = vars(vox)[name + "_" * (name == "with")]
        assert function.__doc__ and inspect.signature(function)
    assert vox.Volume.gaussian is vox.gaussian and not hasattr(vox.Mesh, "gaussian")
    assert str(inspect.signature(vox.h_maxima)) == "(input, *, h, connectivity=3, mask=None)"


def test_results_take_pythons_forms():
    labels, count = two_objects().label()
    assert (count, labels.size, labels.shape, labels.spacing) == (
        2,
        (6, 3, 1),
        (1, 3, 6),
        (2, 1, 1),
    )
    assert labels.dtype == "u32" and labels.dtype == np.uint32 and labels.dtype != "u8"
    assert np.dtype(two_objects().dtype) == np.uint8
    assert {key: type(mesh) for key, mesh in labels.surfaces().items()} == {
        1: vox.Mesh,
        2: vox.Mesh,
    }
    assert labels.write(pathlib.Path("l.npy")) is None
    assert vox.info("l.npy")["size"] == (6, 3, 1) and vox.info("l.npy", full_output=True)[1] is None
    assert labels.grid == two_objects().grid != vox.grid(size=(1, 1, 1))


def test_tables():
    table = two_objects().label()[0].measure()
    assert table.to_dict()["volume"] == [4, 12] and list(table.to_dict()) == table.columns
    assert [row["label"] for row in table] == [1, 2] and table[-1]["volume"] == 12
    gaps = vox.astable({"z": [None, 2, None], "a": np.array([1, 2, 3])})
    assert gaps.to_dict() == {"z": [None, 2, None], "a": [1, 2, 3]} and gaps[0]["z"] is None
    assert gaps.with_(b=lambda row: row["a"] * 2)["b"] == [2, 4, 6]
    with pytest.raises(IndexError, match="no row 3"):
        gaps[3]


def test_arguments_as_users_have_them(noise):
    v = vox.volume(size=np.array([7, 6, 5]), dtype=np.int16, fill=np.int8(3), spacing=0.5)
    assert v.dtype == "i16" and v.sum() == 3 * 210 == np.sum(v)
    assert v.crop(from_=range(3), size=(2, 2, 2)).origin == (0, 0.5, 1)
    assert v.with_(unit="um").unit == "um" and vox.get(v, x=1, y=2, z=3) == 3
    assert v.count(mask=noise > 0.5) == np.count_nonzero(noise > 0.5)
    total = vox.map("a + b", {"a": v, "b": noise})
    assert total.spacing == v.spacing and np.array_equal(total, noise + 3)
    assert np.array_equal(vox.stack(noise), noise)
    triangle = vox.mesh(
        vertices=2 * np.eye(3)[:, [0, 1, 1]] * [1, 1, 0], faces=np.array([[0, 1, 2]])
    )
    assert triangle.transform(matrix=np.diag([2, 1, 1, 1])).area() == 4
    assert triangle.to_dict()["vertices"].tolist() == [[2, 0, 0], [0, 2, 0], [0, 0, 0]]


def test_operators(noise):
    v = vox.asvolume(noise)
    assert np.array_equal(1 - v * 2, 1 - noise * 2) and np.array_equal(-v / 4, -noise / 4)
    assert isinstance(noise + v, vox.Volume) and isinstance(np.float32(2) * v, vox.Volume)
    assert np.array_equal((v > 0.25) & (v <= 0.5), (noise > 0.25) & (noise <= 0.5))
    assert np.array_equal((v > 0.25) ^ (v > 0.5), (noise > 0.25) ^ (noise > 0.5))
    assert (v == noise[0, 0, 0]).count() == 1 and v not in (None, "a")
    whole = np.array([40000, 0], "u2")
    for number in (39999.999, 40000, 40000.001):
        for compare in (
            operator.lt,
            operator.le,
            operator.eq,
            operator.ne,
            operator.ge,
            operator.gt,
        ):
            assert list(compare(vox.asvolume(whole), number).totable()) == list(
                compare(whole, number)
            )
    assert (vox.asvolume(np.array([-1, -2], "i1")) | np.array([[0, 1]], "u1")).totable() == [-1, -1]
    assert np.array_equal(~(v > 0.5), ~(noise > 0.5))
    with pytest.raises(vox.Error, match="neither true nor false"):
        bool(v)


@pytest.mark.parametrize(
    ("call", "kind", "text"),
    [
        (lambda v: vox.read("absent.tif"), FileNotFoundError, "absent.tif"),
        (lambda v: v.h_maxima(), TypeError, "h_maxima: needs h"),
        (lambda v: v.gaussian(1), TypeError, "options go by keyword: sigma="),
        (lambda v: v.gaussian(sigam=1), TypeError, "did you mean sigma"),
        (lambda v: v.gaussian(sigma=object()), TypeError, "cannot pass"),
        (lambda v: v.astype(dtype=bool), TypeError, "no booleans"),
        (lambda v: v.paint(values=np.arange(3)), TypeError, "begins at label 0"),
        (lambda v: vox.mesh(vertices=np.eye(3), faces=np.eye(3, 4)), TypeError, "rows of three"),
        (lambda v: vox.astable({"a": 1}), TypeError, "lists of one length"),
        (lambda v: vox.asvolume(np.eye(2), like=np.eye(2)), TypeError, "like must be"),
        (lambda v: v.gausian, AttributeError, "did you mean gaussian"),
        (lambda v: vox.gausian, AttributeError, "did you mean gaussian"),
        (lambda v: setattr(v, "spacing", 2), AttributeError, "with_"),
        (lambda v: vox.array(length=1 << 40), MemoryError, "out of device memory"),
        (lambda v: v.free() or np.asarray(v), vox.Error, "was freed"),
        (lambda v: vox.configure(device="cuda:7"), vox.Error, "before the device is first used"),
        (lambda v: vox.lua("local t = {} t[1] = t return t"), vox.Error, "holds itself"),
    ],
)
def test_errors(call, kind, text):
    with pytest.raises(kind, match=text) as caught:
        call(vox.volume(size=(2, 2, 2)))
    assert isinstance(caught.value, vox.Error)


def test_each_call_warns_at_the_users_line():
    v = vox.volume(size=(2, 2, 2), spacing=2, origin=(1, 2, 3))
    warn = vox.lua('return function() require("voxkiln.kit").warn_once("%s", "mind") end')
    for _ in range(2):
        with pytest.warns(vox.Warning, match="mind") as caught:
            warn(v)
        assert [warning.filename for warning in caught] == [__file__]
    with pytest.raises(vox.Warning):  # the suite's filter makes an error of it
        warn(v)


def test_what_lua_prints_goes_to_pythons_output(capsys):
    vox.help("gaussian")
    vox.lua('io.write("a", 1) print(nil, "b")')
    assert capsys.readouterr().out.endswith("\na1nil\tb\n")


def test_callbacks():
    table = vox.astable({"n": [1, 2, 3]})
    assert table.where(lambda row: row["n"] % 2)["n"] == [1, 3]
    geometry = vox.parallel(views=6, detector=(8, 1))
    scan, sums = vox.project(np.eye(8, dtype="f4"), geometry=geometry), []

    def watch(done, estimate):
        sums.append(np.asarray(estimate).sum())
        return np.bool_(done == 2)

    result, residuals = scan.sirt(geometry=geometry, iterations=9, callback=watch)
    assert len(residuals) == len(sums) == 2 and sums[1] == pytest.approx(result.sum())


def test_a_callbacks_exception_comes_through():
    def refuse(row):
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine") as caught:
        vox.table([{"n": 1}]).where(refuse)
    assert caught.traceback[-1].name == "refuse"
    with pytest.warns(vox.Warning):
        results, failures = vox.each(["a", "bb"], lambda path: 1 / (len(path) - 1))
    assert results == [1] and "ZeroDivisionError" in failures[0]["error"]
    seen = []
    with pytest.raises(SystemExit):
        vox.each(["a", "b"], lambda path: seen.append(path) or sys.exit())
    assert seen == ["a"]


def test_resuming_cannot_see_into_python():
    pathlib.Path("a").touch()
    with pytest.warns(vox.Warning, match="depends="):
        vox.each(["a"], lambda path: 1, resume="first")
    assert vox.each(["a"], lambda path: 1, resume="second", depends=1)[0] == [1]


def test_an_operation_declared_in_python():
    vox.operation({"name": "halve", "results": ["volume"], "run": lambda v: np.asarray(v) / 2})
    v = vox.volume(size=(2, 2, 2), fill=3, spacing=4)
    assert v.halve().spacing == (4, 4, 4) and vox.halve(v).sum() == 12


def test_a_users_operation_is_a_function_a_method_and_a_stub(python):
    pathlib.Path("ops").mkdir()
    pathlib.Path("ops/rescale.lua").write_text(SCALE)
    code = """
        v = vox.volume(size=(1, 1, 1), fill=3)
        print(v.rescale(lambda_=5).sum(), vox.rescale(v).sum(), vox.rescale.__doc__)
        stub = vox._session.front("stub")
        compile(stub, "stub", "exec")
        print(stub)
    """
    output = python(code, VOXKILN_PATH="ops")
    assert output.startswith('15.0 6.0 Multiplies by a "factor".')
    assert "def rescale(self, *, lambda_: _Number | None = ...) -> _values.Volume:" in output


@pytest.mark.only_on("cpu")
def test_the_stubs_accept_a_workflow_and_catch_slips():
    pathlib.Path("use.py").write_text(
        "import numpy as np\n"
        "import voxkiln as vox\n"
        "v = vox.asvolume(np.zeros((2, 2, 2))).gaussian(sigma=1)\n"
        "labels, n = (v > 1).label(connectivity=1)\n"
        "print(labels.measure().to_dict(), vox.copy(np.zeros(3)).size, n + v.max())\n"
        "v.gaussian(sigam=1)\n"
        "v.isosurface(level=1).gaussian(sigma=1)\n"
        "vox.h_maxima(v)\n"
    )
    output = subprocess.run(
        [sys.executable, "-m", "mypy", "use.py"], capture_output=True, text=True
    )
    errors = [line for line in output.stdout.splitlines() if ": error" in line]
    assert [line.split(":")[1] for line in errors] == ["6", "7", "8"], output.stdout


def test_templates_are_filled_as_by_percent():
    source = """__global__ void f(float *out) {
      out[0] = 1 / %(A)s; out[1] = %(B)f; out[2] = %(A)d + %(C)sf; out[3] = %(N)d + %(B).2e;
    }"""
    params = {"A": 2.0, "B": 0.123456789, "C": np.float32(0.1), "N": 3, "unused": 1}
    kernel, out = vox.kernel(source=source, params=params), np.zeros(4, np.float32)
    assert source % params in kernel.source
    kernel.launch({"over": np.int64(1)}, out)
    assert out.tolist() == pytest.approx([0.5, 0.123457, 2.1, 3.123])


def test_values_show_themselves(noise):
    v = vox.asvolume(noise)
    assert repr(v).startswith("volume 7 x 6 x 5 f32")
    assert v._repr_html_().count("data:image/png;base64,iVBOR") == 3
    assert v.isosurface(level=0.5)._repr_html_().count("data:image/png;base64,iVBOR") == 1
    assert v.picture()._repr_png_().startswith("iVBOR") and v.grid._repr_html_() is None
    page = vox.astable({"<b>": ["<script>", *range(1, 50)]})._repr_html_()
    assert "<th>&lt;b&gt;</th>" in page and "<td>&lt;script&gt;</td>" in page
    assert "<td>49</td>" in page and "<td>25</td>" not in page


def test_numpys_functions_keep_their_meaning(noise):
    v = vox.asvolume(noise)
    assert np.array_equal(np.argwhere(v > 0.5), np.argwhere(noise > 0.5)) and np.size(v) == 210
    assert np.array_equal(np.max(v, axis=0), noise.max(0)) and np.stack([v, v]).shape == (
        2,
        5,
        6,
        7,
    )


def test_dataframes():
    frame = pandas.DataFrame({"label": [2, 1], "x": pandas.array([20, None], "Int64")})
    assert vox.astable(frame.set_index("label")).to_dict() == {"label": [2, 1], "x": [20, None]}
    labels = vox.asvolume(np.array([[0, 1, 2]], "u4"))
    assert labels.paint(values=pandas.Series({2: 20, 1: 10})).totable() == [0, 10, 20]
    vox.report(title="t", content=[frame]).write("r.html")
    assert ">20</td>" in pathlib.Path("r.html").read_text()


def test_values_can_be_pickled(noise):
    v = vox.asvolume(noise, spacing=(1, 2, 3), unit="um")
    values = v, v.isosurface(level=0.5), vox.astable({"b": [1, None], "a": ["x", "y"]})
    volume, mesh, table = pickle.loads(pickle.dumps(values))
    assert volume.equals(v) and (mesh.area(), mesh.unit) == (values[1].area(), "um")
    assert list(table) == list(values[2])


def test_each_hands_back_what_the_function_returned():
    results = vox.each(["a", "b"], lambda path, sigma=3.0: (path, sigma, {}, {1: None}))[0]
    assert results == [("a", 3.0, {}, {1: None}), ("b", 3.0, {}, {1: None})]


def test_a_warning_comes_before_the_next_callback():
    def work(path):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return vox.clock() / (len(path) - 1)

    with pytest.warns(vox.Warning) as caught:
        vox.each(["a", "bb"], work)
    assert "a failed" in str(caught[0].message)
    with pytest.raises(vox.Warning, match="^a failed"):  # by the suite's filter
        vox.each(["a", "bb"], work)


def test_a_callback_is_let_go_after_its_call():
    def keeps_all(row):
        return True

    alive = weakref.ref(keeps_all)
    vox.table([{"n": 1}]).where(keeps_all)
    del keeps_all
    assert alive() is None
