"""A scenario and the values to try. Cells are numbered, and only built when they are needed."""

from __future__ import annotations

import json
import math
import random
import re
import zlib
from collections.abc import Iterable, Mapping, Sized
from contextlib import suppress
from pathlib import Path

from attrs import frozen

from online_nn.catalog.files import locate, read_table
from online_nn.catalog.recorded import Recorded
from online_nn.catalog.scenario import Scenario
from online_nn.catalog.tables import kinds_named, overridden, swept
from online_nn.core.description import Table
from online_nn.core.errors import InputError
from online_nn.core.parameters import checked, plain, whole

MOST_RUNS = 1_000_000
"""Cells times trials."""
_PROBES = 200


def canonical(value: object) -> str:
    try:
        return json.dumps(value, sort_keys=True, ensure_ascii=False)
    except TypeError:
        raise InputError(
            f"A sweep's settings are numbers, text, lists and tables, not {value!r:.60}."
        ) from None


def without_folders(text: str) -> str:
    """JSON in which a file that exists goes by its name and a tag, as sweeps get shared."""

    def named(found: re.Match[str]) -> str:
        path = json.loads(found[0])
        if not (Path(path).is_absolute() and Path(path).is_file()):
            return found[0]
        return canonical(f"{Path(path).name} ({zlib.crc32(path.encode()):08x})")

    return re.sub(r'"(?:[^"\\]|\\.)*"', named, text) if "/" in text or "\\" in text else text


@frozen
class Grid:
    table: Table
    """As in the file, less its [sweep]."""
    overrides: Table
    axes: dict[str, list[object]]
    folder: Path
    name: str

    @classmethod
    def open(
        cls,
        source: str | Path | Table | Scenario,
        grid: Mapping[str, object],
        overrides: Mapping[str, object],
    ) -> Grid:
        """`grid` adds axes. An override pins a swept key, or as sweep.KEY gives it a list."""
        if isinstance(source, Scenario):
            table, folder, name = source.to_table(), Path.cwd(), source.name
        elif isinstance(source, dict):
            table, folder, name = plain(source), Path.cwd(), "sweep"
        else:
            path = locate(source)
            table, folder, name = read_table(path), path.parent.absolute(), path.stem
        axes, fixed = swept(table.pop("sweep", {})) | swept(grid), {}
        for key, value in overrides.items():
            if key in ("steps", "trials", "seed"):  # The command line gives them as text.
                value = checked(key, value, whole(0, 2**63 - 1))
            if key.startswith("sweep."):
                axes[key.removeprefix("sweep.").strip("\"'")] = value
            elif key in axes:
                axes[key] = [value]
            else:
                fixed[key] = plain(value)
        if not axes:
            raise InputError(
                f'{name} has nothing to sweep. Add [sweep], then "process.sigma" = [0.1, 0.01].'
            )
        self = cls(table, fixed, {key: _axis(key, v) for key, v in axes.items()}, folder, name)
        if self.runs > MOST_RUNS:
            raise InputError(
                f"This sweep has {self.runs:,} runs (cells times trials), and the limit is "
                f"{MOST_RUNS:,}. Use fewer values or trials, or split it."
            )
        return self

    @property
    def cells(self) -> int:
        return math.prod(map(len, self.axes.values()))

    @property
    def runs(self) -> int:
        counts = self.axes.get("trials") or [self.trials(0)]
        return self.cells // len(counts) * sum(map(_trials, counts))

    def values(self, cell: int) -> Table:
        """The swept keys in this cell. The last key changes fastest."""
        values = {}
        for key, axis in reversed(self.axes.items()):
            cell, place = divmod(cell, len(axis))
            values[key] = axis[place]
        return dict(reversed(values.items()))

    def key(self, cell: int) -> str:
        """What its trials are filed under."""
        return without_folders(canonical(self.values(cell)))

    def title(self, cell: int) -> str:
        return ", ".join(f"{key}={canonical(value)}" for key, value in self.values(cell).items())

    def trials(self, cell: int) -> int:
        if "trials" in self.axes:
            return _trials(self.values(cell)["trials"])
        return _trials(self.overrides.get("trials", self.table.get("trials", 1)))

    def scenario(
        self, cell: int, read: Recorded | None = None, moved: Mapping[str, str] | None = None
    ) -> Scenario:
        """What `run` plays with a --set for each swept key. `moved` maps files to their copies."""
        table = overridden(self.table, self.overrides | self.values(cell))
        if moved and isinstance(data := table.get("data"), dict):
            for key in data.keys() & {"file", "labels"}:
                data[key] = moved.get(str(data[key]), data[key])
        return Scenario.from_table(table, self.folder, self.name, read)

    def named(self, head: str, key: str) -> list[str]:
        """Each text that `key` of the table `head` has in some cell."""
        given = {key: [value] for key, value in self.overrides.items()} | self.axes
        tables = given.get(head, [self.table.get(head)])
        values = given.get(f"{head}.{key}") or [t.get(key) for t in tables if isinstance(t, dict)]
        return list(dict.fromkeys(value for value in values if isinstance(value, str)))

    def kinds(self) -> list[tuple[str, str]]:
        """Each table and kind that some cell names."""
        first, found = self.overrides | self.values(0), list[tuple[str, str]]()
        for key, axis in self.axes.items():
            for value in [value for value in axis if isinstance(value, str | dict | list)] or axis[
                :1
            ]:
                with suppress(InputError):  # That cell will fail, and say why.
                    found += kinds_named(overridden(self.table, first | {key: value}))
        return list(dict.fromkeys(found))

    def check(self) -> None:
        """Refuse a sweep in which no cell can be built, as when a key is mistyped."""
        cells: Iterable[int] = range(self.cells)
        if self.cells > _PROBES:
            cells = [0, *random.Random(0).sample(range(self.cells), _PROBES)]
        errors = []
        for cell in cells:
            try:
                self.scenario(cell)
                return
            except Exception as error:
                errors.append(error)
        raise errors[0]


def _trials(value: object) -> int:
    return int(checked("trials", value, whole(1, MOST_RUNS)))


def _axis(key: str, values: object) -> list[object]:
    if isinstance(values, Sized) and len(values) > MOST_RUNS:
        raise InputError(f"[sweep] {key} has {len(values):,} values; the limit is {MOST_RUNS:,}.")
    listed = plain(list(values) if isinstance(values, range) else values)
    if not (isinstance(listed, list) and listed):
        raise InputError(f"[sweep] {key} must be a list of values in [ ], not {values!r:.60}.")
    seen = set()
    for value in listed:
        if (text := canonical(value)) in seen:
            raise InputError(f"[sweep] {key} lists {text:.60} twice. Keep one.")
        seen.add(text)
    return listed
