"""What there is to see after each round: the learner's memory, its cells, and the truth."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from attrs import define

from online_nn.core.errors import InputError
from online_nn.core.parameters import checked, one_of, whole
from online_nn.core.points import Array, Bools, Floats, Ints, Label
from online_nn.learners import KNN
from online_nn.learners.base import facts_of
from online_nn.learners.vote import Vote
from online_nn.neighbors.metric import Metric
from online_nn.simulation.trace import Trace
from online_nn.spaces import Torus, Ultrametric, VectorSpace
from online_nn.targets import Boundary
from online_nn.viz.picture import camera
from online_nn.viz.picture.balls import Balls
from online_nn.viz.picture.camera import FAR, View
from online_nn.viz.picture.chart import chart_of
from online_nn.viz.picture.tones import Tones
from online_nn.viz.picture.truth import Truth, truth_in
from online_nn.viz.picture.voronoi import Polygons, Sampled, nearest, spots, voronoi
from online_nn.viz.picture.votes import nearest_on_line, outcomes, winners

SHADES = ("label", "hits", "proof")
MOST_VOTERS = {1: 2000, 2: 100}
"""By dimension."""
MOST_ROWS = 200_000
PADDING = 0.06
"""The room above and below the labels in a graph."""
AXIS = 0.36
"""The height at which points on the line are drawn."""


@define
class Layer:
    """The rows in memory that bear on a view, their places in it, and what each one rules."""

    rows: Ints
    places: Floats
    thinned: bool
    cells: Polygons | Sampled | None = None
    decisions: Polygons | Sampled | None = None
    """Where the learner gives each row's label, if that is known."""
    means: Floats | None = None
    """In a graph, its predictions across the view."""


class Scene:
    def __init__(self, trace: Trace, shade: str = "label", follow: int | None = None) -> None:
        if not isinstance(trace, Trace) or not len(trace):
            raise InputError(f"A picture needs a trace with at least one row, not {trace!r:.60}.")
        self.trace, self.chart, self.tones = trace, chart_of(trace), Tones(trace)
        self.shade = checked("shade", shade, one_of("shade", *SHADES))
        self.follow = (
            None if follow is None else checked("follow", follow, whole(0, len(trace) - 1))
        )
        space, target = trace.space, trace.target
        cube = target is not None and isinstance(space, VectorSpace | Ultrametric)
        self.whole = camera.whole_view(self.chart, cube)
        self.wraps = isinstance(space, Torus) and not self.chart.projection
        lp_norm = isinstance(space, VectorSpace) and space.rho.norm.power is not None
        flat = isinstance(space, VectorSpace) and not self.chart.projection
        self.has_cells = flat and lp_norm and (space.normed or self.wraps)
        self.has_truth = flat and target is not None and not self.tones.real
        self.graph = self.has_cells and self.tones.real and self.chart.dim == 1
        """Whether labels are drawn as heights."""
        self._expiry = trace.expires
        self._truth: tuple[View, Truth] | None = None
        self._layer: tuple[tuple[int, View], Layer] | None = None
        self.balls = Balls(trace, self.chart) if shade == "proof" else None

    # What is there.

    def held(self, row: int) -> Ints:
        """The rows in memory after this row's round."""
        learned = self.learned(row)
        rows = self.trace.lateness.rows_of(np.arange(learned))
        rows = np.sort(rows) if self.trace.arrivals else rows
        return rows if self._expiry is None else rows[self._expiry[rows] > learned]

    @cached_property
    def turn(self) -> Ints:
        """Each row's place in the order in which the rows were learned."""
        turn, count = np.zeros(len(self.trace), int), self.learned(len(self.trace) - 1)
        turn[self.trace.lateness.rows_of(np.arange(count))] = np.arange(count)
        return turn

    def learned(self, row: int) -> int:
        return int(self.trace.lateness.known_before(np.array(row + 1)))

    def tone(self, rows: Ints) -> Ints:
        return self.tones.of(self.trace.label[rows])

    def code(self, rows: Ints) -> Ints:
        return self.tone(rows) if self.tones.real else self.tones.codes(self.trace.label[rows])

    @cached_property
    def flipped(self) -> Bools | None:
        """The rows whose class noise has changed, if there is noise."""
        trace = self.trace
        return None if trace.truth is None or self.tones.real else trace.label != trace.truth

    def asks(self, row: int) -> bool:
        """Whether the learner asked for this row's label, in place of predicting it."""
        return (asked := self.trace.asked) is not None and bool(asked[row])

    def hits(self, row: int) -> Ints:
        return np.bincount(self.trace.neighbor[: row + 1] + np.intp(1), minlength=row + 2)[1:]

    def view(self, row: int) -> View:
        if self.follow is not None and self.follow < row:
            return camera.watching(self.chart, self.whole, self.follow, self.held(row - 1))
        return camera.chasing(self.chart, self.whole, row, int(self.trace.neighbor[row]))

    def voters(self, row: int) -> int | None:
        """How many neighbors decide after this row, where the picture can show their decision."""
        learner = self.trace.learner
        if self._expiry is None or not self.has_cells:
            return None
        if not isinstance(learner, KNN):
            return 1
        if learner.costs or learner.ks[0] == "local" or learner.facts.rule != "k-NN":
            return None
        k = learner.k_at(self.learned(row))
        shows = self.graph or (self.shade == "label" and not self.tones.real)
        return k if k == 1 or (shows and k <= MOST_VOTERS[self.chart.dim]) else None

    def note(self, row: int, view: View) -> str:
        """How the picture differs from the learner's own decision regions, if it does."""
        if self.balls:
            return self.balls.note(row)
        if not self.has_cells:
            why = "is unknown" if self.trace.space is None else "is no Lp norm"
            return self.chart.projection or f"The metric {why}, so no cells are drawn."
        layer = self.layer(row, view)
        if not len(layer.rows):
            return "No point in memory is near this view." if len(self.held(row)) else ""
        if self.graph:
            return "This learner's prediction is not drawn." if layer.means is None else ""
        if not layer.decisions:
            return "Cells of the nearest point: they are not this learner's decision regions."
        if layer.thinned:
            return (
                f"Drawn from {len(layer.rows):,} of the points in memory: the true cells are finer."
            )
        if unseen := self._unseen(view):
            return f"Label {unseen[0]} takes up no volume, so the truth looks like one color."
        if self._blurred(layer):
            return "Points too close to tell apart at this zoom share a cell."
        if layer.decisions is not layer.cells:
            return f"Colors show the vote of the {self.voters(row)} nearest points, on a grid."
        if getattr(self.trace.target, "boundary", None) == Boundary.POSITIVE:
            return "The true boundary is finer than any picture, so the truth is sampled."
        return ""

    def _unseen(self, view: View) -> list[Label]:
        meanings = self.trace.target.meanings if self.trace.target and self.has_truth else {}
        return [label for label in meanings if label not in self.truth(view).regions]

    def _blurred(self, layer: Layer) -> bool:
        """Whether deep points of different labels fall on one spot of the plane."""
        if self.chart.dim == 1 or not self.chart.exact:
            return False
        where = spots(layer.places - 0.5).tolist()
        return len(set(zip(where, self.code(layer.rows).tolist(), strict=True))) > len(set(where))

    @cached_property
    def _rank(self) -> Ints:
        """On the line, each row's place in the exact order. Equal points share one."""
        x = self.chart.x[:, 0]
        rank = np.searchsorted(np.sort(x), x)
        rows = np.flatnonzero(np.isin(x, x[list(self.chart.exact)])).tolist()
        before = None
        for (point,), row in sorted((self.chart.point(row), row) for row in rows):
            if before and x[before[1]] == x[row]:
                rank[row] = rank[before[1]] + (point != before[0])
            before = point, row
        return rank

    @property
    def _rho(self) -> Metric:
        assert isinstance(self.trace.space, VectorSpace)
        return self.trace.space.rho

    @cached_property
    def _weights(self) -> Floats:
        weights: Floats = self._rho.factors
        widths = np.array(self.whole.width, float)
        weights = weights / weights.max() * (widths / widths.max())
        return weights / weights.max()  # type: ignore[no-any-return]

    def layer(self, row: int, view: View) -> Layer:
        if self._layer and self._layer[0] == (row, view):
            return self._layer[1]
        rows = self.held(row)
        if (
            thinned := len(rows) > MOST_ROWS
            and view == self.whole
            and self.voters(row) in (1, None)
        ):
            # Cells are far below a pixel by now. Early rows are kept, as theirs are the largest.
            rows = np.r_[rows[: MOST_ROWS // 4], rows[MOST_ROWS // 4 :: 2 * len(rows) // MOST_ROWS]]
        places = view.place(self.chart, rows)
        k = min(self.voters(row) or 0, len(rows))
        if self.wraps and min(view.width) * FAR > 10:
            rows, places = _tiled(rows, places, 1 / np.array(view.width, float))
        near = (np.abs(places) < FAR).all(axis=1)
        layer = Layer(rows[near], places[near], thinned)
        if self.has_cells and near.any() and not self.balls:
            # A vote cannot be shown if some of its voters are too far away to place.
            self._decide(layer, k if k <= len(layer.rows) else 0)
        self._layer = (row, view), layer
        return layer

    def _decide(self, layer: Layer, k: int) -> None:
        rows, places, metric = layer.rows, layer.places, self._rho.name
        rank: Array | None = None
        if self.chart.dim == 1:
            rank = self._rank[rows] if self.chart.exact else self.chart.x[rows, 0]
            if self.wraps and len(rows) > len(set(rows.tolist())):
                rank = np.unique(np.c_[places, rank], axis=0, return_inverse=True)[1].ravel()
        if k <= 1 or self.follow is not None or self.shade == "hits":
            layer.cells = voronoi(places, metric, self._weights, rank)
        if k == 1:
            layer.decisions = layer.cells
        if k > 1 or (k and self.graph):
            distances, voters = (
                nearest(places, metric, self._weights, k, 280 if k <= 8 else 160)
                if rank is None
                else nearest_on_line(places[:, 0], rank, k)
            )
            vote = Vote((k,), self.graph, not facts_of(self.trace.learner).uniform_votes)
            labels = (self.trace.label[rows] if self.graph else self.code(rows)).astype(float)
            outcome = outcomes(voters, distances, labels, vote)
            if self.graph:
                layer.means = outcome[0]
            else:
                layer.decisions = winners(voters, outcome, labels)

    @cached_property
    def _whole_truth(self) -> Truth:
        return truth_in(self.whole, self.trace.target)

    def truth(self, view: View) -> Truth:
        if view == self.whole:
            return self._whole_truth
        if not self._truth or self._truth[0] != view:
            self._truth = view, truth_in(view, self.trace.target)
        return self._truth[1]

    def on_page(self, places: Floats, labels: Array) -> Floats:
        """Points of the line get a height: in a graph their label's, and otherwise the axis's."""
        if self.chart.dim == 2:
            return places
        heights = PADDING + (1 - 2 * PADDING) * self.tones.shares(labels) if self.graph else AXIS
        return np.column_stack([places, np.broadcast_to(heights, len(places))])

    def zoom(self, view: View) -> str:
        if view.width == self.whole.width:
            return ""
        return f"zoom × {camera.magnitude(self.whole.width[0] / view.width[0])}"


def _tiled(rows: Ints, places: Floats, period: Floats) -> tuple[Ints, Floats]:
    """The torus unrolled: each row with its copies, as far as any can be the nearest."""
    shifts = (np.array(list(np.ndindex(*[3] * len(period)))) - 1) * period
    copies = (places[:, None] + shifts).reshape(-1, len(period))
    near = (np.abs(copies - 0.5) <= 0.5 + period / 2).all(axis=1)
    return rows.repeat(len(shifts))[near], copies[near]
