from collections.abc import Callable

import numpy as np
from harness import Inputs, Peer, Row, within

VIEWS, SLAB = 120, 8


def in_view(side: int) -> np.ndarray:
    centre = (side - 1) / 2
    return np.hypot(*(np.indices((side, side)) - centre)) < centre


def finds_the_solid(ours: np.ndarray, inputs: Inputs) -> tuple[bool, str]:
    middle = inputs.side // 2
    field = np.load(inputs.path("field"), mmap_mode="r")[middle : middle + SLAB]
    wrong = np.mean((ours > 0.5) != ((field > 0) & in_view(inputs.side)))
    return wrong < 0.05, f"{wrong:.1%} of voxels are on the wrong side of a half"


def tomobar(inputs: Inputs) -> Callable:
    """It scans the object with its own projector, and also finds its own step."""
    import cupy
    from tomobar.methodsIR_CuPy import RecToolsIRCuPy

    side = inputs.side
    tools = RecToolsIRCuPy(side, 0, side, 0.0, np.arange(VIEWS) * np.pi / VIEWS, side)
    solid = cupy.asarray((inputs.field > 0) & in_view(side), cupy.float32)
    scan = tools.Atools._forwprojCuPy(solid)
    return lambda: tools.FISTA(
        {"projection_data": scan},
        {"iterations": 20, "nonnegativity": True},
        {"method": "PD_TV", "regul_param": 1e-3, "iterations": 10},
    )[side // 2 : side // 2 + SLAB]


ROWS = [
    Row(
        "fista",
        ["field"],
        [Peer("ToMoBAR", "tomobar", tomobar, check=within(0.15))],
        must=1200,
        goal=500,
        check=finds_the_solid,
        on_cpu=False,
    )
]
