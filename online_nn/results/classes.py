"""How a learner does class by class, and what it takes each for."""

from __future__ import annotations

from collections import Counter

import numpy as np

from online_nn.core.labels import Codebook
from online_nn.core.points import Array
from online_nn.results.baselines import numbered
from online_nn.results.shapes import Class, Confusion, Mixup

_FEW_PAIRS = 2**16


class Classes:
    def __init__(self) -> None:
        self._book = Codebook()
        self._pairs: Counter[tuple[float, float]] = Counter()
        """The rounds of each label and prediction, by their codes."""

    def add(self, labels: Array, predictions: Array) -> None:
        encode, wrong = self._book.encode_all, labels != predictions
        classes, ids = numbered(np.append(encode(labels), encode(predictions[wrong])))
        pairs = ids[: len(labels)] * (len(classes) + 1)
        pairs[wrong] += ids[len(labels) :] - ids[: len(labels)][wrong]
        if len(classes) ** 2 <= _FEW_PAIRS:  # Ten times as fast as sorting.
            counts = np.bincount(pairs)
            pairs, counts = np.flatnonzero(counts), counts[counts > 0]
        else:
            pairs, counts = np.unique(pairs, return_counts=True)
        for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
            self._pairs[classes[pair // len(classes)], classes[pair % len(classes)]] += count

    def _totals(self) -> tuple[Counter[float], Counter[float]]:
        """How often each class came, and was said. The first has them all, commonest first."""
        came, said = Counter[float](), Counter[float]()
        for (label, prediction), count in self._pairs.items():
            came[label] += count
            said[prediction] += count
        codes = sorted(came.keys() | said.keys(), key=lambda code: (-came[code], code))
        return Counter({code: came[code] for code in codes}), said

    def scores(self) -> list[Class]:
        """Each label's rounds, recall and precision, commonest first. None stands for 0/0."""
        came, said = self._totals()
        return [
            Class(
                label=self._book.decode(code),
                rounds=rounds,
                recall=self._pairs[code, code] / rounds if rounds else None,
                precision=self._pairs[code, code] / said[code] if said[code] else None,
            )
            for code, rounds in came.items()
        ]

    def confusion(self, most: int) -> Confusion:
        """Among the commonest classes."""
        codes = list(self._totals()[0])[:most]
        counts = [[self._pairs[label, prediction] for prediction in codes] for label in codes]
        return Confusion(labels=list(map(self._book.decode, codes)), counts=counts)

    def mixups(self, most: int) -> list[Mixup]:
        wrong = sorted((-count, *pair) for pair, count in self._pairs.items() if pair[0] != pair[1])
        decode = self._book.decode
        return [
            Mixup(label=decode(label), prediction=decode(prediction), rounds=-count)
            for count, label, prediction in wrong[:most]
        ]

    def kappa(self) -> float | None:
        """Cohen's: the share of mistakes saved, against the same predictions in a random order."""
        came, said = self._totals()
        rounds, right = came.total(), sum(self._pairs[code, code] for code in came)
        by_chance = rounds**2 - sum(count * said[code] for code, count in came.items())
        return 1 - (rounds - right) * rounds / by_chance if by_chance else None
