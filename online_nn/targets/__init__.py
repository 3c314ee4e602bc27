"""Targets: what is to be learned."""

from online_nn.core.description import named
from online_nn.targets.base import Boundary, Target, Variety
from online_nn.targets.functions import AnyTarget, Conditional, Function, as_target
from online_nn.targets.geometric import Ball, Halfspace, Separated, Threshold, Tsybakov, Wave
from online_nn.targets.regression import Holder, Linear
from online_nn.targets.sets import Branch, Constant, FatCantor, Rational, Stripes

KINDS = named(
    {
        "threshold": Threshold,
        "halfspace": Halfspace,
        "ball": Ball,
        "wave": Wave,
        "separated": Separated,
        "constant": Constant,
        "rational": Rational,
        "fat-cantor": FatCantor,
        "stripes": Stripes,
        "tsybakov": Tsybakov,
        "branch": Branch,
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
    "Function",
    "Halfspace",
    "Holder",
    "Linear",
    "Rational",
    "Separated",
    "Stripes",
    "Target",
    "Threshold",
    "Tsybakov",
    "Variety",
    "Wave",
    "as_target",
]
