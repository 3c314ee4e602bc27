"""Targets: what is to be learned."""

from online_nn.core.description import named
from online_nn.targets.base import Boundary, Target, Variety
from online_nn.targets.fractal import Fractal
from online_nn.targets.functions import AnyTarget, Conditional, Function, as_target
from online_nn.targets.geometric import Ball, Halfspace, Separated, Threshold, Tsybakov, Wave
from online_nn.targets.regression import Holder, Linear
from online_nn.targets.sets import (
    Branch,
    Constant,
    FatCantor,
    Rational,
    RationalLine,
    Stripes,
    ZeroTurn,
)

KINDS = named(
    {
        "threshold": Threshold,
        "halfspace": Halfspace,
        "ball": Ball,
        "wave": Wave,
        "fractal": Fractal,
        "separated": Separated,
        "constant": Constant,
        "rational": Rational,
        "rational-line": RationalLine,
        "fat-cantor": FatCantor,
        "stripes": Stripes,
        "tsybakov": Tsybakov,
        "branch": Branch,
        "zero-turn": ZeroTurn,
        "linear": Linear,
        "holder": Holder,
    }
)

__all__ = [
    "KINDS",
    "AnyTarget",
    "Ball",
    "Boundary",
    "Branch",
    "Conditional",
    "Constant",
    "FatCantor",
    "Fractal",
    "Function",
    "Halfspace",
    "Holder",
    "Linear",
    "Rational",
    "RationalLine",
    "Separated",
    "Stripes",
    "Target",
    "Threshold",
    "Tsybakov",
    "Variety",
    "Wave",
    "ZeroTurn",
    "as_target",
]
