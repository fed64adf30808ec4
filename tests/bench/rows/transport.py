from collections.abc import Callable

import numpy as np
from harness import Inputs, Peer, Row, within

Verdict = tuple[bool, str]


def near(published: float, share: float) -> Callable:
    def check(ours: np.ndarray, _: Inputs) -> Verdict:
        return abs(ours.item() / published - 1) <= share, f"{ours.item():.5g} for {published}"

    return check


def taufactor(inputs: Inputs) -> Callable:
    """Its solver alone, until the planes' fluxes agree to 0.1%."""
    import taufactor

    solver = taufactor.Solver(inputs.rock)
    start = solver.field.clone()

    def solve() -> np.ndarray:
        solver.field.copy_(start)
        solver.iter, solver.converged = 0, False
        return np.asarray(solver.solve(verbose=False, conv_crit=1e-3))

    return solve


def converged(ours: np.ndarray, inputs: Inputs) -> Verdict:
    """No peer solves it, so the 1% is held against our own solution to a millionth."""
    solve = 'v:with{spacing=5.345, unit="um"}:permeability{unit="mD", tolerance=1e-6}'
    exact = inputs.computed(
        f"vox.volume{{size={{1, 1}}, fill={solve}}}", inputs.path("rock")
    ).item()
    holds, how = near(round(exact), 0.01)(ours, inputs)
    return holds, f"{how} mD when converged; 1193 is published"


def within_the_bounds(ours: np.ndarray, inputs: Inputs) -> Verdict:
    """The pores alone conduct less, and straight pores would conduct more."""
    porosity = inputs.rock.mean()
    low, high = porosity / 4.96, porosity + 0.01 * (1 - porosity)
    return low < ours.item() < high, f"{ours.item():.5g}, between {low:.3g} and {high:.3g}"


def follows_the_sign(ours: np.ndarray, inputs: Inputs) -> Verdict:
    agreeing = np.mean((ours == 1) == (inputs.field > 0))
    return agreeing > 0.75, f"{agreeing:.1%} of voxels have the label of their sign"


ROWS = [
    Row(
        "tortuosity",
        ["rock"],
        [Peer("TauFactor", "taufactor", taufactor, check=within(2e-3))],
        must=500,
        goal=100,
        check=near(4.960, 1e-3),
    ),
    Row("permeability", ["rock"], must=30000, goal=3000, check=converged, on_cpu=False),
    Row("conductivity", ["rock"], check=within_the_bounds, on_cpu=False),
    Row("random_walker", ["field"], check=follows_the_sign, on_cpu=False),
]
