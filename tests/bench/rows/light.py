import numpy as np
from harness import Row, workload
from workloads import random_field


@workload
def cloud(inputs):
    return random_field(inputs, inputs.side // 2)


def close_to_march(differences, inputs):
    mean, high = np.nanmean(differences), np.nanpercentile(differences, 99)
    return mean <= 0.01 and high <= 0.05, f"from march: mean {mean:.4f}, 99th percentile {high:.4f}"


def fills_the_frame(green, inputs):
    rows = (green.reshape(1080, 1920) < 250).any(axis=1).mean()
    return 0.85 < rows < 1, f"the cloud spans {rows:.0%} of the height"


def close_to_fine(differences, inputs):
    mean, high = np.nanmean(differences), np.nanpercentile(differences, 99)
    words = f"from occlusion at every voxel: mean {mean:.1f} of 255, 99th percentile {high:.0f}"
    return mean <= 8 and high <= 40, words


# The check marches 196 rays from every voxel, which would take a CPU many minutes.
OF_CLOUD = {"inputs": ["cloud"], "scale": 0.5, "on_cpu": False}
OF_BONE = {"inputs": ["bone"], "scale": 1.815, "on_cpu": False}

ROWS = [
    Row("occlusion", must=60, goal=25, check=close_to_march, **OF_CLOUD),
    Row("occlusion_44", must=60, goal=25, check=close_to_march, **OF_CLOUD),
    Row("occlusion_march", **OF_CLOUD),
    Row("render", ["field"], must=6.6, goal=3, check=fills_the_frame),
    Row("render_occlusion", must=200, goal=50, check=close_to_fine, **OF_BONE),
]
