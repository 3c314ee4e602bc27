"""How a user's class or function gains what a built-in kind has.

That is its base class's defaults, parameters that are read as a scenario file means them, and a
record of those parameters from which it can be built again.
"""

from __future__ import annotations

import inspect
from fractions import Fraction
from inspect import Parameter
from typing import Any, TypeAlias

import attrs

from online_nn.catalog.values import read_all, record
from online_nn.core.description import GIVEN, Table, parameters
from online_nn.core.errors import InputError
from online_nn.core.parameters import plain
from online_nn.learners import Memory
from online_nn.processes import Process
from online_nn.simulation.statistic import Statistic
from online_nn.spaces import Space
from online_nn.targets import Target

Class: TypeAlias = Any
Instance: TypeAlias = Any
"""Of a user's class, which may have any attributes."""

_BASES: dict[str, type] = {
    "process": Process,
    "target": Target,
    "space": Space,
    "learner": object,
    "memory": Memory,
    "statistic": Statistic,
}
_NEEDS = {
    "process": ("draw(past, rng, limit)",),
    "target": ("label(x)",),
    "space": ("distance(a, b)", "sample(rng, count)"),
    "learner": ("predict(x)", "learn(x, y)"),
    "memory": ("evict(row, neighbor, mistake)",),
    "statistic": ("values(chunk)",),
}
_NOISE = Parameter("noise", Parameter.KEYWORD_ONLY, default=0)


def adopted(table: str, cls: Class) -> type:
    """A subclass of the same name, to stand in for `cls`."""
    base = _BASES[table]
    needs: tuple[str, ...] = _NEEDS[table]
    if table == "learner":
        needs = () if hasattr(cls, "start") else needs[1:] if hasattr(cls, "chances") else needs
    if table == "memory" and getattr(cls, "plan", Memory.plan) is not Memory.plan:
        needs = ()
    for method in needs:
        name = method.partition("(")[0]
        if getattr(cls, name, None) in (None, getattr(base, name, None)):
            raise InputError(f"A {table} needs the method {method}, and {cls.__name__} lacks it.")
    signature = inspect.signature(cls)
    if base is Target and "noise" in signature.parameters and not issubclass(cls, Target):
        raise InputError(f"Every target takes noise already. Rename that of {cls.__name__}.")
    extra = [_NOISE] if base is Target and "noise" not in signature.parameters else []

    def initialize(self: Instance, /, *args: object, **kwargs: object) -> None:
        noise = kwargs.pop("noise", None) if extra else None
        bound = signature.bind(*args, **kwargs)
        given = record(cls, bound.arguments)
        bound.arguments.update(read_all(cls, bound.arguments))
        if extra:
            self.__dict__["noise"] = Fraction(0)
        if cls.__init__ is not object.__init__:
            cls.__init__(self, *bound.args, **bound.kwargs)
        if noise is not None:
            self.__dict__["noise"] = Target(noise=noise).noise
        if extra and given is not None:
            given["noise"] = plain(self.noise)
        self.__dict__[GIVEN] = given

    this = Parameter("self", Parameter.POSITIONAL_ONLY)
    listed = sorted([this, *signature.parameters.values(), *extra], key=lambda p: p.kind)
    vars(initialize)["__signature__"] = inspect.Signature(listed)
    body = {name: getattr(cls, name) for name in ("__module__", "__qualname__", "__doc__")}
    bases = (cls,) if issubclass(cls, base) else (cls, base)
    new: Class = type(cls)(cls.__name__, bases, body | {"__init__": initialize})
    # The library's bases are frozen, and compare by their own fields alone.
    if "__attrs_attrs__" not in vars(cls) and attrs.has(new):
        for name in ("__setattr__", "__eq__", "__ne__", "__hash__", "__repr__"):
            setattr(new, name, vars(cls).get(name, getattr(object, name)))
    if hasattr(cls, "__setstate__"):
        _keep_additions(new, cls)
    if getattr(new, "dim", None) is Target.dim:
        new.dim = None  # So that a constructor may assign it.
    return new  # type: ignore[no-any-return]


def _keep_additions(new: Class, cls: Class) -> None:
    """A class that copies its own state, as slotted ones do, does not know what is added here."""

    def get_state(self: Instance) -> tuple[object, Table]:
        added = {name: self.__dict__[name] for name in (GIVEN, "noise") if name in vars(self)}
        return cls.__getstate__(self), added

    def set_state(self: Instance, state: tuple[object, Table]) -> None:
        cls.__setstate__(self, state[0])
        self.__dict__.update(state[1])

    new.__getstate__, new.__setstate__ = get_state, set_state


def class_of_function(table: str, function: object) -> type:
    """The class whose method is this function, and whose parameters are the function's others."""
    if table not in ("process", "target", "statistic") or not callable(function):
        raise InputError(f"Register a class as a {table}, not {function!r:.60}.")
    name, _, arguments = _NEEDS[table][0].partition("(")
    count, taken = arguments.count(",") + 1, list(parameters(function).values())
    if len(taken) < count:
        raise InputError(f"A function that is a {table} takes ({arguments}, then its parameters.")

    def initialize(self: Instance, /, **values: object) -> None:
        self.arguments = values

    def call(self: Instance, *args: object) -> object:
        return function(*args, **self.arguments)

    own = [p.replace(kind=Parameter.KEYWORD_ONLY) for p in taken[count:]]
    this = Parameter("self", Parameter.POSITIONAL_ONLY)
    vars(initialize)["__signature__"] = inspect.Signature([this, *own])
    body = {"__init__": initialize, name: call, "made_from": staticmethod(function)}
    body |= {key: getattr(function, key) for key in ("__module__", "__doc__")}
    return type(getattr(function, "__name__", table), (), body)
