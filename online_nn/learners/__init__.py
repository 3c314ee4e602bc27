"""Learners: from neighbors to a prediction, and their rivals."""

from online_nn.core.description import named
from online_nn.learners.base import Learner
from online_nn.learners.capped import Capped
from online_nn.learners.erm import FiniteERM, RectangleERM, ThresholdERM
from online_nn.learners.hedge import Hedge
from online_nn.learners.knn import KNN
from online_nn.learners.memory import Memory

KINDS = named(
    {
        "knn": KNN,
        "capped": Capped,
        "erm-threshold": ThresholdERM,
        "erm-rectangle": RectangleERM,
        "erm-finite": FiniteERM,
        "hedge": Hedge,
    }
)

__all__ = [
    "KINDS",
    "KNN",
    "Capped",
    "FiniteERM",
    "Hedge",
    "Learner",
    "Memory",
    "RectangleERM",
    "ThresholdERM",
]
