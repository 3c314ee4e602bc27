"""The k best rows so far, in exact order. Every compiled engine offers its candidates here.

A float64 key decides wherever its rounding error allows; `keys.compare` decides the rest, and a
true tie goes to the earlier slot.
"""

import math

from online_nn.compiled import inlined
from online_nn.core.points import Floats, Ints
from online_nn.neighbors.keys import compare
from online_nn.neighbors.metric import KernelMetric
from online_nn.neighbors.store import Clock


@inlined
def _blur(key: float, angular: Floats | None) -> float:
    """What else a key may be off by: underflow, or the rounding of three directions."""
    if angular is None:
        return 1e-300
    chord = (len(angular) + 24) * 2.0**-52
    return chord * (2 * math.sqrt(min(key, 5.0)) + chord)


@inlined
def doubt(key: float, rho: KernelMetric) -> tuple[float, float]:
    """A key below the first is surely nearer than this one, and one above the second farther."""
    if rho.whole:
        return key, key
    # Each of two keys is within (d + 4)·2^-53 of the truth, but for its blur.
    slack, blur = (len(rho.weights) + 8) * 2.0**-52, _blur(key, rho.angular)
    return (key if key < 1e308 else 1e308) * (1 - slack) - blur, key * (1 + slack) + blur


@inlined
def precedes(
    a: Floats, slot: int, x: Floats, other: int, q: Floats, rho: KernelMetric, digits: Ints
) -> bool:
    """Whether the point `a` in `slot` beats row `other`, given that their keys cannot tell."""
    sign = 0 if rho.whole else compare(a, x[other], q, rho, rho.angular, digits)
    return sign < 0 or (sign == 0 and slot < other)


@inlined
def offer(
    key: float,
    slot: int,
    keys: Floats,
    slots: Ints,
    count: int,
    k: int,
    x: Floats,
    q: Floats,
    rho: KernelMetric,
    digits: Ints,
) -> int:
    """Put a row in its place among the `count` best, and return their new number.

    `keys` and `slots` have room for k + 1, the last being for the row that drops out.
    """
    low, high = doubt(key, rho)
    at = count
    while at > 0:
        other = keys[at - 1]
        if other <= high and (
            other < low or not precedes(x[slot], slot, x, slots[at - 1], q, rho, digits)
        ):
            break
        keys[at], slots[at] = other, slots[at - 1]
        at -= 1
    keys[at], slots[at] = key, slot
    return count + 1 if count < k else k


@inlined
def time_of(clock: Clock, query: int) -> int:
    return int(clock.times[query]) if len(clock.times) else clock.now + clock.tick * query
