"""A plug-in's parameters: read as their annotations say, and recorded as plain data."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache, partial
from inspect import Parameter
from numbers import Real
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Union, get_args, get_origin, get_type_hints

import attrs

from online_nn.core.description import Table, parameters
from online_nn.core.errors import InputError
from online_nn.core.parameters import Read, checked, flag, number, plain, text, whole

if TYPE_CHECKING:
    from cattrs import Converter

_READERS: dict[type, Read[object]] = {
    Fraction: number,
    float: lambda value: value if isinstance(value, float) else float(number(value)),
    int: whole(-(2**63), 2**63 - 1),
    bool: flag,
    str: text,
}
_SCALARS = (bool, int, float, str)


@cache
def _converter() -> Converter:
    from cattrs import Converter

    converter = Converter(
        detailed_validation=False, structure_fallback_factory=lambda _: _as_written
    )
    for kind, read in _READERS.items():
        converter.register_structure_hook(kind, partial(_read, read))
    converter.register_structure_hook_func(_is_a_choice, _as_written)
    return converter


def _read(read: Read[object], value: object, hint: object) -> object:
    return read(value)


def _is_a_choice(hint: object) -> bool:
    """Whether it leaves open what a value, or each item of a list, is."""
    if get_origin(hint) in (Union, UnionType):
        return len(set(get_args(hint)) - {NoneType}) > 1
    return hint is object


def _as_written(value: object, hint: object = None) -> object:
    """As it is, but that "1/3" is a number unless text is allowed."""
    allowed = get_args(hint)
    if type(value) is list or type(value) is tuple:
        return type(value)(_as_written(item, hint) for item in value)
    if isinstance(value, str) and str not in allowed and re.fullmatch(r"-?\d+ ?/ ?\d+", value):
        return _READERS[Fraction if Fraction in allowed else float](value)
    return value


def _hint(cls: type, parameter: Parameter, value: object) -> object:
    """Its annotation; or else its default's type, which rules out no list, and 1 does not 0.5."""
    if parameter.annotation is parameter.empty:
        default = type(parameter.default)
        if default not in (Fraction, float, bool):
            return object
        return list[default] if isinstance(value, list) else default  # type: ignore[valid-type]
    holder = type("Holder", (), {"__annotations__": {"value": parameter.annotation}})
    module = getattr(sys.modules.get(cls.__module__), "__dict__", {})
    try:
        return get_type_hints(holder, {"Fraction": Fraction, "Sequence": Sequence} | module)[
            "value"
        ]
    except (NameError, AttributeError, SyntaxError, TypeError):
        return object


def read_all(cls: type, values: Mapping[str, object]) -> Table:
    """An object given from Python stays as it is, and an attrs converter reads its own value."""
    own = {f.alias for f in attrs.fields(cls) if f.converter} if attrs.has(cls) else set()
    read = {}
    for name, parameter in parameters(cls).items():
        value = values.get(name)
        if name not in own and isinstance(value, str | Real | list | tuple | dict):
            read[name] = _structured(name, value, _hint(cls, parameter, value))
    return read


def _structured(name: str, value: object, hint: object) -> object:
    try:
        return checked(name, value, lambda given: _converter().structure(given, hint))  # type: ignore[arg-type]
    except (TypeError, AttributeError):
        raise InputError(f"{name} must be a {hint}, not {value!r:.60}.") from None


def record(cls: type, values: Mapping[str, object]) -> Table | None:
    """Every parameter as plain data, or None if a scenario file could not hold what was given."""
    known = parameters(cls)
    defaults = {name: plain(p.default) for name, p in known.items()}
    given = {
        name: plain(value)
        for name, value in values.items()
        if name not in known or value is not known[name].default
    }
    if not (given.keys() <= known.keys() and _is_data(given)):
        return None
    return {name: value for name, value in (defaults | given).items() if _is_data(value)}


def _is_data(value: object) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) and _is_data(item) for key, item in value.items())
    return all(map(_is_data, value)) if type(value) is list else type(value) in _SCALARS
