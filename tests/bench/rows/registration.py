import itertools

import numpy as np
from harness import Peer, Row, workload
from workloads import ndimage

SHIFT = np.array([5.3, -4.6, 3.85])  # x, y, z: 8 voxels


def motion(side, degrees, axis, shift=(0, 0, 0)):
    """The matrix of a turn about the volume's centre and then a shift, in x, y, z."""
    from scipy.spatial.transform import Rotation

    matrix, centre = np.eye(4), np.full(3, (side - 1) / 2)
    vector = np.radians(degrees) * np.array(axis) / np.linalg.norm(axis)
    matrix[:3, :3] = Rotation.from_rotvec(vector).as_matrix()
    matrix[:3, 3] = centre - matrix[:3, :3] @ centre + shift
    return matrix


def pull(module, to_device, array, matrix, **options):
    """The values of `array` where `matrix` takes each voxel."""
    turned, offset = to_device(matrix[2::-1, 2::-1].copy()), tuple(matrix[2::-1, 3])
    return module.affine_transform(array, turned, offset, **options)


@workload
def turn(inputs):
    return motion(inputs.side, 16, (0, 0, 1))


@workload
def tilt(inputs):
    return motion(inputs.side, 16, (1, 1, 1))


def true_shift(inputs):
    return motion(inputs.side, 0, (0, 0, 1), SHIFT)


def true_tilt(inputs):
    return motion(inputs.side, 10, (1, -2, 2), SHIFT)


def second_scan(inputs, matrix):
    """The field, moved by a quintic spline, with other contrast and noise of a tenth of it."""
    module, to_device, to_host = ndimage(inputs)
    moved = to_host(
        pull(module, to_device, to_device(inputs.field), matrix, order=5, mode="mirror")
    )
    noise = np.random.default_rng(1).standard_normal(moved.shape, dtype=np.float32)
    return 3 * (moved + 0.1 * noise) + 10


@workload
def shifted(inputs):
    return second_scan(inputs, true_shift(inputs))


@workload
def tilted(inputs):
    return second_scan(inputs, true_tilt(inputs))


def same_inside(ours, theirs):
    """Ours reach half a voxel farther than theirs, which are 0 beyond the outermost centres."""
    inside = theirs != 0
    error = np.abs(ours - theirs)[inside].max() / np.abs(theirs).max()
    return error <= 1e-5 and inside.mean() > 0.7, f"largest difference {error:.1e}"


def cubic_peers(name):
    def prepare(inputs):
        module, to_device, _ = ndimage(inputs)
        field, matrix = to_device(inputs.field), np.linalg.inv(getattr(inputs, name))
        return lambda: pull(module, to_device, field, matrix, order=3)

    def nearly(ours, theirs):  # CuPy's positions are f32
        inside = theirs != 0
        error = np.linalg.norm((ours - theirs)[inside]) / np.linalg.norm(theirs)
        return error <= 1e-5, f"relative L2 {error:.1e}"

    return [
        Peer("CuPy", "cupy", prepare, check=nearly),
        Peer("SciPy", "scipy", prepare, on_gpu=False, check=same_inside),
    ]


def recovers(truth):
    def check(ours, inputs):
        corners = np.array([(*c, 1) for c in itertools.product((0, inputs.side - 1), repeat=3)])
        error = np.linalg.norm(corners @ (ours.reshape(4, 4) - truth(inputs)).T, axis=1).max()
        return error <= 0.05, f"{error:.4f} voxel off at the worst corner"

    return check


def shift_peers():
    def prepare(inputs):
        if inputs.on_gpu:
            from cucim.skimage.registration import phase_cross_correlation
        else:
            from skimage.registration import phase_cross_correlation
        _, to_device, _ = ndimage(inputs)
        fixed, moving = to_device(inputs.field), to_device(inputs.shifted - 10)
        options = {"upsample_factor": 20, "normalization": None}
        return lambda: [float(d) for d in phase_cross_correlation(fixed, moving, **options)[0]]

    def check(ours, theirs):
        apart = np.linalg.norm(ours.reshape(4, 4)[2::-1, 3] - theirs)
        return apart <= 0.5, f"{apart:.3f} voxel apart"  # theirs takes the volumes to be periodic

    return [
        Peer("cuCIM", "cucim", prepare, check=check),
        Peer("scikit-image", "skimage", prepare, on_gpu=False, check=check),
    ]


ROWS = [
    Row("resample_cubic", ["field", "turn"], cubic_peers("turn"), must=6, goal=2.5),
    Row("resample_cubic_tilted", ["field", "tilt"], cubic_peers("tilt"), must=6, goal=2.5),
    Row(
        "register_translation",
        ["field", "shifted"],
        shift_peers(),
        must=20,
        goal=8,
        check=recovers(true_shift),
    ),
    Row("register_rigid", ["field", "tilted"], check=recovers(true_tilt)),
    Row("register_affine", ["field", "tilted"], check=recovers(true_tilt)),
]
