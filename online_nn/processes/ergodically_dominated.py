"""Ergodically dominated processes: in the long run, small sets get a small share of the rounds."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from online_nn.core import citations
from online_nn.core.facts import Prediction, Verdict
from online_nn.core.parameters import parameter, parametrized, within
from online_nn.core.points import Block, Exact, Floats
from online_nn.processes.base import Process, Rng, cube
from online_nn.processes.past import Past
from online_nn.processes.patience import Relentless
from online_nn.processes.setting import HALF, Domination, Setting
from online_nn.processes.threshold_laws import HALF_A_LOG
from online_nn.targets import Constant, Rational


class _AtTheRateOfNu(Process):
    domination = Domination.ERGODIC
    lookback = 1

    def rate(self, delta: float, dim: int = 1) -> float:
        return delta

    def slack(self, steps: int) -> float:
        return 0.0  # Each point by itself has the law ν.


@parametrized
class Budgeted(Relentless, _AtTheRateOfNu):
    """Finds a mistake in rounds 1, 4, 9, 16, …, and plays a random point in the others."""

    def calm(self, n: int) -> int:
        return (math.isqrt(n - 1) + 1) ** 2 - n

    def slack(self, steps: int) -> float:
        return 1 / math.sqrt(steps)

    def deep_rounds(self, steps: int) -> int:
        return math.isqrt(steps)

    def closed_forms(self, setting: Setting, steps: int) -> Iterator[Prediction]:
        if setting.nearest_neighbor_rule and setting.threshold and not setting.target.flips:
            yield Prediction("mistakes", math.isqrt(steps), "at least", "⌊√N⌋")


@parametrized
class Rotation(_AtTheRateOfNu):
    """Steps round the line by the golden ratio, from a random start."""

    def draw(self, past: Past, rng: Rng, limit: int) -> Floats:
        space = cube(self, past, line=past.space.coordinates > 1)
        if not past.round:
            past.state["start"] = rng.integers(2**64, dtype=np.uint64)
        # Fixed point with 64 bits wraps exactly, so that no error builds up.
        turn = np.uint64(math.isqrt(5 << 126) - (1 << 63))
        rounds = np.arange(past.round, past.round + limit, dtype=np.uint64)
        x = (past.state["start"] + turn * rounds >> np.uint64(11)) * 2.0**-53
        return space.place(x[:, None])


@parametrized
class Sticky(_AtTheRateOfNu):
    """Repeats the last point with chance `stay`, and else plays a fresh random one."""

    iid_but_for_repeats = True

    stay: Fraction = parameter(0.9, within("[0, 1)"), "The chance to repeat.")

    def closed_forms(self, setting: Setting, steps: int) -> Iterator[Prediction]:
        if setting.nearest_neighbor_rule and setting.threshold:
            yield HALF_A_LOG

    def draw(self, past: Past, rng: Rng, limit: int) -> Block:
        fresh, moves = past.space.draw(rng, limit).x, rng.random(limit) >= float(self.stay)
        if past.round and not moves[0]:
            fresh[0] = past.recent(1)[0]
        return Block(fresh[np.maximum.accumulate(np.arange(limit) * moves)])


@parametrized
class Blanchard(_AtTheRateOfNu):
    """Plays a rational anchor, and then ever more irrational points beside it (Blanchard, 2022).

    Block k is a uniform dyadic D of 4k + 4 bits, then D + (U - D)/4^(k+i) for i = 1..k and one
    uniform U. The anchor stays the nearest neighbor of them all.
    """

    def slack(self, steps: int) -> float:
        return min(2 / math.sqrt(steps), 1)  # The anchors, of which there are under √(2N).

    def deep_rounds(self, steps: int) -> int:
        return int(steps**0.75)  # Its N points have √N digits each, as many as N^(3/4) deep ones.

    def witness(self, setting: Setting) -> Verdict | None:
        plain = setting.nearest_neighbor_rule and setting.line and not setting.noisy
        if not (plain and type(setting.target) is Rational):
            return None
        return Verdict(
            "inconsistent",
            citations.ERGODIC_IS_NOT_ENOUGH,
            "The mistake rate goes to 100%: nearly every point is irrational, with a rational "
            "neighbor. The boundary is everywhere, so a limit on the process's long-run share of "
            "a set (ergodic domination) is not enough.",
        )

    def closed_forms(self, setting: Setting, steps: int) -> Iterator[Prediction]:
        if self.witness(setting):
            yield Prediction("late_rate", 1, "asymptotic", "Blanchard, 2022")

    def draw(self, past: Past, rng: Rng, limit: int) -> Block:
        cube(self, past, line=True)
        return Block.of(anchored(past, rng, limit))


def anchored(past: Past, rng: Rng, limit: int) -> list[Exact]:
    """Blanchard's next points."""
    from gmpy2 import mpq

    if not past.state.get("waiting"):
        k = past.state["k"] = past.state.get("k", 0) + 1
        anchor = mpq(int.from_bytes(rng.bytes(k + 1)) >> 4 * k + 4, 16 ** (k + 1))
        gap = mpq(rng.random()) - anchor
        closing = [Exact((anchor + gap / 4 ** (k + i),), generic=True) for i in range(1, k + 1)]
        past.state["waiting"] = [Exact((anchor,)), *closing]
    waiting: list[Exact] = past.state["waiting"]
    past.state["waiting"] = waiting[limit:]
    return waiting[:limit]


@parametrized
class NoiseSorter(_AtTheRateOfNu):
    """Lines up flipped labels so that they face outward, and then plays beside them.

    Block j has L = j³ rounds, a uniform D and w = 2^-(j+4). It bisects [D, D + w·4^-(L+1)], going
    left on a 1, until the ones are a majority of k; then it plays D + w·4^-i, all mod 1.
    """

    def deep_rounds(self, steps: int) -> int:
        return steps

    def witness(self, setting: Setting) -> Verdict | None:
        # A block has about n^(3/4) rounds, of which the sorting takes about k/(2·noise).
        exponent, target = setting.k_exponent, setting.target
        few = setting.fixed_k or (exponent is not None and exponent < Fraction(3, 4))
        sortable = type(target) is Constant and 0 < target.noise < HALF
        if not (few and sortable and setting.line and setting.full_memory):
            return None
        return Verdict(
            "inconsistent",
            "the noise sorter",
            "Nearly every vote is wrong: the process lines up flipped labels, then plays beside "
            "them. Under noise, a limit on its long-run share of a set (ergodic domination) is not "
            "enough.",
        )

    def closed_forms(self, setting: Setting, steps: int) -> Iterator[Prediction]:
        if self.witness(setting):
            yield Prediction(
                "late_rate", 1 - float(setting.target.noise), "asymptotic", "1 - noise"
            )

    def draw(self, past: Past, rng: Rng, limit: int) -> Exact:
        from gmpy2 import mpq

        cube(self, past, line=True)
        state = past.state
        if past.round == state.get("end", 0):
            j = state.get("j", 0) + 1
            end, anchor, width = past.round + j**3, mpq(rng.random()), mpq(1, 2 ** (j + 4))
            k = past.learner_facts.k_at(end)
            state.update(j=j, end=end, anchor=anchor, width=width, wanted=k // 2 + 1)
            state.update(low=anchor, high=anchor + width / 4 ** (j**3 + 1))
        elif state["wanted"]:
            one = past.label(-1) == 1
            state["high" if one else "low"] = (state["low"] + state["high"]) / 2
            state["wanted"] -= one
        if state["wanted"]:
            x = (state["low"] + state["high"]) / 2
        else:
            state["width"] /= 4
            x = state["anchor"] + state["width"]
        return Exact((x - 1 if x >= 1 else x,), generic=True)
