"""The torus."""

from functools import cached_property

from online_nn.core.errors import InputError
from online_nn.core.parameters import parametrized
from online_nn.neighbors.metric import CIRCLE, Metric
from online_nn.neighbors.norms import NORMS
from online_nn.spaces.cube import Cube


@parametrized
class Torus(Cube):
    """The cube with opposite faces glued: along each axis, a gap goes the shorter way round.

    It is upper doubling, and has no edge.
    """

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self.metric not in NORMS:
            raise InputError(f"The torus takes a norm as its metric, and {self.metric} is none.")

    @cached_property
    def rho(self) -> Metric:
        return Metric(self.dim, self.metric, self.weights, self._axes(CIRCLE))
