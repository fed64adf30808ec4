"""Times Voxkiln beside each installed peer, on the same inputs, and compares the results."""

import argparse
import importlib
import os
import pathlib
import re
import subprocess
import sys
import tempfile

import numpy as np
import workloads  # noqa: F401 (it declares the shared inputs)
from harness import Inputs, MissingData

HERE = pathlib.Path(__file__).resolve().parent
LINE = "{:<26}{:>10}{:>8}{:>7}{:>10}{:>9}  {}"


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=os.path.abspath, help="the voxkiln to measure")
    parser.add_argument("rows", nargs="*", help="families, or patterns for the names of rows")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--side", type=int, help="of the volumes: 512 on a GPU and 256 on the CPU")
    parser.add_argument(
        "--sweep",
        action="store_true",
        help="look for cliffs in the operations that match a pattern",
    )
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--inputs", type=pathlib.Path, help="a folder that keeps the inputs")
    return parser.parse_intermixed_args()


def voxkiln(arguments, *words):
    command = [arguments.program, "--device", arguments.device, *map(str, words)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout


def has_inputs(inputs, row):
    try:
        for name in row.inputs:
            inputs.path(name)
        if row.scan:
            inputs.scan(row.scan)
    except MissingData as problem:
        print(LINE.format(row.name, "skipped", *[""] * 4, problem))
        return False
    return True


def measure_ours(arguments, inputs, family, rows):
    """The milliseconds, the peak bytes and the result's bytes of each row that ran."""
    if rows[0].command:
        return {row.name: (row.command(inputs), 0, 0) for row in rows}
    names = [row.name for row in rows]
    output = voxkiln(arguments, "run", HERE / "ours.lua", inputs.folder, family, *names)
    lines = [line.split("\t") for line in output.splitlines() if line.startswith("row\t")]
    return {name: (float(ms), int(peak), int(kept)) for _, name, ms, peak, kept in lines}


def compare(arguments, inputs, row, ms):
    """Whether every check holds, and a note for each."""
    path = inputs.folder / f"result_{row.name}.npy"
    ours = np.load(path) if path.exists() else None
    path.unlink(missing_ok=True)
    checks = [("known answer", *row.check(ours, inputs))] if row.check else []
    for peer in row.peers:
        if not arguments.no_peers and peer.applies(inputs.on_gpu):
            peer_ms, theirs = peer.measure(inputs)
            verdict = (True, "no result") if ours is None else peer.check(ours, theirs)
            checks.append((f"{peer.name} {peer_ms:.2f} ms, {peer_ms / ms:.1f}x", *verdict))
    notes = [f"{who} ({how}{'' if holds else ': WRONG'})" for who, holds, how in checks]
    return all(holds for _, holds, _ in checks), "; ".join(notes)


def voxels_of(row, inputs):
    if row.inputs and row.inputs[0] in ("bone", "struts", "marrow", "rock", "cells"):
        return np.load(inputs.path(row.inputs[0]), mmap_mode="r").size
    return (row.scale * inputs.side) ** 3


def run_family(arguments, inputs, family):
    rows = [
        row
        for row in importlib.import_module(f"rows.{family}").ROWS
        if (inputs.on_gpu or row.on_cpu)
        and any(p == family or re.search(p, row.name) for p in arguments.rows or [""])
        and has_inputs(inputs, row)
    ]
    measured = measure_ours(arguments, inputs, family, rows) if rows else {}
    all_hold = True
    for row in rows:
        if row.name not in measured:
            print(LINE.format(row.name, "FAILED", *[""] * 5))
            all_hold = False
            continue
        ms, peak, kept = measured[row.name]
        holds, notes = compare(arguments, inputs, row, ms)
        has_targets = inputs.on_gpu and inputs.side == 512
        targets = [target if target and has_targets else "" for target in (row.must, row.goal)]
        scratch = f"{(peak - kept) / voxels_of(row, inputs):.1f}"
        print(LINE.format(row.name, f"{ms:.3f}", *targets, peak >> 20, scratch, notes), flush=True)
        all_hold &= holds
    return all_hold


def sweep(arguments, inputs):
    for name in ("bone", "rock"):
        inputs.path(name)
    command = [*inputs.command, "--quiet", "run", HERE / "sweep.lua", inputs.folder]
    command += [str(inputs.side), *(arguments.rows or [""])[:1]]
    cores = len(os.sched_getaffinity(0))
    for compiling in [subprocess.Popen([*command, f"{i + 1}/{cores}"]) for i in range(cores)]:
        compiling.wait()
    return subprocess.run(command, check=False).returncode


def main():
    arguments = parse_arguments()
    device = voxkiln(arguments, "-e", "print(vox.device())").strip()
    if not device:
        return 1
    on_gpu = device.startswith("cuda")
    side = arguments.side or (512 if on_gpu else 256)
    print(f"{device}; volumes of {side}^3")
    families = sorted(path.stem for path in (HERE / "rows").glob("*.py"))
    for family in families:
        importlib.import_module(f"rows.{family}")  # one may use another's inputs
    with tempfile.TemporaryDirectory(prefix="voxkiln-bench-") as temporary:
        folder = (arguments.inputs or pathlib.Path(temporary)).resolve() / str(side)
        folder.mkdir(parents=True, exist_ok=True)
        inputs = Inputs(folder, side, on_gpu, [arguments.program, "--device", arguments.device])
        if arguments.sweep:
            return sweep(arguments, inputs)
        print(
            "peak: device memory beyond the inputs; scratch: that less the result, in bytes a voxel"
        )
        print(LINE.format("row", "ms", "must", "goal", "peak MiB", "scratch", "peers and checks"))
        results = [run_family(arguments, inputs, family) for family in families]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
