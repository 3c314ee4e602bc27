"""Labels as float64 codes for the kernels, and back as they were given."""

from __future__ import annotations

import math
from collections.abc import Iterable
from copy import copy
from decimal import Decimal
from numbers import Real

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.points import LARGEST, Array, Floats, Label, as_labels

_EXACT = 2.0**53


class Codebook:
    """A number is its own code, so its arrays need no lookup. Other labels get codes from 2^60.

    Equal labels share a code, whatever their types: `round` gives 1 or `mpz(1)`, by the point.
    """

    def __init__(self, regression: bool = False) -> None:
        self.regression = regression
        self._codes: dict[Label, float] = {}
        self._labels: dict[float, Label] = {}
        self.count = self._foreign = 0
        self._dtype = np.dtype(float if regression else bool)

    def only(self, codes: Iterable[float]) -> Codebook:
        """A copy that has forgotten all labels but these."""
        book = copy(self)
        kept = {code: self._labels[code] for code in set(codes) & self._labels.keys()}
        book.restore((kept, *self.state()[1:]))
        return book

    def state(self) -> tuple[dict[float, Label], int, str]:
        return self._labels, self._foreign, self._dtype.str

    def restore(self, state: tuple[dict[float, Label], int, str]) -> None:
        self._labels, self._foreign, self._dtype = state[0], state[1], np.dtype(state[2])
        self._codes = {label: code for code, label in self._labels.items()}
        self.count = len(self._codes)

    def encode(self, label: Label) -> float:
        if self.regression:
            if not isinstance(label, Real | np.bool_) or not abs(float(label)) <= LARGEST:
                raise InputError(f"Regression needs labels that are numbers, not {label!r:.60}.")
            return float(label)
        try:
            return self._codes[label]
        except KeyError:
            return self._admit(label.item() if isinstance(label, np.generic) else label)
        except TypeError:
            raise InputError(f"A label must be hashable, and {label!r:.60} is not.") from None

    def _admit(self, label: Label) -> float:
        if label is None or label != label or label in (math.inf, -math.inf):
            raise InputError(f"A label is {label}.")
        small = issubclass(type(label), Real | Decimal) and abs(label) < _EXACT
        code = float(label) if small and float(label) == label else 2.0**60 + 256 * self._foreign
        if small and type(label) in (bool, int, float):
            self._dtype = np.result_type(self._dtype, type(label))
        else:
            self._foreign += 1
        self._codes[label], self._labels[code] = code, label
        self.count += 1
        return code

    def encode_all(self, labels: Array) -> Floats:
        if labels.dtype.kind in "biuf":
            limit = LARGEST if self.regression else _EXACT
            if -limit < float(labels.min(initial=0)) and float(labels.max(initial=0)) < limit:
                kind = {"b": bool, "f": float}.get(labels.dtype.kind, int)
                self._dtype = np.result_type(self._dtype, kind)
                return labels.astype(np.float64)
        if labels.dtype.kind == "U":
            distinct = np.unique(labels)
            return self.encode_all(distinct.astype(object))[np.searchsorted(distinct, labels)]
        return np.fromiter(map(self.encode, labels.tolist()), np.float64, len(labels))

    def decode(self, code: float) -> Label:
        label = self._labels.get(code)
        return self._dtype.type(code).item() if label is None else label

    def decode_all(self, codes: Floats) -> Array:
        if not self._foreign:
            return codes.astype(self._dtype, copy=False)
        distinct = np.unique(codes)
        labels = as_labels([self.decode(code) for code in distinct.tolist()])
        return labels[np.searchsorted(distinct, codes)]

    def decode_some(self, codes: Floats) -> Array:
        """With None for NaN."""
        if not (absent := np.isnan(codes)).any():
            return self.decode_all(codes)
        labels = np.full(len(codes), None)
        labels[~absent] = self.decode_all(codes[~absent])
        return labels
