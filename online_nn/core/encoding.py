"""Labels, points and small states as JSON, and back as they were. Reading runs no code."""

from __future__ import annotations

import json
from collections import Counter, OrderedDict, deque
from fractions import Fraction
from typing import Any

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.points import Exact

_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_MAPPINGS = {kind.__name__: kind for kind in (dict, Counter, OrderedDict)}


def to_hex(point: Exact) -> str:
    return " ".join(f"{c.numerator:x}/{c.denominator:x}" for c in point)


def from_hex(text: str, generic: bool) -> Exact:
    from gmpy2 import mpq

    return Exact((mpq(c, 16) for c in text.split()), generic)


def dumps(value: object) -> str:
    return json.dumps(_tagged(value))


def loads(text: str) -> Any:
    return _untagged(json.loads(text))


def _tagged(value: Any) -> object:
    """A plain value as it is, and any other as its type's name followed by its parts."""
    name = type(value).__name__
    if isinstance(value, np.generic):
        return _tagged(value.item())
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value) is _COLLECTIONS.get(name):
        return [name, *map(_tagged, value)]
    if type(value) is _MAPPINGS.get(name):
        return [name, *(_tagged(part) for item in value.items() for part in item)]
    match value:
        case Exact():
            return [name, to_hex(value), value.generic]
        case Fraction():
            return [name, value.numerator, value.denominator]
        case deque():
            return ["deque", value.maxlen, *map(_tagged, value)]
        case np.ndarray() if value.dtype.kind in "biuf":
            return ["ndarray", value.dtype.str, _tagged(value.tolist())]
        case np.random.Generator():
            return ["Generator", _tagged(dict(value.bit_generator.state))]
    raise InputError(f"{value!r:.60} cannot be saved: use numbers, text, and collections of them.")


def _untagged(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    name, parts = value[0], list(map(_untagged, value[1:]))
    if name in _COLLECTIONS:
        return _COLLECTIONS[name](parts)
    if name in _MAPPINGS:
        return _MAPPINGS[name](dict(zip(parts[::2], parts[1::2], strict=True)))
    match name:
        case "Exact":
            return from_hex(*parts)
        case "Fraction":
            return Fraction(*parts)
        case "deque":
            return deque(parts[1:], parts[0])
        case "ndarray":
            return np.array(parts[1], parts[0])
        case "Generator":
            rng = np.random.default_rng()
            rng.bit_generator.state = parts[0]
            return rng
    raise ValueError(f"{name!r:.40} is no known type")
