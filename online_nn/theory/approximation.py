"""Dasgupta and So, Proposition 13: relabeling a small set makes a boundary negligible."""

from __future__ import annotations

import numpy as np
from attrs import field, frozen

from online_nn.core.errors import InputError
from online_nn.core.labels import Codebook
from online_nn.core.parameters import checked, significance, whole
from online_nn.core.points import Array, Block, Floats, Ints, Label, Point
from online_nn.simulation.trace import Trace
from online_nn.spaces import Cube, Space, Sphere
from online_nn.targets import AnyTarget, Boundary, Target, as_target
from online_nn.theory import proportions
from online_nn.theory.margins import Occupancy, missing, points_of, running

MOST_BITS = 18
DRAWS = 2**16


def _cells(block: Block, depth: int) -> Ints:
    """Each point's half-open dyadic cell. The outermost ones reach on beyond the cube."""
    side = 2**depth
    index = (block.x.clip(0, 1) * side).astype(np.intp)
    for row, point in block.exact.items():
        index[row] = [int(min(max(c, 0), 1) * side // 1) for c in point]
    return index.clip(0, side - 1) @ side ** np.arange(block.x.shape[1])  # type: ignore[no-any-return]


@frozen(slots=False, eq=False, kw_only=True)
class Approximation(Target):
    """η′, which is constant on dyadic cells of side 2^-depth. Its boundary lies in their walls."""

    boundary = Boundary.NEGLIGIBLE

    original: Target
    space: Space
    depth: int
    table: Array = field(repr=False)
    """Each cell's label."""
    measure: float
    """An estimate of ν(η ≠ η′), from draws other than those that labeled the cells."""
    interval: tuple[float, float]
    """Its Chernoff–KL confidence interval."""

    def space_for(self, space: Space) -> Space:
        space = self.original.space_for(space)
        if getattr(space, "dim", None) != self.dim:
            raise InputError(f"This approximation is for a space of {self.dim} coordinates.")
        return space

    @property
    def dim(self) -> int | None:
        return getattr(self.space, "dim", None)

    def label(self, x: Point) -> Label:
        return self.labels(Block.of([x])).tolist()[0]

    def labels(self, block: Block) -> Array:
        return self.table[_cells(block, self.depth)]


def approximate(
    target: AnyTarget, space: Space, depth: int = 6, *, level: float = 0.05, seed: int = 0
) -> Approximation:
    """Give each dyadic cell the label that is commonest in it, among draws from ν."""
    target, depth = as_target(target), checked("depth", depth, whole(0, MOST_BITS))
    space, error = target.space_for(space), checked("level", level, significance) / 2
    if not isinstance(space, Cube | Sphere):
        raise InputError(
            "The approximation needs a doubling space. Its cells are built for a cube or a sphere, "
            f"not for {type(space).__name__}."
        )
    if target.task != "classification":
        raise InputError("This approximation is about classes, and this target is real-valued.")
    if depth * space.dim > MOST_BITS:
        raise InputError(
            f"Depth {depth} in {space.dim} dimensions makes over 2^{MOST_BITS} cells. "
            f"Use a depth of at most {MOST_BITS // space.dim}."
        )
    rng, book = np.random.default_rng(checked("seed", seed, whole(0))), Codebook()
    count = 2 ** (depth * space.dim)
    draws = space.draw(rng, max(DRAWS, 16 * count))
    classes, labels = np.unique(book.encode_all(target.labels(draws)), return_inverse=True)
    pairs, votes = np.unique(_cells(draws, depth) * len(classes) + labels, return_counts=True)
    pairs = pairs[np.argsort(-votes, kind="stable")]
    cells, winners = np.unique(pairs // len(classes), return_index=True)
    codes = np.full(count, classes[0])
    codes[cells] = classes[pairs[winners] % len(classes)]
    fresh = space.draw(rng, DRAWS)
    share = float(np.mean(codes[_cells(fresh, depth)] != book.encode_all(target.labels(fresh))))
    low, high = (float(end(share, DRAWS, error)) for end in (proportions.lower, proportions.upper))
    table = book.decode_all(codes)
    return Approximation(
        original=target, space=space, depth=depth, table=table, measure=share, interval=(low, high)
    )


@frozen
class Disagreement:
    """The proof of universal consistency on one run, as running shares of the scored rounds."""

    hits: Occupancy
    """Of the region where η and η′ disagree."""
    approximate: Floats | None
    """The mistake rate that the same points would give under η′."""
    bound: Floats | None
    """On the mistake rate: rounds that err under η′, or have a point or neighbor in the region."""
    missing: str | None
    """Why there is no bound."""


def disagreement(trace: Trace, approximation: Approximation) -> Disagreement:
    """How often the run's points and neighbors fall where the approximation is wrong."""
    if trace.target != approximation.original:
        raise InputError("This approximation is of another target than the run's.")
    approximation.space_for(trace.space)
    near = approximation.labels(points_of(trace))
    region = np.asarray(near != (trace.label if trace.truth is None else trace.truth), bool)
    hits = Occupancy.of(trace, region)
    if reason := missing(trace):
        return Disagreement(hits, None, None, reason)
    neighbor = trace.neighbor[trace.first :]
    wrong = near[trace.first :] != near[neighbor]
    blamed = wrong | region[trace.first :] | region[neighbor]
    return Disagreement(hits, running(wrong), running(blamed), None)
