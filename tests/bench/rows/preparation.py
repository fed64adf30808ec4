"""Faults of a synchrotron's scan. Both sides repeat a few rows or views to the full size."""

import numpy as np
from harness import Peer, Row, within, workload

ROWS_KEPT, ROW_REPEATS = 4, 32
VIEWS_KEPT, VIEW_REPEATS = 2, 50


def chords(u, centre, radius):
    return 2 * np.sqrt(np.maximum(radius**2 - (u - centre) ** 2, 0))


@workload
def sinograms(inputs):
    """Line integrals with noise, stripes, dead pixels and zingers: 1,800 views of 2,048 columns."""
    random = np.random.default_rng(0)
    shape = (inputs.side * 225 // 64, ROWS_KEPT, inputs.side * 4)
    u = np.linspace(-1, 1, shape[2], dtype=np.float32)
    turn = np.linspace(0, np.pi, shape[0], endpoint=False, dtype=np.float32)[:, None, None]
    lines = 0.1 + chords(u, 0.1 * np.cos(turn), 0.8) + chords(u, 0.4 * np.sin(turn), 0.2)
    lines = lines + 0.02 * random.standard_normal(shape, dtype=np.float32)
    lines += 0.01 * random.standard_normal(shape[1:], dtype=np.float32)
    lines[:, :, 100::301] = 0
    lines.ravel()[random.integers(lines.size, size=lines.size // 10000)] -= 1
    return lines.astype(np.float32)


@workload
def radiographs(inputs):
    """Line integrals of a ball, with noise: views of 2,048 pixels a side."""
    shape = (VIEWS_KEPT, inputs.side * 4, inputs.side * 4)
    u = np.linspace(-1, 1, shape[2], dtype=np.float32)
    noise = np.random.default_rng(0).standard_normal(shape, dtype=np.float32)
    return (chords(np.hypot(u, u[:, None]), 0, 0.8) + 0.02 * noise).astype(np.float32)


def beamline(inputs):
    import cupy

    return cupy.tile(cupy.asarray(inputs.sinograms), (1, ROW_REPEATS, 1))


def stripes(inputs):
    from httomolibgpu.prep.stripe import remove_all_stripe

    lines = beamline(inputs)
    return lambda: remove_all_stripe(lines.copy())[:, :ROWS_KEPT]  # it works in place


def outliers(inputs):
    from httomolibgpu.misc.corr import remove_outlier

    lines = beamline(inputs)
    return lambda: remove_outlier(lines, 3, 0.5)[:, :ROWS_KEPT]


def phase(inputs):
    import cupy
    from httomolibgpu.prep.phase import paganin_filter

    transmission = cupy.tile(cupy.exp(-cupy.asarray(inputs.radiographs)), (VIEW_REPEATS, 1, 1))
    # Its frequencies reach twice the Nyquist limit, so a quarter of our delta / beta is the same
    # filter. It pads as much as we do, and not to 4,096 pixels a side as it would by default.
    padding = {"calculate_padding_value_method": "use_pad_x_y", "pad_x_y": [176, 176]}
    return lambda: paganin_filter(transmission, 1.28, 1.0, 53.0, 250 / 4, **padding)[:VIEWS_KEPT]


def peer(prepare, **check):
    return [Peer("httomolibgpu", "httomolibgpu", prepare, **check)]


def fills_dead_pixels(ours, inputs):
    columns = np.arange(100, ours.shape[2] - 1, 301)
    beside = (ours[:, :, columns - 1] + ours[:, :, columns + 1]) / 2
    worst = np.abs(ours[:, :, columns] - beside).max()
    return worst < 1e-5, f"dead pixels within {worst:.1e} of their neighbours"


ROWS = [
    Row("remove_rings", ["sinograms"], check=fills_dead_pixels, scale=1.52),
    *(
        Row(name, [source], peers, must=must, goal=goal, scale=scale)
        for name, source, peers, must, goal, scale in [
            ("remove_rings_sorting", "sinograms", peer(stripes, check=within(1e-4)), 150, 50, 1.52),
            ("remove_outliers", "sinograms", peer(outliers), 6, 2, 1.52),
            ("retrieve_phase", "radiographs", peer(phase, check=within(0.002)), 50, 20, 1.46),
        ]
    ),
]
