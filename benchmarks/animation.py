"""A 200-frame film in the plane, against a FuncAnimation that redraws every frame."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from scipy.spatial import Voronoi

from benchmarks.harness import Row, best_of, python
from online_nn.catalog.scenario import Scenario
from online_nn.simulation.trace import Trace
from online_nn.viz.film import animate

FRAMES = 200

# Linux's own figure, as `ru_maxrss` would start from the parent's peak.
_PEAK = """
import sys
from online_nn.catalog.scenario import Scenario
from online_nn.viz.film import animate
trace = Scenario.open("iid-ball", {"steps": 400}).trace()
animate(trace, sys.argv[1], frames=int(sys.argv[2]), slow=0)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def plain(trace: Trace, out: Path) -> None:
    """The same size and parts, less the region of error, which it has no way to draw."""
    figure = Figure((12.8, 7.2), 100)
    FigureCanvasAgg(figure)
    stage, curve = figure.subplots(1, 2)
    colors = np.array(["#0072B2", "#E69F00"])[trace.label]
    far = [(-9, -9), (-9, 9), (9, -9), (9, 9)]

    def draw(row: int) -> list:
        stage.clear()
        curve.clear()
        cells = Voronoi(np.vstack([trace.points[:row], far]))
        outlines = [cells.vertices[cells.regions[i]] for i in cells.point_region[:row]]
        stage.add_collection(PolyCollection(outlines, fc=colors[:row], ec="gray", alpha=0.3))
        stage.add_patch(Circle((0.5, 0.5), 0.3, fill=False, ls="--"))
        stage.scatter(*trace.points[: row + 1].T, c=colors[: row + 1])
        stage.plot(*trace.points[[row, trace.neighbor[row]]].T, "k")
        title = f"Time {row}   Mistake counter {trace.cumulative_mistakes[row]}"
        stage.set(xlim=(0, 1), ylim=(0, 1), aspect=1, title=title)
        curve.plot(range(1, row + 1), trace.cumulative_rate[1 : row + 1])
        curve.set(xlim=(0, FRAMES), ylim=(0, 1), title="Mistake rate")
        return []

    FuncAnimation(figure, draw, range(1, FRAMES + 1)).save(out, writer="pillow")


def measure() -> Iterator[Row]:
    trace = Scenario.open("iid-ball", {"steps": FRAMES}).trace()
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "film.gif")
        ours = best_of(lambda: animate(trace, out, frames=FRAMES + 1, slow=0), 2)
        theirs = best_of(lambda: plain(trace, out), 1)
        detail = f"{FRAMES / ours:.0f} against {FRAMES / theirs:.1f} frames a second"
        yield Row("GIF of 200 rounds in the plane", "FuncAnimation", theirs / ours, 4, detail)
        for suffix in (".gif", ".mp4", ".html", ".pdf"):
            few, many = (
                int(python("-c", _PEAK, str(out.with_suffix(suffix)), n)) for n in ("50", "400")
            )
            yield Row(
                f"Peak memory, 400 frames of {suffix}",
                "50 frames",
                many / few,
                1.1,
                f"{many / 1024:.0f} against {few / 1024:.0f} MB",
                at_most=True,
            )
