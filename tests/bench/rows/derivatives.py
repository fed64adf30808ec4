import importlib
from collections.abc import Callable

import numpy as np
from harness import Inputs, Peer, Row, within
from rows.filters import with_ndimage
from scipy import ndimage

Verdict = tuple[bool, str]
SIGMAS = (1, 2, 3)
CORNER = 72  # the side of the corner of the field that SciPy checks


def hessian_eigenvalues(block: np.ndarray, sigma: float, truncate: float) -> np.ndarray:
    matrix, unit = np.empty((*block.shape, 3, 3)), np.eye(3, dtype=int)
    for i, j in zip(*np.tril_indices(3), strict=True):
        options = {"order": unit[i] + unit[j], "mode": "nearest", "truncate": truncate}
        matrix[..., i, j] = ndimage.gaussian_filter(block.astype(float), sigma, **options)
    return np.moveaxis(np.linalg.eigvalsh(matrix), -1, 0)


def corner(array: np.ndarray, side: int = CORNER) -> np.ndarray:
    return array[..., :side, :side, :side]


def check_hessian(ours: np.ndarray, inputs: Inputs) -> Verdict:
    theirs = hessian_eigenvalues(corner(inputs.field), 2, 6)
    ours = ours.reshape(3, *inputs.field.shape)
    return within(1e-5)(corner(ours, CORNER - 12), corner(theirs, CORNER - 12))


def check_vesselness(ours: np.ndarray, inputs: Inputs) -> Verdict:
    """Frangi's formula on SciPy's derivatives. They reach 6 sigmas, so we run that way too."""
    script = "vox.volume{size={1, 1, 1}, fill=select(2, v:vesselness{sigmas={1, 2, 3}})}"
    gamma, best = inputs.computed(script, inputs.path("field")).item(), 0
    for sigma in SIGMAS:
        values = sigma**2 * hessian_eigenvalues(corner(inputs.field), sigma, 6)
        a, b, c = np.take_along_axis(values, np.argsort(abs(values), axis=0), axis=0)
        shape = -np.expm1(-2 * (b / c) ** 2) * np.exp(-2 * a**2 / abs(b * c))
        contrast = -np.expm1(-(values**2).sum(axis=0) / (2 * gamma**2))
        best = np.maximum(best, np.where((b < 0) & (c < 0), shape * contrast, 0))
    options = f"sigmas={{1, 2, 3}}, truncate=6, gamma={gamma}"
    script = f"v:crop{{size={{{CORNER}, {CORNER}, {CORNER}}}}}:vesselness{{{options}}}"
    further, best = inputs.computed(script, inputs.path("field")), corner(best, CORNER - 18)
    # Differences are not squared, since the measure has steps.
    timed, exact = (abs(corner(v, CORNER - 18) - best).sum() / best.sum() for v in (ours, further))
    return timed < 1e-2 and exact < 1e-4, f"relative L1 {timed:.1e}, with truncate=6 {exact:.1e}"


def degrees_between(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Where the coherence, our fourth result, says that there is a direction."""
    sines = np.linalg.norm(np.cross(ours[:3], theirs, axis=0), axis=0)
    return np.degrees(np.arcsin(sines[ours[3] > 0.01].clip(0, 1)))


def check_orientation(ours: np.ndarray, inputs: Inputs) -> Verdict:
    block, inner = corner(inputs.field).astype(float), (..., *[slice(20, CORNER - 20)] * 3)
    slopes = [ndimage.gaussian_filter(block, 1, order) for order in np.eye(3, dtype=int)[::-1]]
    tensor = np.array([[ndimage.gaussian_filter(a * b, 4) for a in slopes] for b in slopes])
    theirs = np.linalg.eigh(tensor.T)[1][..., 0].T
    worst = degrees_between(ours.reshape(4, *inputs.field.shape)[inner], theirs[inner]).max()
    return worst < 0.01, f"within {worst:.1e} degrees"


def same_tubes(ours: np.ndarray, theirs: np.ndarray) -> Verdict:
    """Only alike: they do not multiply by sigma squared, and take gamma from the first scale."""
    correlation = np.corrcoef(ours[::3, ::3, ::3].ravel(), theirs[::3, ::3, ::3].ravel())[0, 1]
    return correlation > 0.8, f"correlation {correlation:.3f}"


def same_directions(ours: np.ndarray, theirs: np.ndarray) -> Verdict:
    """Away from the faces, where theirs lean. In f32 a few of theirs are degrees off."""
    inner = np.s_[:, 20:-20:3, 20:-20:3, 20:-20:3]
    degrees = degrees_between(ours.reshape(4, *theirs.shape[1:])[inner], theirs[inner])
    most = np.percentile(degrees, 99)
    return most < 0.1, f"99% within {most:.1e} degrees"


def field_on(inputs: Inputs) -> np.ndarray:
    return importlib.import_module("cupy" if inputs.on_gpu else "numpy").asarray(inputs.field)


def frangi(inputs: Inputs) -> Callable:
    filters = importlib.import_module(
        "cucim.skimage.filters" if inputs.on_gpu else "skimage.filters"
    )
    field = field_on(inputs)
    return lambda: filters.frangi(field, sigmas=SIGMAS, black_ridges=False, mode="nearest")


def structure_tensor(inputs: Inputs) -> Callable:
    peer = importlib.import_module("structure_tensor.cp" if inputs.on_gpu else "structure_tensor")
    field = field_on(inputs)
    return lambda: peer.eig_special_3d(peer.structure_tensor_3d(field, 1, 4))[1]


def slope(module, field: np.ndarray) -> np.ndarray:
    return module.gaussian_filter(field, 2, order=(0, 0, 1), mode="nearest")


ROWS = [
    Row("gaussian_derivative", ["field"], with_ndimage("field", slope, within(1e-5))),
    Row("hessian_eigenvalues", ["field"], check=check_hessian),
    Row(
        "vesselness",
        ["field"],
        [
            Peer("cuCIM", "cucim", frangi, check=same_tubes),
            Peer("scikit-image", "skimage", frangi, on_gpu=False, check=same_tubes),
        ],
        must=40,
        goal=15,
        check=check_vesselness,
    ),
    Row(
        "orientation",
        ["field"],
        [
            Peer(
                "structure-tensor",
                "structure_tensor",
                structure_tensor,
                on_gpu,
                check=same_directions,
            )
            for on_gpu in (True, False)
        ],
        must=25,
        goal=10,
        check=check_orientation,
    ),
]
