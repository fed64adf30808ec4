import numpy as np
from harness import Peer, Row


def rod(side):
    """The chords through a rod off the axis, in ToMoBAR's order: row, view, column."""
    import cupy

    n, views = 4 * side, side * 225 // 64
    angles = np.arange(views) * np.pi / views
    s = np.arange(n) - (n - 1) / 2 - 0.1 * n * np.cos(angles)[:, None]
    chords = cupy.asarray(2 * np.sqrt(np.maximum(0.09 * n * n - s * s, 0)), cupy.float32)
    return cupy.tile(chords, (side // 2, 1, 1)), angles


def tomobar(inputs):
    from tomobar.methodsDIR_CuPy import RecToolsDIRCuPy

    data, angles = rod(inputs.side)
    rows, _, columns = data.shape
    tools = RecToolsDIRCuPy(columns, 0, rows, 0.0, angles, columns, projector="fourier")
    return lambda: tools.FOURIER_INV(data, filter_type="ramp")[-1]


def inside(image):
    n = image.shape[-1]
    y, x = np.indices((n, n)) - (n - 1) / 2
    return np.reshape(image, (n, n))[np.hypot(x - 0.1 * n, y) < 0.3 * n - 3]


def has_its_attenuation(ours, _inputs):
    error = np.abs(inside(ours) - 1).max()
    return error <= 0.01, f"within {error:.1e} inside the rod"


def has_the_same_shape(ours, theirs):
    """The peer has a scale of its own."""
    correlation = np.corrcoef(ours.ravel(), theirs.ravel())[0, 1]
    return correlation > 0.95, f"correlation {correlation:.3f}"


ROWS = [
    Row(
        "fbp_beamline",
        ["field"],
        [Peer("ToMoBAR", "tomobar", tomobar, check=has_the_same_shape)],
        must=400,
        goal=120,
        check=has_its_attenuation,
        on_cpu=False,
        scale=2,
    ),
    Row("fbp_beamline_direct", ["field"], check=has_its_attenuation, on_cpu=False, scale=2),
]
