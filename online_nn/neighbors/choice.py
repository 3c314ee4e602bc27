"""Whether the tree or a scan is the quicker. Costs are in nanoseconds, as measured."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from online_nn.core.points import Floats, Ints
from online_nn.neighbors.metric import Metric
from online_nn.neighbors.scan import takes_bytes
from online_nn.neighbors.store import LAST, Clock, Store
from online_nn.neighbors.tree import Tree

_ROWS_A_VISIT = 20


def scan_cost(metric: Metric, rows: float, k: int, alone: bool) -> float:
    """A query that is `alone` shares its loads with no other."""
    dim = metric.dim
    a_page = 0.11 * dim + 4 if takes_bytes(metric) else 0.55 * dim + 2
    ranking = k * math.log(rows / k + 1) * (25 + min(dim, 32 + dim / 8))
    return rows / 64 * a_page * (4 if alone else 1) + ranking + 2500 * alone


def walk_cost(tree: Tree, queries: Floats, clock: Clock, k: int, whole: bool) -> float:
    visits = tree.search(np.ascontiguousarray(queries), clock, k, whole)[1] / len(queries)
    return visits * _visit(tree.metric) + 40 * k


def _visit(metric: Metric) -> float:
    return 5 * metric.dim + 12


def walk_cost_up_to(
    enough: float, store: Store, live: Ints, metric: Metric, cost_of: Callable[[Tree], float]
) -> float:
    """The cost with so few of the rows that their tree is quick to build, and yet may cost enough.

    All the rows cost no less. It is 0 where they are few themselves.
    """
    count = max(round(4 * enough / _visit(metric)) * _ROWS_A_VISIT, 256)
    if 4 * count > len(live):
        return 0
    few, slots = Store(metric.width), live[:: len(live) // count]
    few.add(store.x[slots], store.payload[slots], None)
    return cost_of(Tree(few, metric, LAST, 0))
