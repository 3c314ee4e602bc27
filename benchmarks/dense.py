"""High dimensions. Unset OPENBLAS_CORETYPE, so that the peers have the processor's own kernels."""

from functools import partial

import faiss
import numpy as np

import online_nn as nn
from benchmarks.harness import Row, best_of
from benchmarks.inputs import best_peer, sheet
from benchmarks.peers import matrix_product
from benchmarks.replay import whole_replay


def ours_by_round(x, metric):
    learner = nn.KNN().start(dim=x.shape[1], metric=metric)
    for point in x:
        learner.predict(point)
        learner.learn(point, 0)


def faiss_by_round(x):
    index = faiss.IndexFlatL2(x.shape[1])
    for point in x.astype(np.float32)[:, None]:
        index.search(point, 1)
        index.add(point)


def row(work, peer, ours, theirs, goal):
    return Row(work, peer, theirs / ours, goal, f"{ours:.2f} s against {theirs:.2f} s")


def measure():
    rng = np.random.default_rng(0)
    for rows, dim, goal in [(50_000, 64, 3), (20_000, 384, 2), (20_000, 784, 2), (20_000, 1536, 2)]:
        x, y = rng.normal(size=(rows, dim)), rng.integers(2, size=rows)
        assert np.mean(matrix_product(x[:3000]) == nn.replay(x[:3000], y[:3000]).neighbor) > 0.99
        peer = best_of(partial(matrix_product, x), 2)
        for metric in ("euclidean", "cosine"):
            ours = best_of(partial(whole_replay, x, y, metric=metric))
            work = f"`replay`, {rows:,} rows, d = {dim:,}, {metric}"
            yield row(work, "float32 matrix product", ours, peer, goal)
    x, y = sheet(20_000, 784, rng), np.zeros(20_000, int)
    ours, peer = best_of(partial(whole_replay, x, y)), best_peer(x, patience=60)
    yield row("`replay`, a 3-D sheet in d = 784", "better of faiss and SciPy", ours, peer, 2)
    x = rng.normal(size=(6000, 384))
    peer = best_of(partial(faiss_by_round, x))
    for metric in ("euclidean", "cosine"):
        ours = best_of(partial(ours_by_round, x, metric))
        work = f"a round at a time, 6,000 rows, d = 384, {metric}"
        yield row(work, "faiss's flat index", ours, peer, 1.5)
