"""The rules of a round, checked in every engine against a search in whole numbers.

The streams are small grids, full of ties. In tenths they are also full of distances that float64
cannot rank, so an engine that skips its exact path gets them wrong.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import product
from types import SimpleNamespace

import numpy as np

from online_nn.core.points import Array, Floats, Number, Tape
from online_nn.learners import KNN
from online_nn.learners.base import Seed
from online_nn.processes import IID, Points, Smoothed, WorstCase
from online_nn.processes.base import Move, Rng
from online_nn.processes.past import Past
from online_nn.simulation.runs import replay, simulate
from online_nn.simulation.trace import Trace
from online_nn.spaces import Cube, Space, Torus, Ultrametric
from online_nn.targets import Ball, Branch, Function, Threshold
from online_nn.verify.base import Check, Outcome

ROWS = 160
Play = Callable[[Array, KNN, str], Trace]
# Three labels that follow no pattern, so that a wrong neighbor shows in the vote too.
_SCRAMBLED = Function(function=lambda x: hash(tuple(x)) % 3)


_NORMS = ("euclidean", "manhattan", "chebyshev")
"""Those of the compiled engines. `_keys` spells them out, so as to share nothing with these."""


def _keys(trace: Trace) -> Number:
    """What ranks the distance between each two rows, with no rounding."""
    if not isinstance(trace.space, Cube):
        return [[trace.space.distance(a, b) for b in trace.points] for a in trace.points]
    ratios = [
        [tuple(map(int, c.as_integer_ratio())) for c in trace.point(row)]
        for row in range(len(trace))
    ]
    scale = math.lcm(*(q for point in ratios for _, q in point))
    x = np.array([[p * scale // q for p, q in point] for point in ratios], object)
    gaps, metric = abs(x[:, None] - x), trace.space.metric
    if metric == "cosine":
        dots = x.dot(x.T)
        return -dots * abs(dots) / np.array(list(map(Fraction, dots.diagonal())))
    if isinstance(trace.space, Torus):
        gaps = np.minimum(gaps, scale - gaps)
    if metric == "chebyshev":
        return gaps.max(2)
    return {"euclidean": gaps * gaps, "manhattan": gaps, "hamming": gaps > 0}[metric].sum(2)


def _wrong_rounds(trace: Trace) -> int:
    """The rounds whose neighbor or prediction is not what the rules say."""
    keys, knn, wrong = _keys(trace), trace.learner, 0
    for row in range(1, len(trace)):
        memory = range(max(row - (knn.window or row), 0), row)
        # A stable sort puts the earliest of tied rows first, as `most_common` does with labels.
        nearest = sorted(memory, key=keys[row].__getitem__)[: knn.k]
        vote = Counter(trace.label[nearest].tolist()).most_common(1)[0][0]
        wrong += (nearest[0], vote) != (trace.neighbor[row], trace.prediction[row])
    return wrong


def _grids(dim: int) -> Iterator[Floats]:
    grid = np.random.default_rng(dim).integers(round(100 ** (1 / dim)) + 2, size=(ROWS, dim))
    yield grid.astype(float)
    # Row 2 is nearer to row 1 than to row 0, by 2^-60.
    tenths = grid / 10
    tenths[:3] = 0
    tenths[:3, 0] = 2, 2.0**-60, 1
    yield tenths


def _deep_grids(dim: int) -> Iterator[list[list[Fraction]]]:
    """Thirds mix deep points with ordinary ones; the second grid collapses onto one float."""
    grid = next(_grids(dim))[: ROWS // 2].astype(int).tolist()
    yield [[Fraction(c, 3) for c in point] for point in grid]
    yield [[Fraction(1, 3) + Fraction(c, 2**80) for c in point] for point in grid]


def _in_blocks(x: Floats, knn: KNN, metric: str) -> Trace:
    return replay(x, np.random.default_rng(0).integers(3, size=len(x)), knn, metric=metric)


def _listed(x: Array, knn: KNN, metric: str) -> Trace:
    return simulate(Points(x), _SCRAMBLED, knn, steps=len(x) - 1, space=Cube(len(x[0]), metric))


def _by_rounds(x: Floats, knn: KNN, metric: str, tape: bool = False) -> Trace:
    def draw(past: Past, rng: Rng, limit: int) -> Move:
        if tape and past.round:
            return Tape(x[past.round :], np.ones(len(x) - past.round, int))
        past.predict(x[past.round])  # A process that looks at the learner gets no blocks.
        return x[past.round]

    return simulate(draw, _SCRAMBLED, knn, steps=len(x) - 1, space=Cube(x.shape[1], metric))


def _engine(
    play: Play,
    streams: Callable[[int], Iterator[Number]] = _grids,
    dims: Sequence[int] = (2,),
    learners: Sequence[KNN] = (KNN(), KNN(k=4, window=50)),
) -> Outcome:
    settings = product([x for dim in dims for x in streams(dim)], learners, _NORMS)
    return Outcome(0, sum(_wrong_rounds(play(*setting)) for setting in settings))


def _other_metrics() -> Outcome:
    """In the tree, and in 12 dimensions."""
    wrong = 0
    for dim, knn in product((2, 12), (KNN(), KNN(k=4, window=50))):
        x = np.random.default_rng(dim).integers(1, 11, size=(ROWS, dim)) / 10
        for space in (Cube(dim, "cosine"), Cube(dim, "hamming"), Torus(dim)):
            wrong += _wrong_rounds(replay(x, np.arange(ROWS) % 3, knn, space=space))
    return Outcome(0, wrong)


class _Rounded(Space):
    """Whole points of the plane, as complex numbers, at a distance that is rounded down."""

    def distance(self, a: complex, b: complex) -> int:
        return int(abs(a - b))


def _any_space() -> Outcome:
    points = np.random.default_rng(0).integers(30, size=(3 * ROWS, 2)) @ (1, 1j)
    own = replay(points.tolist(), np.arange(len(points)) % 3, KNN(k=3), space=_Rounded())
    tree = simulate(IID(), Branch(), steps=ROWS, space=Ultrametric())
    return Outcome(0, _wrong_rounds(own) + _wrong_rounds(tree))


def _shortcuts() -> Outcome:
    def start(space: Space, seed: Seed) -> SimpleNamespace:
        running = KNN().start(space)
        return SimpleNamespace(predict=running.predict, learn=running.learn)

    fast, plain = (
        simulate(Smoothed(), Ball(), learner, steps=1000)
        for learner in (KNN(), SimpleNamespace(start=start))
    )
    return Outcome(
        0, int(((fast.points != plain.points).any(1) | (fast.mistake != plain.mistake)).sum())
    )


def _prefix() -> Outcome:
    short, long = (simulate(Smoothed(), Ball(), steps=steps) for steps in (1500, 5000))
    return Outcome(0, int((short.points != long.points[: len(short)]).any(1).sum()))


def _labels() -> Outcome:
    """The float nearest to a hundredth lies now above it and now below."""
    wrong = 0
    for c in (Fraction(i, 100) for i in range(1, 100)):
        trace = simulate(lambda *_, x=float(c): np.full((8, 1), x), Threshold(c), steps=7)
        wrong += trace.label[-1] != (float(c) >= c)
    return Outcome(0, wrong)


def _extremes() -> Outcome:
    lines = [2.0**-540, 2.0**-600, 0], [3e200, 2e200, 1e200], [1.7e9, 1.7e9 + 3, 1.7e9 + 2]
    padded = (np.pad(np.c_[x], ((0, 0), (0, dim - 1))) for x in lines for dim in (1, 2, 100))
    return Outcome(0, sum(_wrong_rounds(replay(x, [0, 1, 1])) for x in padded))


def _depth() -> Outcome:
    trace = simulate(WorstCase(), Threshold(), steps=1000)
    return Outcome(math.log(2) - 1000 * math.log(3), float(trace.log_distance[-1]), 1e-9)


CHECKS = [
    Check(
        "engine-line",
        "Wrong rounds: on the line",
        partial(_engine, _in_blocks, dims=[1], learners=[KNN()]),
    ),
    Check("engine-tree", "Wrong rounds: the tree, in blocks", partial(_engine, _in_blocks)),
    Check("engine-rounds", "Wrong rounds: the tree, one at a time", partial(_engine, _by_rounds)),
    Check(
        "engine-tape",
        "Wrong rounds: an adversary's tape",
        partial(_engine, partial(_by_rounds, tape=True)),
    ),
    Check("engine-dense", "Wrong rounds: 12 dimensions", partial(_engine, _in_blocks, dims=[12])),
    Check(
        "engine-deep",
        "Wrong rounds: points beyond float64",
        partial(_engine, _listed, _deep_grids, [1, 2]),
    ),
    Check("engine-metrics", "Wrong rounds: cosine, hamming and the torus", _other_metrics),
    Check("engine-any-space", "Wrong rounds: a space of objects", _any_space),
    Check("extremes", "Wrong rounds: near 1e-180, 1.7e9 and 1e200", _extremes),
    Check("labels", "Wrong labels within rounding of a threshold", _labels),
    Check("depth", "ln of the worst case's 1,000th distance", _depth),
    Check("shortcuts", "Rounds where a tape and the plain loop differ", _shortcuts),
    Check("prefix", "Rows where a run and a longer one differ", _prefix),
]
