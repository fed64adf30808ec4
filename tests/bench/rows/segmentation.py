import sys

import numpy as np
from harness import Peer, Row, exactly, within, workload
from rows.filters import with_ndimage
from workloads import ndimage


def components(module, mask, connectivity=3):
    structure = np.abs(np.mgrid[-1:2, -1:2, -1:2]).sum(axis=0) <= connectivity
    return module.label(mask, structure)[0]


def labelled(inputs, mask, connectivity=3):
    module, to_device, to_host = ndimage(inputs)
    return to_host(components(module, to_device(mask), connectivity)).astype(np.uint32)


@workload
def blobs(inputs):
    return (inputs.field > 1.2).astype(np.uint8)


@workload
def blob_labels(inputs):
    return labelled(inputs, inputs.blobs)


@workload
def cores(inputs):
    return labelled(inputs, inputs.depth > 5)


@workload
def checkerboard(inputs):
    z, y, x = (axis.astype(np.uint8) for axis in np.indices((inputs.side,) * 3, sparse=True))
    return (x ^ y ^ z) & 1


@workload
def boulder(inputs):
    """One large ball, whose distances are long."""
    axes = np.indices((inputs.side,) * 3, np.float32, sparse=True)
    squares = sum((axis - inputs.side / 2) ** 2 for axis in axes)
    return (squares < (0.4 * inputs.side) ** 2).astype(np.uint8)


@workload
def marrow_depth(inputs):
    """Our own, which the row distance_marrow checks."""
    return inputs.computed("v:distance{}", inputs.path("marrow"))


def cucim_peer(name, path, call, check=exactly):
    """call(function, array), with cuCIM's function at `path` and the input of that name."""

    def prepare(inputs):
        import pkgutil

        import cupy

        function, array = pkgutil.resolve_name(path), cupy.asarray(getattr(inputs, name))
        return lambda: call(function, array)

    return Peer("cuCIM", "cucim", prepare, check=check)


def label_row(name, mask, connectivity, **targets):
    path = "cucim.skimage.measure:label"
    cucim = cucim_peer(mask, path, lambda f, m: f(m, connectivity=connectivity))
    others = with_ndimage(mask, lambda module, m: components(module, m, connectivity))
    return Row(name, [mask], [cucim, *others], **targets)


def distance_row(name, mask, **targets):
    path = "cucim.core.operations.morphology:distance_transform_edt"
    cucim = cucim_peer(mask, path, lambda f, m: f(m), within(1e-7))
    others = with_ndimage(mask, lambda module, m: module.distance_transform_edt(m), within(1e-7))
    return Row(name, [mask], [cucim, *others], **targets)


def properties(regionprops_table, labels):
    """The columns that rows/segmentation.lua gives, from the volume, centroid and box alone."""
    t = regionprops_table(labels, properties=["area", "centroid", "bbox"])
    names = ["area", "centroid-2", "centroid-1", "centroid-0", "bbox-2"]
    return np.stack([*(t[name] for name in names), t["bbox-3"] - 1])


def skimage_measure(inputs):
    from skimage.measure import regionprops_table

    return lambda: properties(regionprops_table, inputs.blob_labels)


def skimage_watershed(inputs):
    from skimage.segmentation import watershed

    relief = -inputs.depth
    return lambda: watershed(relief, inputs.cores, mask=inputs.solid)


def nearly_all(ours, theirs):
    """Ties are broken differently."""
    share = np.count_nonzero(ours != theirs) / np.count_nonzero(theirs)
    return share <= 0.005, f"{share:.3%} of the labelled voxels differ"


def fills_the_reachable(ours, inputs):
    bodies = labelled(inputs, inputs.solid, 1)
    is_marked = np.zeros(bodies.max() + 1, bool)
    is_marked[bodies[inputs.cores > 0]] = True
    holds = np.array_equal(ours > 0, is_marked[bodies])
    holds &= bool(np.all((ours == inputs.cores) | (inputs.cores == 0)))
    return holds, "markers kept, and their components filled"


def around(at, reach, shape, arrays=np):
    """The box within `reach` of a voxel, and the squared distances to it there."""
    box = tuple(
        slice(max(k - reach, 0), min(k + reach + 1, side))
        for k, side in zip(at, shape, strict=True)
    )
    steps = (arrays.asarray(axis - k, np.int32) for axis, k in zip(np.ogrid[box], at, strict=True))
    return box, sum(axis**2 for axis in steps)


def on_samples(name, count, expected):
    """Brute force at random voxels: expected(array, its module)(at, ours) is the right value."""

    def check(ours, inputs):
        array = ndimage(inputs)[1](getattr(inputs, name))
        arrays = sys.modules[type(array).__module__]
        samples = np.random.default_rng(0).integers(ours.shape, size=(count, 3)).tolist()
        right = expected(array, arrays)
        wrong = sum(ours[tuple(at)] != np.float32(right(at, ours[tuple(at)])) for at in samples)
        return wrong == 0, f"{wrong} of {count} voxels differ from brute force"

    return check


def nearest_zero(mask, arrays):
    def distance(at, ours):
        box, squares = around(at, int(ours) + 1, mask.shape, arrays)
        return float(arrays.where(mask[box], np.inf, squares).min()) ** 0.5

    return distance


def largest_ball(depth, arrays):
    reach = int(depth.max())

    def diameter(at, _):
        box, squares = around(at, reach, depth.shape, arrays)
        return 2 * float((depth[box] * (squares < arrays.rint(depth[box] ** 2))).max())

    return diameter


def large_components(module, mask):
    labels = components(module, mask)
    return (np.bincount(labels.ravel()) >= 100)[labels] & (labels > 0)


def skimage_workflow(inputs):
    import scipy.ndimage
    from skimage import filters, measure, morphology, segmentation

    def work():
        smooth = filters.gaussian(inputs.field, 1)
        mask = smooth > filters.threshold_otsu(smooth)
        depth = scipy.ndimage.distance_transform_edt(mask).astype(np.float32)
        floor = np.where(mask, depth, -2)
        suppressed = morphology.reconstruction(floor - 1, floor)
        markers = measure.label(morphology.local_maxima(suppressed) & mask)
        labels = segmentation.watershed(-depth, markers, connectivity=3, mask=mask)
        return properties(measure.regionprops_table, labels)

    return work


def similar_tables(ours, theirs):
    counts = ours.shape[-1], theirs.shape[-1]
    return abs(counts[0] - counts[1]) <= 0.01 * counts[1], "%d and %d objects" % counts


def covers(name):
    return lambda ours, inputs: exactly(ours > 0, getattr(inputs, name) > 0)


CUCIM_REGIONPROPS = "cucim.skimage.measure:regionprops_table"

ROWS = [
    label_row("label_3", "solid", 3, must=1.25, goal=0.6),
    label_row("label_1", "solid", 1, must=1.1, goal=0.6),
    label_row("label_corridor", "corridor", 1),
    label_row("label_checkerboard", "checkerboard", 1),
    distance_row("distance", "solid", must=1.7, goal=0.9),
    distance_row("distance_far", "boulder", must=3.5, goal=2),
    Row(
        "distance_marrow",
        ["marrow"],
        must=30,
        goal=12,
        check=on_samples("marrow", 300, nearest_zero),
    ),
    Row(
        "measure",
        ["blob_labels"],
        [
            cucim_peer("blob_labels", CUCIM_REGIONPROPS, properties, within(1e-6)),
            Peer("scikit-image", "skimage", skimage_measure, on_gpu=False, check=within(1e-12)),
        ],
        must=1.8,
        goal=0.7,
    ),
    Row(
        "watershed",
        ["depth", "cores", "solid"],
        [Peer("scikit-image", "skimage", skimage_watershed, on_gpu=False, check=nearly_all)],
        must=27,
        goal=10,
        check=fills_the_reachable,
    ),
    Row("watershed_corridor", ["corridor"], check=covers("corridor")),
    Row("split", ["solid"], check=covers("solid")),
    Row(
        "local_thickness", ["solid"], must=23, goal=10, check=on_samples("depth", 500, largest_ball)
    ),
    Row(
        "local_thickness_marrow",
        ["marrow"],
        must=800,
        goal=200,
        check=on_samples("marrow_depth", 200, largest_ball),
    ),
    Row("fill_holes", ["solid"], with_ndimage("solid", lambda nd, m: nd.binary_fill_holes(m))),
    Row("remove_small", ["blobs"], with_ndimage("blobs", large_components)),
    Row(
        "workflow",
        ["field"],
        [Peer("scikit-image", "skimage", skimage_workflow, on_gpu=False, check=similar_tables)],
    ),
]
