"""How a user's class or function gains what a built-in kind has.

That is its base class's defaults, parameters that are read as a scenario file means them, and a
record of those parameters from which it can be built again.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Mapping
from fractions import Fraction
from inspect import Parameter
from numbers import Real
from typing import Any

import attrs

from online_nn.errors import InputError
from online_nn.kinds import GIVEN, parameters
from online_nn.parameters import checked, flag, number, plain, text, whole
from online_nn.processes import Process
from online_nn.spaces import Space
from online_nn.targets import Target

_BASES: dict[str, type] = {"process": Process, "target": Target, "space": Space, "learner": object}
_NEEDS = {
    "process": ("draw(past, rng, limit)",),
    "target": ("label(x)",),
    "space": ("distance(a, b)", "sample(rng, count)"),
    "learner": ("predict(x)", "learn(x, y)"),
}
_READERS: dict[str, Any] = {
    "Fraction": number,
    "float": lambda value: value if isinstance(value, float) else float(number(value)),
    "int": whole(-(2**63), 2**63 - 1),
    "bool": flag,
    "str": text,
}
_CONTAINERS = {"tuple", "list", "Tuple", "List", "Sequence"}
_SCALARS = (bool, int, float, str)
_NOISE = Parameter("noise", Parameter.KEYWORD_ONLY, default=0)


def adopted(table: str, cls: Any) -> type:
    """A subclass of the same name, to stand in for `cls`."""
    base = _BASES[table]
    needs: tuple[str, ...] = _NEEDS[table]
    if table == "learner":
        needs = () if hasattr(cls, "start") else needs[1:] if hasattr(cls, "chances") else needs
    for method in needs:
        name = method.partition("(")[0]
        if getattr(cls, name, None) in (None, getattr(base, name, None)):
            raise InputError(f"A {table} needs the method {method}, and {cls.__name__} lacks it.")
    signature = inspect.signature(cls)
    if base is Target and "noise" in signature.parameters and not issubclass(cls, Target):
        raise InputError(f"Every target takes noise already. Rename that of {cls.__name__}.")
    extra = [_NOISE] if base is Target and "noise" not in signature.parameters else []

    def initialize(self: Any, /, *args: Any, **kwargs: Any) -> None:
        noise = kwargs.pop("noise", None) if extra else None
        bound = signature.bind(*args, **kwargs)
        given = _record(cls, bound.arguments)
        bound.arguments.update(_read_all(cls, bound.arguments))
        if extra:
            vars(self)["noise"] = Fraction(0)
        if cls.__init__ is not object.__init__:
            cls.__init__(self, *bound.args, **bound.kwargs)
        if noise is not None:
            vars(self)["noise"] = Target(noise=noise).noise
        if extra and given is not None:
            given["noise"] = plain(self.noise)
        vars(self)[GIVEN] = given

    this = Parameter("self", Parameter.POSITIONAL_ONLY)
    listed = sorted([this, *signature.parameters.values(), *extra], key=lambda p: p.kind)
    vars(initialize)["__signature__"] = inspect.Signature(listed)
    body = {name: getattr(cls, name) for name in ("__module__", "__qualname__", "__doc__")}
    bases = (cls,) if issubclass(cls, base) else (cls, base)
    new: Any = type(cls)(cls.__name__, bases, body | {"__init__": initialize})
    # The library's bases are frozen, and compare by their own fields alone.
    if "__attrs_attrs__" not in vars(cls) and attrs.has(new):
        for name in ("__setattr__", "__eq__", "__ne__", "__hash__", "__repr__"):
            setattr(new, name, vars(cls).get(name, getattr(object, name)))
    if hasattr(cls, "__setstate__"):
        _keep_additions(new, cls)
    if getattr(new, "dim", None) is Target.dim:
        new.dim = None  # So that a constructor may assign it.
    return new  # type: ignore[no-any-return]


def _keep_additions(new: Any, cls: Any) -> None:
    """A class that copies its own state, as slotted ones do, does not know what is added here."""

    def get_state(self: Any) -> Any:
        added = {name: vars(self)[name] for name in (GIVEN, "noise") if name in vars(self)}
        return cls.__getstate__(self), added

    def set_state(self: Any, state: Any) -> None:
        cls.__setstate__(self, state[0])
        vars(self).update(state[1])

    new.__getstate__, new.__setstate__ = get_state, set_state


def class_of_function(table: str, function: Any) -> type:
    """The class whose method is this function, and whose parameters are the function's others."""
    if table not in ("process", "target") or not callable(function):
        raise InputError(f"Register a class as a {table}, not {function!r:.60}.")
    name, _, arguments = _NEEDS[table][0].partition("(")
    count, taken = arguments.count(",") + 1, list(parameters(function).values())
    if len(taken) < count:
        raise InputError(f"A function that is a {table} takes ({arguments}, then its parameters.")

    def initialize(self: Any, /, **values: Any) -> None:
        self.values = values

    def call(self: Any, *args: Any) -> Any:
        return function(*args, **self.values)

    own = [p.replace(kind=Parameter.KEYWORD_ONLY) for p in taken[count:]]
    this = Parameter("self", Parameter.POSITIONAL_ONLY)
    vars(initialize)["__signature__"] = inspect.Signature([this, *own])
    body = {"__init__": initialize, name: call, "made_from": staticmethod(function)}
    body |= {key: getattr(function, key) for key in ("__module__", "__doc__")}
    return type(getattr(function, "__name__", table), (), body)


def _read_all(cls: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    """An attrs field with a converter reads its own value."""
    own = {f.alias for f in attrs.fields(cls) if f.converter} if attrs.has(cls) else set()
    return {
        name: _read(name, values[name], _types(parameter))
        for name, parameter in parameters(cls).items()
        if name in values and name not in own
    }


def _types(parameter: Parameter) -> set[str]:
    """The type names in its annotation, which may be text; or else its default's type."""
    if parameter.annotation is not parameter.empty:
        written = re.sub(r"\w+\.(?=\w)", "", str(parameter.annotation))
        return set(re.findall(r"\w+", written)) - {"class", "None", "Optional"}
    # A default of 1 or "auto" does not rule out 0.5, nor does any default a list.
    default = type(parameter.default)
    return {default.__name__, "Sequence"} if default in (Fraction, float, bool) else set()


def _read(name: str, value: Any, types: set[str]) -> Any:
    if type(value) in (list, tuple) and (not types or types - set(_READERS)):
        items = [_read(name, item, types) for item in value]
        return tuple(items) if types & {"tuple", "Tuple"} else type(value)(items)
    scalars = types - _CONTAINERS
    if not isinstance(value, str | Real | list | dict):
        return value  # An object given from Python.
    if len(scalars) == 1 and (read := _READERS.get(*scalars)):
        return checked(name, value, read)
    if isinstance(value, str) and "str" not in types and re.fullmatch(r"-?\d+ ?/ ?\d+", value):
        return checked(name, value, number if "Fraction" in types else _READERS["float"])
    return value


def _record(cls: Any, values: Mapping[str, Any]) -> dict[str, Any] | None:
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


def _is_data(value: Any) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) and _is_data(item) for key, item in value.items())
    return all(map(_is_data, value)) if type(value) is list else type(value) in _SCALARS
