"""What a summary points out about a recorded stream, as it may explain the result."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from unicodedata import normalize

import numpy as np

from online_nn.spaces import VectorSpace
from online_nn.trace import Trace

NEARLY_ALL = 0.9
_PAIRS = 2000


def lookalikes(labels: Iterable[object]) -> list[list[str]]:
    """Groups of classes that differ only in letter case, accents, blanks or stray punctuation.

    >>> lookalikes(["Dry", "dry.", "rain", "A+", "A-"])
    [['Dry', 'dry.']]
    """
    groups = defaultdict(list)
    for label in labels:
        if isinstance(label, str):
            letters = re.sub("[\u0300-\u036f\u200b\ufeff]", "", normalize("NFKD", label)).casefold()
            bare = re.sub(r"""^['"]+|[.,;:!?'"]+$|[\s_]|(?<=[^\W\d])-(?=\w)""", "", letters.strip())
            groups[bare].append(label)
    return [group for bare, group in groups.items() if bare and len(group) > 1]


def dominant_feature(trace: Trace, names: Sequence[str]) -> tuple[str, float] | None:
    """The feature that carries nearly all of the distance from a row to the rows in memory."""
    space, x = trace.space, trace.points
    if not isinstance(space, VectorSpace) or np.count_nonzero(space.rho.factors) < 2:
        return None
    count = max(min(_PAIRS, 2**20 // space.dim), 16)
    later, back = np.random.default_rng(0).random((2, count))
    rows = trace.first + (later * trace.steps).astype(int)
    reach = np.minimum(rows, getattr(trace.learner, "window", None) or rows)
    with np.errstate(all="ignore"):
        gaps = abs(x[rows] - x[rows - 1 - (back * reach).astype(int)]) * space.rho.factors
        parts = space.rho.key_of(gaps / gaps.max(axis=1, keepdims=True))
        shares = parts / parts.sum(axis=1, keepdims=True)
    if not len(shares := shares[np.isfinite(shares).all(axis=1)]):
        return None
    typical = np.median(shares, axis=0)
    top = int(typical.argmax())
    return (names[top], float(typical[top])) if typical[top] >= NEARLY_ALL else None
