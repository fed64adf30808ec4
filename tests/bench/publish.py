"""Puts the output of run.py into the tables of docs/benchmarks.md, and draws their chart."""

import argparse
import pathlib
import re
import sys

import matplotlib.pyplot as plt

DOCS = pathlib.Path(__file__).resolve().parents[2] / "docs"
HEADINGS = {"cuda": "## On a GPU", "cpu": "## On the CPU"}
NAME, WORK, OURS, PEER, SCRATCH = range(5)


def rounded(text: str) -> str:
    """To three significant digits."""
    value = float(f"{float(text):.3g}")
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def measured(output: str) -> dict[str, dict[int, str]]:
    """The new cells of each row, by column."""
    rows = {}
    for name, ms, scratch, notes in re.findall(
        r"^(\w+) +([\d.]+) [\d. ]* (-?\d+\.\d)(?:  (.*))?$", output, re.MULTILINE
    ):
        if "WRONG" in notes:
            sys.exit(f"the result of {name} is wrong")
        rows[name] = {OURS: rounded(ms), SCRATCH: f"{abs(float(scratch)):g}"}
        peers = re.findall(r"(?:^|; )([^;(]+) ([\d.]+) ms,", notes)
        if peers:
            peer, peer_ms = min(peers, key=lambda found: float(found[1]))
            rows[name][PEER] = f"{peer} {rounded(peer_ms)}"
    return rows


def cells_of(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("|")[1:-1]] if line.startswith("| `") else []


def updated(section: str, rows: dict[str, dict[int, str]]) -> str:
    """A peer that did not run keeps its figure."""
    lines = section.split("\n")
    for at, line in enumerate(lines):
        cells = cells_of(line)
        for column, cell in rows.pop(cells[NAME].strip("`"), {}).items() if cells else ():
            cells[column : column + 1] = [cell] if column < len(cells) else []
            lines[at] = f"| {' | '.join(cells)} |".replace("|  |", "| |")
    return "\n".join(lines)


def draw(section: str) -> None:
    rows = [cells for cells in map(cells_of, section.split("\n")) if cells and cells[PEER]]
    rows = [cells for cells in rows if "plain write" not in cells[PEER]]
    figure, axes = plt.subplots(figsize=(7, 1 + 0.2 * len(rows)), layout="constrained")
    for place, cells in enumerate(rows):
        peer, peer_ms = cells[PEER].rsplit(" ", 1)
        ours, theirs = (float(text.replace(",", "")) for text in (cells[OURS], peer_ms))
        axes.plot([ours, theirs], [place, place], color="0.8", zorder=0)
        axes.plot(ours, place, "o", color="tab:orange", label=None if place else "Voxkiln")
        axes.plot(theirs, place, "s", color="0.4", label=None if place else "the fastest peer")
        label = f"  {peer}, {theirs / ours:.1f}×"
        axes.annotate(label, (max(ours, theirs), place), va="center", fontsize=7)
    axes.set_yticks(range(len(rows)), [cells[NAME].strip("`") for cells in rows], fontsize=8)
    axes.set(xscale="log", xlabel="milliseconds; less is better", ylim=(len(rows), -1))
    axes.set_xlim(right=20 * axes.get_xlim()[1])
    axes.legend(loc="upper right")
    figure.savefig(DOCS / "benchmarks.png", dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=pathlib.Path, help="what `./dev bench` printed")
    output = parser.parse_args().output.read_text()
    heading = HEADINGS[re.search(r"^(cuda|cpu)\b", output, re.MULTILINE)[1]]
    page, rows = DOCS / "benchmarks.md", measured(output)
    sections = re.split(r"(?m)^(?=## )", page.read_text())
    sections = [updated(text, rows) if text.startswith(heading) else text for text in sections]
    page.write_text("".join(sections))
    draw(next(text for text in sections if text.startswith(HEADINGS["cuda"])))
    if rows:
        print(f"{page.name} has no line for {', '.join(rows)}")


if __name__ == "__main__":
    main()
