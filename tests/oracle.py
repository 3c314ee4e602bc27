"""Online k-NN by brute force in `Fraction`. It shares no code with the library."""

from collections import Counter
from fractions import Fraction
from operator import mul


def exactly(point):
    return [
        Fraction(c) if isinstance(c, float) else Fraction(int(c.numerator), int(c.denominator))
        for c in point
    ]


def key(a, b, metric, weights=None):
    """A metric such as "torus manhattan" wraps."""
    weights, (*wraps, metric) = weights or [1] * len(a), metric.split()
    if metric == "cosine":
        a, b = ([c * w for c, w in zip(x, weights, strict=True)] for x in (a, b))
        aa, ab, bb = (sum(map(mul, u, v)) for u, v in ((a, a), (a, b), (b, b)))
        return -ab * abs(ab) / (aa * bb)
    gaps = [abs(s - t) for s, t in zip(a, b, strict=True)]
    gaps = [min(g, 1 - g) if wraps else g > 0 if metric == "hamming" else g for g in gaps]
    gaps = list(map(mul, gaps, weights))
    if metric == "euclidean":
        return sum(g * g for g in gaps)
    return max(gaps) if metric == "chebyshev" else sum(gaps)


def neighbors(points, k=1, metric="euclidean", window=None, weights=None, delay=0):
    """For each row, the k nearest earlier rows. `k` may be a function of the round."""
    points, found = [exactly(point) for point in points], []
    for row, point in enumerate(points):
        now = max(row - delay, 0)
        memory = range(max(now - window, 0) if window else 0, now)
        ranked = sorted(memory, key=lambda i: (key(point, points[i], metric, weights), i))
        found.append(ranked[: k(max(now, 1)) if callable(k) else k])
    return found


def vote(labels):
    """The commonest label; of several, the first."""
    counts = Counter(labels)
    return max(labels, key=counts.get)


def predictions(found, labels):
    return [vote([labels[i] for i in rows]) if rows else labels[n] for n, rows in enumerate(found)]
