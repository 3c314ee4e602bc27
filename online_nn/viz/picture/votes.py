"""The k nearest sites to each node of a grid, and what they decide."""

from __future__ import annotations

import numpy as np

from online_nn.core.points import Array, Floats, Ints
from online_nn.learners.vote import Vote
from online_nn.viz.picture.voronoi import Sampled, grid

NODES = 1025


def nearest_on_line(sites: Floats, rank: Array, k: int) -> tuple[Floats, Ints]:
    """Like `voronoi.nearest`. `rank` orders sites that floats cannot; equal ones go by index."""
    nodes = grid(1, NODES)[0]
    rightward, leftward = np.argsort(rank, kind="stable"), np.argsort(-rank, kind="stable")
    passed = np.searchsorted(sites[rightward], nodes)
    steps = np.hstack([passed + np.arange(k), len(sites) - passed + np.arange(k)])
    found = np.hstack(
        [rightward.take(steps[:, :k], mode="clip"), leftward.take(steps[:, k:], mode="clip")]
    )
    distances = np.where(steps < len(sites), np.abs(sites[found] - nodes), np.inf)
    best = np.argsort(distances, kind="stable")[:, :k]
    return np.take_along_axis(distances, best, 1)[None], np.take_along_axis(found, best, 1)[None]


def outcomes(voters: Ints, distances: Floats, labels: Floats, vote: Vote) -> Floats:
    """What the learner's own vote gives at each node. `labels` has each site's code."""
    k = voters.shape[-1]
    slots, lengths = voters.reshape(-1, k).astype(np.int32), distances.reshape(-1, k)
    outcome = vote.count(
        labels,
        slots,
        np.ascontiguousarray(lengths),
        np.full((len(slots), 1), k),
        np.zeros(len(slots), int),
    )
    return outcome[:, 0].reshape(voters.shape[:-1])


def winners(voters: Ints, won: Floats, labels: Floats) -> Sampled:
    """For each node, its nearest voter on the winning side."""
    nearest = (labels[voters] == won[..., None]).argmax(axis=-1)
    return Sampled(np.take_along_axis(voters, nearest[..., None], -1)[..., 0])
