"""What a family's rows are declared with: inputs, peers and checks."""

import dataclasses
import importlib.util
import os
import pathlib
import statistics
import subprocess
import time
from collections.abc import Callable

import numpy as np

MAKERS = {}


def workload(make):
    """Declares an input. `make(inputs)` returns an array, saved under the function's name."""
    MAKERS[make.__name__] = make
    return make


class MissingData(Exception):
    """A workload is made from a public scan that is not there."""


class Inputs:
    """The workloads as attributes, each made on first use. `side` is 512, or 256 on the CPU."""

    def __init__(self, folder, side, on_gpu, command):
        self.folder, self.side, self.on_gpu, self.command = folder, side, on_gpu, command

    def path(self, name):
        """The workload's file, for those that need not load it."""
        path = self.folder / f"{name}.npy"
        if not path.exists():
            np.save(self.folder / "unfinished.npy", MAKERS[name](self))
            (self.folder / "unfinished.npy").rename(path)
        return path

    def __getattr__(self, name):
        if name not in MAKERS:
            raise AttributeError(name)
        setattr(self, name, np.load(self.path(name)))
        return getattr(self, name)

    def scan(self, name):
        """The path of a public scan."""
        beside = pathlib.Path(__file__).resolve().parents[3] / "shared/data"  # as for the tests
        path = pathlib.Path(os.environ.get("VOXKILN_TEST_DATA", beside)) / "volumes" / name
        if not path.exists():
            raise MissingData(f"it needs volumes/{name} under $VOXKILN_TEST_DATA")
        return path.resolve()

    def computed(self, expression, *paths):
        """What a line of Lua makes of files, the first of which is the volume `v`."""
        made = self.folder / "computed.npy"
        code = f"local v = vox.read(arg[2]); ({expression}):write(arg[1])"
        script = self.folder / "computed.lua"
        script.write_text(f'local vox = require "voxkiln" {code}')
        subprocess.run([*self.command, "--quiet", "run", script, made, *paths], check=True)
        result = np.load(made)
        made.unlink()
        return result


def exactly(ours, theirs):
    """A check returns whether the results agree, and a few words on how well."""
    differing = np.count_nonzero(ours != np.reshape(theirs, ours.shape))
    return differing == 0, f"{differing} differ" if differing else "identical"


def within(tolerance):
    """Checks the relative L2 difference."""

    def check(ours, theirs):
        difference = np.linalg.norm((ours - theirs).ravel()) / np.linalg.norm(np.ravel(theirs))
        return difference <= tolerance, f"relative L2 {difference:.1e}"

    return check


@dataclasses.dataclass
class Peer:
    name: str
    module: str  # the peer is left out where this cannot be imported
    prepare: Callable  # takes the inputs, and returns the work to time
    on_gpu: bool = True  # it runs beside `cuda`; otherwise beside `cpu`
    always: bool = False  # a CPU peer that runs beside `cuda` too, for want of any other
    check: Callable = exactly

    def applies(self, on_gpu):
        return (self.on_gpu == on_gpu or self.always) and importlib.util.find_spec(self.module)

    def measure(self, inputs):
        """The median milliseconds of up to nine runs, and the result."""
        work = self.prepare(inputs)

        def wait():
            return None

        if self.on_gpu:
            import cupy

            wait = cupy.cuda.Device().synchronize
            work()  # which compiles
        times = []
        while len(times) < 9 and sum(times) < 1:
            wait()
            started = time.perf_counter()
            result = work()
            wait()
            times.append(time.perf_counter() - started)
        return 1e3 * statistics.median(times), result.get() if hasattr(result, "get") else result


@dataclasses.dataclass
class Row:
    name: str  # its key in rows/FAMILY.lua
    inputs: list
    peers: list = dataclasses.field(default_factory=list)
    must: float = None  # milliseconds on an H100
    goal: float = None
    check: Callable = None  # check(ours, inputs), for a row with a known answer
    command: Callable = None  # command(inputs) gives the milliseconds of a row that has no Lua
    scan: str = None  # a public scan that the command reads
    on_cpu: bool = True
    scale: float = 1  # of its volumes' sides, over the run's
