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


ROWS = [
    Row("h_maxima_field", ["field"], peers("h_maxima", "field", 0.5), must=25, goal=8),
    Row("h_maxima_depth", ["depth"], peers("h_maxima", "depth", 1), must=25, goal=8),
    Row("local_maxima", ["depth"], peers("local_maxima", "depth"), must=8, goal=3),
    # The worst case: one tile at a time. The peers take a pass over the volume for each voxel of it.
    Row("reconstruct_corridor", ["corridor"], check=lambda ours, inputs: exactly(ours, inputs.corridor)),
]
