"""The fastest ways we know to get each row's nearest earlier rows from other libraries."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from scipy.spatial import cKDTree

from online_nn.compiled import cores

POWERS = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}


def scipy_baseline(x, k=1, metric="euclidean", window=None, deadline=np.inf):
    def build(rows):
        tree = cKDTree(rows, leafsize=32, balanced_tree=False, compact_nodes=False)
        return lambda queries, k: tree.query(queries, k, p=POWERS[metric], workers=cores())[1]

    return prefix_neighbors(x, k, build, window, deadline)


def prefix_neighbors(x, k, build, window=None, deadline=np.inf):
    """A tree over each growing prefix, asked for more neighbors until k of them are earlier.

    `k` may be a function of the round.
    """
    n, begin, reach, k_at = len(x), 1, window or len(x), k if callable(k) else lambda _: k
    result, part = np.full((n, k_at(n)), -1), 1 if k == 1 else 4
    while begin < n:
        end, oldest = min(n, begin + min(begin, reach) // part + 1), max(begin - reach, 0)
        count = k_at(end)
        query = build(x[oldest:end])
        pending, wanted = np.arange(begin, end), 3 * count // 2 + 2
        while len(pending):
            wanted = min(wanted, end - oldest)
            if perf_counter() > deadline or wanted * len(pending) > 10**8:
                raise TimeoutError
            found = query(x[pending], wanted) + oldest
            usable = found < pending[:, None]
            if window:
                usable &= found >= pending[:, None] - window
            place = usable.cumsum(axis=1)
            full = place[:, -1] >= count
            result[pending[full], :count] = found[
                usable & (place <= count) & full[:, None]
            ].reshape(-1, count)
            if wanted == end - oldest:  # The first rows have fewer than k before them.
                for i in np.flatnonzero(~full):
                    result[pending[i], : place[i, -1]] = found[i, usable[i]]
                break
            pending, wanted = pending[~full], 2 * wanted
        begin = end
    return result


def faiss_flat(x, k=1, metric="euclidean", window=None, deadline=np.inf):
    """faiss's flat search in blocks, in float32. Rows that some may not use are masked."""
    import faiss

    code = {
        "euclidean": faiss.METRIC_L2,
        "manhattan": faiss.METRIC_L1,
        "chebyshev": faiss.METRIC_Linf,
    }[metric]
    x, reach = x.astype(np.float32), window or len(x)
    size, result = min(1024, max(reach // 8, 64)), np.full((len(x), k), -1)
    for begin in range(0, len(x), size):
        if perf_counter() > deadline:
            raise TimeoutError
        rows = np.arange(begin, min(begin + size, len(x)))
        shared = min(max(rows[-1] - reach, 0), begin)
        fringe = np.r_[max(begin - reach, 0) : shared, rows]
        distance = faiss.pairwise_distances(x[rows], x[fringe], code)
        distance[(fringe >= rows[:, None]) | (fringe < rows[:, None] - reach)] = np.inf
        found = np.broadcast_to(fringe, distance.shape)
        if begin - shared >= k:
            near, which = faiss.knn(x[rows], x[shared:begin], k, code)
            distance, found = np.hstack([near, distance]), np.hstack([which + shared, found])
        best = (
            distance.argmin(axis=1)[:, None] if k == 1 else distance.argpartition(k, axis=1)[:, :k]
        )
        result[rows] = np.take_along_axis(found, best, axis=1)
    return result


def nanoflann(x):
    """Seconds for nanoflann's dynamic tree in C++, and the sum of the neighbors that it found.

    It needs g++ and Debian's libnanoflann-dev.
    """
    with TemporaryDirectory() as folder:
        program, points = Path(folder, "loop"), Path(folder, "points")
        source = Path(__file__).with_name("nanoflann_loop.cpp")
        subprocess.run(
            ["g++", "-O3", "-march=native", f"-DAXES={x.shape[1]}", source, "-o", program],
            check=True,
        )
        x.tofile(points)
        seconds, total = subprocess.check_output([program, points, str(len(x))]).split()
    return float(seconds), int(total)


def river_knn(window):
    from river import neighbors

    return neighbors.KNNClassifier(n_neighbors=1, engine=neighbors.LazySearch(window_size=window))


def matrix_product(points, step=1024):
    """Each row's nearest earlier row, inexactly: the largest q·x - ‖x‖²/2, by BLAS in float32."""
    count, dim = points.shape
    left, right = np.ones((2, count, dim + 1), np.float32)
    left[:, :dim] = right[:, :dim] = points
    right[:, dim] = -0.5 * np.einsum("ij,ij->i", left[:, :dim], left[:, :dim])
    unborn, nearest = ~np.tri(step, k=-1, dtype=bool), []
    for first in range(0, count, step):
        scores = left[first : first + step] @ right[: first + step].T
        np.copyto(scores[:, first:], -np.inf, where=unborn[: len(scores), : len(scores)])
        nearest.append(scores.argmax(axis=1))
    return np.append(-1, np.concatenate(nearest)[1:])
