import numpy as np
from harness import Peer, Row, within, workload


def view_count(side):
    return side * 45 // 32


def angles(side):
    return np.linspace(0, 2 * np.pi, view_count(side), endpoint=False)


def on_sphere(side, azimuth, elevation, roll):
    """The vectors of views that face the origin."""
    u = np.stack([np.cos(azimuth), np.sin(azimuth), 0 * azimuth], 1)
    level = np.cos(elevation)
    out = np.stack([np.sin(azimuth) * level, -np.cos(azimuth) * level, np.sin(elevation)], 1)
    v, cos, sin = np.cross(out, u), np.cos(roll)[:, None], np.sin(roll)[:, None]
    u, v = cos * u + sin * v, cos * v - sin * u
    return np.hstack([2 * side * out, -2 * side * out, 2 * u, 2 * v])


@workload
def saddle(inputs):
    """One turn that rises and falls by 20 degrees, with a detector that rolls by 5."""
    turn = angles(inputs.side)
    return on_sphere(
        inputs.side, turn, np.radians(20) * np.sin(2 * turn), np.radians(5) * np.cos(turn)
    )


@workload
def scattered(inputs):
    """Views from anywhere at any roll, in no order: the worst case."""
    a, b, c = np.random.default_rng(0).uniform(-1, 1, (3, view_count(inputs.side)))
    return on_sphere(inputs.side, np.pi * a, np.arcsin(b), np.pi * c)


def shadow(side):
    """Roughly the projections of a ball off the axis, in ASTRA's order: row, view, column."""
    import cupy

    x = cupy.arange(side, dtype=cupy.float32)
    centre = cupy.asarray(side * (0.5 + 0.1 * np.cos(angles(side))), cupy.float32)
    squares = 0.09 * side**2 - (x - centre[:, None]) ** 2 - (x[:, None, None] - side / 2) ** 2
    return cupy.sqrt(cupy.maximum(squares, 0, out=squares), out=squares)


def slab(array):
    first = array.shape[2] // 3
    return array[:, :, first : first + 8]


def astra_peer(work, path=None, scale=1):
    def prepare(inputs):
        import astra
        import cupy

        side = scale * inputs.side
        if path:
            scan = astra.create_proj_geom("cone_vec", side, side, getattr(inputs, path))
        else:
            scan = astra.create_proj_geom(
                "cone", 2, 2, side, side, angles(side), 2 * side, 2 * side
            )
        grid = astra.create_vol_geom(side, side, side)
        projector = astra.create_projector("cuda3d", scan, grid)
        source = cupy.asarray(inputs.field) if work == "project" else shadow(side)

        def project():
            out = cupy.empty((side, view_count(side), side), cupy.float32)
            astra.projector3d.direct_FP(projector, source, out=out)
            return slab(out.transpose(1, 0, 2))

        def backproject():
            out = cupy.empty((side,) * 3, cupy.float32)
            astra.projector3d.direct_BP(projector, source, out=out)
            return slab(out)

        def fbp():
            out = cupy.empty((side,) * 3, cupy.float32)
            spent = source.copy()  # ASTRA filters in place
            data = [astra.data3d.link("-sino", scan, spent), astra.data3d.link("-vol", grid, out)]
            algorithm = astra.algorithm.create(
                {"type": "FDK_CUDA", "ProjectionDataId": data[0], "ReconstructionDataId": data[1]}
            )
            astra.algorithm.run(algorithm)
            astra.algorithm.delete(algorithm)
            astra.data3d.delete(data)
            return slab(out)

        return {"project": project, "backproject": backproject, "fbp": fbp}[work]

    return [Peer("ASTRA", "astra", prepare, check=within(0.005))]


def are_transposes(ours, _inputs):
    forward, backward = ours.ravel()
    difference = abs(backward / forward - 1)
    return difference <= 1e-5, f"inner products differ by {difference:.1e}"


ROWS = [
    Row("project", ["field"], astra_peer("project"), must=65, goal=45),
    Row("backproject", ["field"], astra_peer("backproject"), must=55, goal=35),
    Row("fbp", ["field"], astra_peer("fbp"), must=60, goal=40),
    Row("matched_pair", ["field"], must=190, goal=110, check=are_transposes, on_cpu=False),
    *(
        Row(f"{work}_{path}", ["field", path], astra_peer(work, path), on_cpu=False)
        for path in ("saddle", "scattered")
        for work in ("project", "backproject")
    ),
    Row(
        "fbp_doubled",
        ["field"],
        astra_peer("fbp", scale=2),
        must=880,
        goal=560,
        on_cpu=False,
        scale=2,
    ),
]
