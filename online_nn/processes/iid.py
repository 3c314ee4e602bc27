"""Independent draws from one law."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from online_nn.core.errors import InputError, unknown
from online_nn.core.parameters import (
    many,
    number,
    parameter,
    parametrized,
    text,
    whole,
    within,
)
from online_nn.core.points import Block, Exact, Floats
from online_nn.processes.base import Process, Rng, cube
from online_nn.processes.past import Past
from online_nn.processes.setting import Domination
from online_nn.spaces import Space

if TYPE_CHECKING:
    from scipy.stats.distributions import rv_frozen


@parametrized
class IID(Process):
    """Independent random points: uniform in the space, unless another law is given.

    Coordinates that the target ignores are irrelevant features: raise the space's `dim`.
    """

    domination = Domination.IID
    lookback = 0

    marginal: str | None = parameter(
        None, text, 'A continuous law of scipy.stats for each coordinate, such as "beta".'
    )
    shape: tuple[Fraction, ...] | None = parameter(
        None, many(number), "That law's shape arguments."
    )
    centers: tuple[tuple[Fraction, ...], ...] | None = parameter(
        None,
        many(many(number)),
        "An even mixture about these points; normal unless `marginal` says.",
    )
    spread: Fraction = parameter(1, within("(0, inf)"), "What the marginal is multiplied by.")
    sheet: int | None = parameter(
        None, whole(1), "Draw only this many coordinates; the rest are fixed averages of them."
    )
    atoms: Fraction = parameter(
        0, within("[0, 1]"), "The share of rational points p/q, with q geometric and p uniform."
    )

    def __attrs_post_init__(self) -> None:
        if self.centers and len(set(map(len, self.centers))) > 1:
            raise InputError("All centers must have the same number of coordinates.")
        if self.marginal or self.centers:
            self._law()
        elif self.shape or self.spread != 1:
            raise InputError("shape and spread need a marginal or centers.")

    @property
    def dim(self) -> int | None:
        return len(self.centers[0]) if self.centers and not self.sheet else None

    @property
    def from_nu(self) -> bool:
        """Whether the law is the space's own ν."""
        return not (self.marginal or self.centers or self.sheet or self.atoms)

    def may_leave(self, space: Space) -> bool:
        return bool(self.marginal or self.centers)

    def rate(self, delta: float, dim: int = 1) -> float | None:
        return delta if self.from_nu else None

    def _law(self) -> rv_frozen:
        from scipy import stats

        laws = {
            name: law for name, law in vars(stats).items() if isinstance(law, stats.rv_continuous)
        }
        if (name := self.marginal or "norm") not in laws:
            raise unknown("marginal", name, laws)
        law, shape = laws[name], [float(s) for s in self.shape or ()]
        if len(shape) != vars(law)["numargs"] or np.isnan(law.support(*shape)).any():
            raise InputError(f"The marginal {name} needs a valid shape = [{law.shapes or ''}].")
        return law(*shape, scale=float(self.spread))

    def draw(self, past: Past, rng: Rng, limit: int) -> Block:
        if self.from_nu:
            return past.space.draw(rng, limit)
        space = cube(self, past)
        drawn = self.sheet or space.dim
        if drawn > space.dim or (self.centers and len(self.centers[0]) != drawn):
            raise InputError(f"The law's dimensions do not match the space's {space.dim}.")
        if space.gap and (self.marginal or self.centers or self.atoms):
            raise InputError("A space with a gap takes only the uniform law, or a sheet of it.")
        if self.marginal or self.centers:
            block = self._about_centers(rng, limit, drawn)
        else:
            block = Block(space.place(rng.random((limit, drawn))))
        for row in np.flatnonzero(rng.random(limit) < float(self.atoms)).tolist():
            q = int(rng.geometric(0.2))
            block.exact[row] = Exact(
                Fraction(p, q) for p in rng.integers(q + 1, size=drawn).tolist()
            )
            block.x[row] = block.exact[row].near
        return block if drawn == space.dim else _embedded(block, space.dim)

    def _about_centers(self, rng: Rng, count: int, dim: int) -> Block:
        offsets: Floats = self._law().rvs((count, dim), random_state=rng)
        if not self.centers:
            return Block(offsets)
        chosen = rng.integers(len(self.centers), size=count)
        centers = np.array(self.centers, float)[chosen]
        block = Block(centers + offsets)
        # A singular peak puts draws nearer its center than float64 resolves: keep the offset.
        for row in np.flatnonzero((abs(offsets) < abs(centers) * 2.0**-30).any(axis=1)).tolist():
            pairs = zip(self.centers[chosen[row]], offsets[row].tolist(), strict=True)
            block.exact[row] = Exact((c + Fraction(offset) for c, offset in pairs), generic=True)
            block.x[row] = block.exact[row].near
        return block


def _embedded(block: Block, dim: int) -> Block:
    """A flat sheet that is tilted against every axis, and the same in every run."""
    count, drawn = block.x.shape
    mixing = np.random.default_rng(0).dirichlet(np.full(drawn, 0.5), dim - drawn)
    x = np.zeros((count, dim))
    x[:, :drawn] = block.x
    for axis in range(drawn):  # Not a matrix product, whose rounding may depend on the threads.
        x[:, drawn:] += block.x[:, axis, None] * mixing[:, axis]
    return Block(
        x, {row: Exact((*p, *x[row, drawn:]), p.generic) for row, p in block.exact.items()}
    )
