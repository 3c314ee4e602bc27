"""Which column of a table is used for what."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple, Protocol

from attrs import field, frozen
from attrs.converters import optional

from online_nn.core.errors import InputError
from online_nn.data.stream import Key, Origin, as_keys, find, fold, show


class Headed(Protocol):
    """What a table says of its columns, by position."""

    @property
    def origin(self) -> Origin: ...

    @property
    def names(self) -> Sequence[str]: ...

    @property
    def suspects(self) -> Mapping[int, str]:
        """Why each of these may be no feature."""

    @property
    def left_out(self) -> Mapping[int, str]: ...

    @property
    def declared(self) -> Container[int]:
        """As categories."""

    @property
    def groups(self) -> Mapping[str, range]:
        """The columns that came as one, such as an embedding, by its name."""


class Roles(NamedTuple):
    """The positions of the columns that are used."""

    features: list[int]
    categories: set[int]
    """Those that are known to be, whatever they hold."""
    label: int | None
    time: int | None
    label_time: int | None


@frozen(kw_only=True)
class Wanted:
    """What the user said of the columns and their gaps."""

    features: list[Key] | None = field(default=None, converter=optional(as_keys))
    drop: list[Key] = field(default=(), converter=as_keys)
    categories: list[Key] = field(default=(), converter=as_keys)
    time: Key | None = None
    label_time: Key | None = None
    time_format: str | None = None
    skip_incomplete: bool = False
    fill_gaps: bool = False
    numeric_label: bool = False

    @property
    def names(self) -> list[str]:
        keys = [*(self.features or ()), *self.drop, *self.categories, self.time, self.label_time]
        return [key for key in keys if isinstance(key, str)]

    def roles(self, table: Headed, label: int | None) -> Roles:
        """A column that is in doubt, left out or a time is a feature only if it is listed."""
        origin, names = table.origin, table.names
        time, label_time = (
            None if key is None else find(origin, names, key)
            for key in (self.time, self.label_time)
        )
        if label is not None and label in (time, label_time):
            raise InputError(f"{origin.name}: {show(names[label])} is the label, and so no time.")
        dropped, categories = (set(_found(table, keys)) for keys in (self.drop, self.categories))
        if self.features is None:
            unused = {label, time, label_time, *dropped, *(table.left_out.keys() - categories)}
            chosen = sorted(set(range(len(names))) - unused)
            for i in chosen:
                if i in table.suspects and i not in categories:
                    raise origin.no_feature(names[i], table.suspects[i])
        else:
            chosen = [i for i in _found(table, self.features) if i not in dropped]
        for hidden, what in ((label, "the label"), (label_time, "known only with the label")):
            if hidden is not None and hidden in chosen and hidden != time:
                raise InputError(
                    f"{origin.name}: {show(names[hidden])} is {what}. Take it out of the features."
                )
        if len(set(chosen)) < len(chosen):
            raise InputError(f"{origin.name}: a feature is listed twice. List each one once.")
        if not chosen:
            raise InputError(f"{origin.name} has no column left as a feature. Keep at least one.")
        categories |= {i for i in chosen if i in table.declared}
        return Roles(chosen, categories, label, time, label_time)


def _found(table: Headed, keys: Sequence[Key]) -> list[int]:
    groups = {fold(name): group for name, group in table.groups.items() if name not in table.names}
    return [
        i
        for key in keys
        for i in groups.get(fold(str(key))) or [find(table.origin, table.names, key)]
    ]
