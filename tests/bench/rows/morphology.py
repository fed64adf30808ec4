import importlib.util

import numpy as np
from harness import Peer, Row, exactly


def peers(operation, name, *arguments, check=exactly):
    def cucim(inputs):
        import cucim.skimage.morphology
        import cupy

        image = cupy.asarray(getattr(inputs, name))
        return lambda: getattr(cucim.skimage.morphology, operation)(image, *arguments)

    def skimage(inputs):
        import skimage.morphology

        return lambda: getattr(skimage.morphology, operation)(getattr(inputs, name), *arguments)

    return [
        Peer("cuCIM", "cucim", cucim, check=check),
        Peer("scikit-image", "skimage", skimage, on_gpu=False, check=check),
    ]


def same_peaks(ours, theirs):
    """The peers lower f by just over h, so a peak within rounding of h can fall either way."""
    differing = np.count_nonzero(ours != theirs)
    return differing <= ours.sum() / 1000, f"{differing} of {ours.sum()} differ"


def by_definition(name, h):
    """Checks exactly, against a peer's reconstruction of f - h."""

    def check(ours, inputs):
        f = getattr(inputs, name)
        if inputs.on_gpu and importlib.util.find_spec("cucim"):
            import cupy
            from cucim.skimage.morphology import reconstruction

            f, to_host = cupy.asarray(f), cupy.asnumpy
        elif not inputs.on_gpu and importlib.util.find_spec("skimage"):
            from skimage.morphology import reconstruction

            to_host = np.asarray
        else:
            return True, "no peer to check with"
        g = f - np.float32(h)
        return exactly(ours, to_host(reconstruction(g, f) == g))

    return check


def h_maxima(name, h, must):
    others = peers("h_maxima", name, h, check=same_peaks)
    return Row(f"h_maxima_{name}", [name], others, must=must, goal=2, check=by_definition(name, h))


ROWS = [
    h_maxima("field", 0.5, must=4.7),
    h_maxima("depth", 1, must=5),
    Row("local_maxima", ["depth"], peers("local_maxima", "depth"), must=1.05, goal=0.5),
    # The worst case: one tile at a time. A peer takes a pass over the volume for each step of it.
    Row(
        "reconstruct_corridor",
        ["corridor"],
        check=lambda ours, inputs: exactly(ours, inputs.corridor),
    ),
]
