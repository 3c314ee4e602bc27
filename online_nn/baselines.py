"""What a learner on a recorded stream has to beat, and how it does class by class."""

from __future__ import annotations

from typing import Any

import numpy as np

from online_nn.labels import Codebook
from online_nn.points import Array, Floats, Ints
from online_nn.theory.batch_means import level
from online_nn.trace import Trace

NAMES = {
    "last_label": "repeating the last label",
    "majority": "the majority so far",
    "mean": "the mean so far",
}


def _numbered(codes: Floats) -> tuple[Floats, Ints]:
    classes = np.unique(codes)
    return classes, np.searchsorted(classes, codes)


def _running_majority(labels: Array) -> Ints:
    """For each row, a row that has the commonest label so far. A tie keeps the earlier leader."""
    ids = _numbered(Codebook().encode_all(labels))[1]
    order = np.argsort(ids.astype(np.min_scalar_type(ids.max())), kind="stable")
    sizes = np.bincount(ids)
    count = np.empty(len(ids), np.int64)
    count[order] = np.arange(len(ids)) - np.repeat(sizes.cumsum() - sizes, sizes)
    takes_lead = np.diff(np.maximum.accumulate(count), prepend=-1) > 0
    return np.maximum.accumulate(np.arange(len(ids)) * takes_lead)


def baseline_predictions(trace: Trace) -> dict[str, Array]:
    """Each baseline's prediction for every row. They wait for labels as the learner does."""
    label = trace.label
    if trace.task == "regression":
        known = {"last_label": label, "mean": label.cumsum() / np.arange(1, len(label) + 1)}
    else:
        known = {"last_label": label, "majority": label[_running_majority(label)]}
    first, lag = trace.first, trace.delay + 1
    return {
        name: np.concatenate([label[:first], guess[first - lag : -lag]])
        for name, guess in known.items()
    }


def baselines(trace: Trace) -> dict[str, dict[str, Any]]:
    """Mistakes and their rate, or the mean squared error; and the learner's `lead` a round."""
    scores: dict[str, dict[str, Any]] = {}
    own = trace.loss[trace.first :].astype(float)
    for name, guess in baseline_predictions(trace).items():
        loss = trace.loss_of(guess)[trace.first :]
        if trace.task == "regression":
            scores[name] = {"squared_error": float(loss.mean())}
        else:
            scores[name] = {"mistakes": int(loss.sum()), "mistake_rate": float(loss.mean())}
        scores[name]["lead"] = level(loss - own).to_table()
    return scores


def costs_of(trace: Trace, prediction: Array) -> Floats:
    """Each row's loss: by the learner's cost matrix if it has one, and else `Trace.loss_of`."""
    if not (costs := getattr(trace.learner, "costs", None)):
        return trace.loss_of(prediction).astype(float)
    book = Codebook()
    listed = np.array([book.encode(label) for label in trace.learner.classes or range(len(costs))])
    order = listed.argsort()
    came, said = (
        order[np.searchsorted(listed[order], book.encode_all(a))] for a in (trace.label, prediction)
    )
    return np.array(costs, float)[came, said]


def mean_costs(trace: Trace) -> dict[str, float]:
    """The learner's mean cost a round, and each baseline's."""
    guesses = {"learner": trace.prediction} | baseline_predictions(trace)
    return {
        name: float(costs_of(trace, guess)[trace.first :].mean()) for name, guess in guesses.items()
    }


def per_class(trace: Trace) -> list[dict[str, Any]]:
    """Each label's rounds, recall and precision, commonest first. None stands for 0/0."""
    book, scored = Codebook(), slice(trace.first, None)
    came, wrong = book.encode_all(trace.label[scored]), trace.mistake[scored]
    classes, ids = _numbered(np.append(came, book.encode_all(trace.prediction[scored][wrong])))
    label, guess = ids[: trace.steps], ids[trace.steps :]
    rounds, hits, misses = (
        np.bincount(a, minlength=len(classes)).tolist() for a in (label, label[~wrong], guess)
    )
    rows = [
        {
            "label": book.decode(code),
            "rounds": n,
            "recall": hit / n if n else None,
            "precision": hit / (hit + miss) if hit + miss else None,
        }
        for code, n, hit, miss in zip(classes.tolist(), rounds, hits, misses, strict=True)
    ]
    return sorted(rows, key=lambda row: -row["rounds"])
