"""The processes, from the mildest class of the hierarchy to the harshest."""

from online_nn.core.description import named
from online_nn.processes.arbitrary import Adversary, Bursts, Points, WorstCase
from online_nn.processes.base import Process
from online_nn.processes.c1 import BlanchardLine, RandomWidth
from online_nn.processes.constructions import Aimer, Chooser
from online_nn.processes.ergodically_dominated import (
    Blanchard,
    Budgeted,
    NoiseSorter,
    Rotation,
    Sticky,
)
from online_nn.processes.gaussian import Gaussian
from online_nn.processes.iid import IID
from online_nn.processes.planner import Planner
from online_nn.processes.seeder import Seeder
from online_nn.processes.setting import Domination
from online_nn.processes.smoothed import RandomWalk, Smoothed
from online_nn.processes.uniformly_dominated import UniformlyDominated

KINDS = named(
    {
        "iid": IID,
        "smoothed": Smoothed,
        "planner": Planner,
        "gaussian": Gaussian,
        "seeder": Seeder,
        "random-walk": RandomWalk,
        "uniformly-dominated": UniformlyDominated,
        "budgeted": Budgeted,
        "rotation": Rotation,
        "sticky": Sticky,
        "blanchard": Blanchard,
        "noise-sorter": NoiseSorter,
        "random-width": RandomWidth,
        "blanchard-line": BlanchardLine,
        "adversary": Adversary,
        "bursts": Bursts,
        "worst-case": WorstCase,
        "points": Points,
    }
)

__all__ = [
    "IID",
    "KINDS",
    "Adversary",
    "Aimer",
    "Blanchard",
    "BlanchardLine",
    "Budgeted",
    "Bursts",
    "Chooser",
    "Domination",
    "Gaussian",
    "NoiseSorter",
    "Planner",
    "Points",
    "Process",
    "RandomWalk",
    "RandomWidth",
    "Rotation",
    "Seeder",
    "Smoothed",
    "Sticky",
    "UniformlyDominated",
    "WorstCase",
]
