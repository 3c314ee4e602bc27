"""The gap along one axis, for each kind of axis. `axes` is None where all are lines."""

from online_nn.compiled import inlined, lanes
from online_nn.compiled.lanes import Vector
from online_nn.core.points import Ints
from online_nn.neighbors.metric import CIRCLE, DISCRETE, LINE


@inlined
def kind_of(axes: Ints | None, axis: int) -> int:
    if axes is None:
        return LINE
    return int(axes[axis])


@inlined
def unrolled(a: float, b: float, axes: Ints | None, axis: int) -> tuple[float, float]:
    """Two values whose difference is exactly the gap between these."""
    if axes is not None:
        if axes[axis] == DISCRETE:
            return (1.0 if a != b else 0.0), 0.0
        # Neither 1/2 nor 1 is rounded when it is taken from a value above 1/2.
        if axes[axis] == CIRCLE and max(a, b) - 0.5 > min(a, b):
            return max(a, b) - 1, min(a, b)
    return a, b


@inlined
def gap(a: float, b: float, axes: Ints | None, axis: int) -> float:
    """With either sign."""
    a, b = unrolled(a, b, axes, axis)
    return a - b


@inlined
def gaps(values: Vector, q: float, axes: Ints | None, axis: int, size: float) -> Vector:
    """The same for a vector, on an axis whose circle or step has this size."""
    if axes is not None:
        if axes[axis] == DISCRETE:
            return lanes.times(lanes.differs(values, q), size)
        if axes[axis] == CIRCLE:
            low, high = lanes.smaller(values, q), lanes.larger(values, q)
            return lanes.smaller(lanes.minus(high, low), lanes.minus(low, lanes.minus(high, size)))
    return lanes.minus(values, q)


@inlined
def box_gaps(low: Vector, high: Vector, q: float, axes: Ints | None, axis: int) -> Vector:
    """The least gap to any value from `low` to `high`."""
    least = gaps(lanes.smaller(lanes.larger(low, q), high), q, axes, axis, 1.0)
    if axes is not None and axes[axis] == CIRCLE:
        ends = lanes.smaller(gaps(low, q, axes, axis, 1.0), gaps(high, q, axes, axis, 1.0))
        return lanes.smaller(least, ends)
    return least
