"""What lies under the points: the learner's guesses, its cells' hits, or the proof's balls."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np
from matplotlib.typing import ColorType

from online_nn.core.points import Ints
from online_nn.viz.picture.camera import View
from online_nn.viz.picture.pen import SQUARE, Pen
from online_nn.viz.picture.scene import AXIS, Scene
from online_nn.viz.picture.tones import EDGE, HIT_NAMES, HITS, hit_tones, pale
from online_nn.viz.picture.voronoi import Polygons, Sampled
from online_nn.viz.style import COLORS, GRID, INK, WRONG


class Entry(NamedTuple):
    """Of a key. The sign is a marker's letter or the name of a swatch; a heading has none."""

    sign: str
    color: ColorType
    name: str


class Shade(Protocol):
    def fill(self, pen: Pen, scene: Scene, row: int, view: View, truth: bool) -> None:
        """As it is after a row. Without `truth`, it gives nothing of the target away."""

    def entries(self, scene: Scene) -> list[Entry]: ...


def _fill_cells(pen: Pen, cells: Polygons | Sampled, tones: Ints, colors: list[ColorType]) -> None:
    for i, tone in enumerate(np.flatnonzero(np.bincount(tones)).tolist()):
        pen.fill(cells.path(tones == tone) if i else SQUARE, colors[tone])


def _outline_cells(pen: Pen, scene: Scene, cells: Polygons | Sampled | None, count: int) -> None:
    if isinstance(cells, Polygons) and not (scene.chart.dim == 1 and len(cells) > 150):
        width = float(np.interp(len(cells), (20, 400, 1500), (1.1, 0.6, 0.3)))
        pen.stroke(cells.path(np.ones(count, bool)), GRID if scene.graph else EDGE, width)


def _classes(scene: Scene) -> list[Entry]:
    tones, entries = scene.tones, []
    meanings = scene.trace.target.meanings if scene.trace.target else {}
    if not tones.named:
        low, high = map(tones.name, tones.ends)
        what = "label" if tones.real else f"{len(tones.classes):,} classes:"
        return [Entry("", INK, f"{what} {low}"), Entry("scale", INK, high)]
    for code, label in enumerate(tones.classes):
        bare = isinstance(label, str) or (code and len(tones.classes) > 2)
        name = tones.name(label) if bare else f"label {tones.name(label)}"
        name += f" ({meanings[label]})" if label in meanings else ""
        tone = tones.of_codes(code)
        entries.append(Entry(tones.shape(tone), tones.colors[tone], name))
    return entries


class ByLabel:
    def fill(self, pen: Pen, scene: Scene, row: int, view: View, truth: bool) -> None:
        layer = scene.layer(row, view)
        cells = layer.decisions or layer.cells
        if cells and not scene.graph:
            _fill_cells(pen, cells, scene.tone(layer.rows), list(map(pale, scene.tones.colors)))
        if truth and scene.has_truth and layer.decisions:
            for label, region in scene.truth(view).regions.items():
                wrong = scene.code(layer.rows) != scene.tones.code(label)
                pen.hatch(layer.decisions.path(wrong), WRONG, inside=region)
        _outline_cells(pen, scene, cells, len(layer.rows))

    def entries(self, scene: Scene) -> list[Entry]:
        if scene.graph:
            return [Entry("o", EDGE, "label"), Entry("line", COLORS[0], "prediction")]
        hatched = scene.has_truth and scene.voters(0)
        return _classes(scene) + ([Entry("hatch", WRONG, "learner is wrong")] if hatched else [])


class ByHits:
    def fill(self, pen: Pen, scene: Scene, row: int, view: View, truth: bool) -> None:
        layer = scene.layer(row, view)
        if cells := layer.decisions or layer.cells:
            _fill_cells(pen, cells, hit_tones(scene.hits(row)[layer.rows]), list(HITS))
        _outline_cells(pen, scene, cells, len(layer.rows))

    def entries(self, scene: Scene) -> list[Entry]:
        swatches = [Entry("area", *pair) for pair in zip(HITS, HIT_NAMES, strict=True)]
        return [Entry("", INK, "hits"), *swatches]


class ByProof:
    def fill(self, pen: Pen, scene: Scene, row: int, view: View, truth: bool) -> None:
        assert scene.balls
        centers = scene.balls.opened(row)
        tones = scene.tone(centers)
        for tone in np.unique(tones).tolist():
            path = scene.balls.path(centers[tones == tone], view, AXIS)
            pen.fill(path, pale(scene.tones.colors[tone]))
            pen.stroke(path, scene.tones.colors[tone], 1.2 if len(centers) < 200 else 0.5)

    def entries(self, scene: Scene) -> list[Entry]:
        return [*_classes(scene), Entry("area", "white", "in no ball yet")]


def shade_of(scene: Scene) -> Shade:
    shades: dict[str, Shade] = {"label": ByLabel(), "hits": ByHits(), "proof": ByProof()}
    return shades[scene.shade]
