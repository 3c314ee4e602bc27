"""Scenarios: TOML to objects and back. A scenario is data, and opening one runs no code."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from attrs import evolve, field, frozen
from attrs.converters import optional

from online_nn import scenarios
from online_nn.catalog import kinds
from online_nn.catalog.recorded import Recorded
from online_nn.core.description import Table, nested_tables, parameters, values_of
from online_nn.core.errors import InputError, unknown
from online_nn.core.parameters import many, parameter, read_decimal, text, whole
from online_nn.core.points import NEVER
from online_nn.core.writing import note_input, shareable
from online_nn.learners import KNN, FiniteERM
from online_nn.learners.base import AnyLearner, facts_of
from online_nn.processes.base import AnyProcess
from online_nn.simulation.games import MOST_STEPS, Trial, played_game, recorded_game
from online_nn.simulation.loop import Game, Source
from online_nn.simulation.parts import default_dim, resolve
from online_nn.simulation.referee import Watch
from online_nn.simulation.runs import Progress, trace_of, watching
from online_nn.simulation.statistic import Statistic, name_of
from online_nn.simulation.trace import Trace
from online_nn.spaces import Cube, Space
from online_nn.targets import Target, as_target

if TYPE_CHECKING:
    from online_nn.data import Stream

T = TypeVar("T")
STEPS = 10_000
SHIPPED = "shipped:"
"""Before the name of a data file that comes with the package."""
LARGEST_FILE = 64 * 2**20
_TOP = ("description", "steps", "trials", "seed")
_TABLES = (*kinds.PARTS, "data")
_NESTED = {"learner": nested_tables(KNN) | nested_tables(FiniteERM)}
_TAKEN = {
    "seed",
    "steps",
    "trial",
    "mistakes",
    "mistake_rate",
    "rate",
    "squared_error",
    "excess_risk",
}
_TAKEN |= {
    "gave_up",
    "per_log",
    "tail",
    "error",
    "excess",
    "distance",
    "repeats",
    "hits",
    "memory",
    "cells",
}
"""The names that summaries, sweeps and plots use already."""


def _statistic(given: object) -> Statistic:
    found = kinds.as_instance("statistic", given)
    found = kinds.build("statistic", found) if isinstance(found, str | Mapping) else found
    if isinstance(found, type) or not callable(getattr(found, "values", found)):
        raise ValueError("registered kinds, functions of a chunk, or objects with values(chunk)")
    return cast(Statistic, found)


def _statistics(given: object) -> tuple[Statistic, ...]:
    found = many(_statistic)([given] if isinstance(given, Mapping) else given) if given else ()
    names = list(map(name_of, found))
    for name in names:
        if name in _TAKEN or name.startswith("late_") or names.count(name) > 1:
            raise InputError(f'The name "{name}" is taken. Give the statistic another kind.')
    return found


@frozen
class Scenario:
    """A process and a target, or else recorded `data`; and a learner, a space and a seed.

    >>> Scenario.open("worst-case", {"steps": 19}).trace()
    <Trace: 19 mistakes in 19 rounds>
    """

    process: AnyProcess = None
    target: Target | None = field(default=None, converter=optional(as_target))
    learner: AnyLearner = field(factory=KNN)
    space: Space | None = None
    data: Recorded | None = None
    steps: int | None = parameter(None, whole(1, MOST_STEPS), "The number of scored rounds.")
    trials: int = parameter(1, whole(1, 1_000_000), "The number of independent runs.")
    seed: int = parameter(0, whole(0, 2**63 - 1), "With the scenario, it decides every result.")
    description: str = parameter("", text, "A sentence on what it shows.")
    name: str = field(default="scenario", eq=False)
    statistics: tuple[Statistic, ...] = parameter((), _statistics, "Further things to measure.")

    @classmethod
    def open(cls, source: str | Path, overrides: Mapping[str, object] | None = None) -> Scenario:
        """A shipped name or a path, with dotted keys such as "process.sigma" replaced."""
        path = locate(source)
        table = overridden(read_table(path), overrides or {})
        if "sweep" in table and swept(table["sweep"]).keys() <= set(overrides or ()):
            del table["sweep"]  # One cell of the grid.
        return cls.from_table(
            table, path.parent, path.parent.name if path.stem == "scenario" else path.stem
        )

    @classmethod
    def from_table(
        cls,
        table: Table,
        folder: Path = Path(),
        name: str = "scenario",
        read: Recorded | None = None,
        live: bool = False,
    ) -> Scenario:
        """Files are found from `folder`. If the data is the same as `read`, its rows are reused.

        `live` takes the data's rows as they arrive.
        """
        _check_keys(table)
        top: Table = {key: table[key] for key in (*_TOP, "statistics") if key in table} | {
            "name": name
        }
        learner = {"kind": "knn"} | table.get("learner", {})
        space = {"kind": "cube"} | table.get("space", {})
        if learner["kind"] == "knn" and str(learner.get("window")).lower() == "all":
            del learner["window"]  # TOML has no null.
        if "data" in table:
            data, rule = _recorded(table["data"], folder), kinds.build("learner", learner)
            data = read if read and data == read else data
            head = _head(data, rule, folder, live)
            if type(rule) is KNN and not {"task", "costs"} & learner.keys():
                _check_labels_are_classes(head, data.labels or data.file)
            space["dim"] = len(head.features)
            return cls(learner=rule, space=kinds.build("space", space), data=data, **top)
        process = kinds.build("process", table.get("process", {}))
        target = as_target(kinds.build("target", table.get("target", {})))
        if kinds.lookup("space", space["kind"]) is Cube:
            space.setdefault("dim", default_dim(process, target))
        if kinds.lookup("learner", learner["kind"]) is KNN:
            learner.setdefault("task", target.task)
        rule, where = kinds.build("learner", learner), kinds.build("space", space)
        target.space_for(where)
        built = cls(process, target, rule, where, **top)
        return evolve(built, steps=built.rounds)

    @classmethod
    def of(cls, trace: Trace) -> Scenario:
        """As much of the scenario behind a trace as the trace knows."""
        return cls(
            trace.process,
            trace.target,
            trace.learner,
            trace.space,
            steps=trace.steps or None,
            seed=trace.seed,
        )

    def to_table(self) -> Table:
        """The resolved scenario, with every default written out."""
        table: Table = {
            key: getattr(self, key) for key in _TOP if getattr(self, key) not in (None, "")
        }
        if self.statistics:
            table["statistics"] = [kinds.describe("statistic", one) for one in self.statistics]
        for key in kinds.PARTS:
            if getattr(self, key) is not None:
                table[key] = kinds.describe(key, getattr(self, key))
        return table | ({"data": values_of(self.data)} if self.data else {})

    @property
    def task(self) -> str | None:
        return facts_of(self.learner).task

    @property
    def rounds(self) -> int:
        """The number of rounds in a trial; for recorded data, at most. `NEVER` if it is unknown."""
        if not self.data:
            return int(self.steps or getattr(self.process, "steps", None) or STEPS)
        reading = self.data.reading(self.task)
        reading.head(facts_of(self.learner).forgets)
        rounds = len(self.data.pairs(self.task).labels) - 1 if reading.kept else NEVER
        return min(self.steps or NEVER, rounds)

    def game(self, trial: int = 0, watch: Watch | None = None, whole: bool = True) -> Game[Source]:
        """A trial that has not begun. Unless it is `whole`, a long one may go in chunks."""
        wanted = Trial(self.seed, trial, self.statistics, watch, whole)
        if not self.data:
            parts = resolve(self.process, self.target, self.learner, self.space)
            return played_game(parts, self.rounds, wanted)
        if not isinstance(space := self.space or Cube(), Cube):
            raise InputError(
                "Recorded data lies in R^d: its [space] takes metric and weights alone."
            )
        reading, timing = self.data.reading(self.task), self.data.timing
        if whole and not self.steps:
            reading.whole()
        rows = min(self.rounds + 1, NEVER)
        timing.check(rows, reading.rows if reading.kept else rows)
        space = Cube(len(reading.head(in_parts=True).features), space.metric, space.weights)
        return recorded_game(reading.pairs(timing), rows, self.learner, space, timing, wanted)

    def trace(self, trial: int = 0, progress: Progress | None = None) -> Trace:
        """Run one trial, and keep all its rows."""
        return trace_of(self.game(trial, watching(progress)))

    def traces(self) -> Iterator[Trace]:
        return map(self.trace, range(self.trials))


def _check_keys(table: Table) -> None:
    known = (*_TOP, "statistics", *_TABLES)
    for key, value in table.items():
        if key == "sweep":
            raise InputError(
                "This scenario has a [sweep] table: run it with online-nn sweep, or choose one "
                "cell with a --set for each swept key."
            )
        if key not in known:
            raise unknown("scenario key", key, known)
        if key in _TABLES and not isinstance(value, dict):
            raise InputError(f'{key} must be a table: [{key}], or {key}.kind = "…".')
    if "data" in table and ("process" in table or "target" in table):
        raise InputError("A scenario has [data], or else [process] and [target].")


def _recorded(table: Table, folder: Path) -> Recorded:
    files = {key: beside(folder, table[key]) for key in ("file", "labels") if key in table}
    for key, file in files.items():
        if isinstance(file, str) and file != "-" and folder != Path() and not Path(file).exists():
            raise InputError(f"{file}: there is no such file. Pass --set data.{key}=PATH.")
    return kinds.construct(Recorded, table | files, "data")


def _head(data: Recorded, learner: AnyLearner, folder: Path, live: bool) -> Stream:
    facts = facts_of(learner)
    try:
        return data.reading(facts.task).head(facts.forgets or live, live)
    except InputError as error:
        if folder == Path() or " --" not in str(error):
            raise
        raise InputError(f"{error} In a scenario, --NAME is data.NAME.") from None


def _check_labels_are_classes(stream: Stream, file: str) -> None:
    from online_nn.data.suspects import suspect_label

    if reason := suspect_label(stream):
        raise InputError(
            f'{"standard input" if file == "-" else file}, column "{stream.label}": {reason}. Pass '
            "--task regression for measurements, or --task classification for classes; in a "
            "scenario, that is learner.task."
        )


def beside(folder: Path, file: T) -> T | str:
    if not isinstance(file, str) or file == "-":
        return file
    path = folder / Path(file.removeprefix(SHIPPED)).expanduser()
    example = Path(scenarios.__file__).parent / path.name
    # Format 1 saved a shipped file by its place in one installation.
    moved = path.parent.name == "scenarios" and not path.exists() and example.is_file()
    path = example if moved or file.startswith(SHIPPED) else path
    return str(path.parent.resolve() / path.name)  # /dev/stdin links to no path that opens.


def shared(table: Table, saved_in: Path | None = None) -> Table:
    """A resolved scenario as others may see it: with no path that starts at this machine's root."""

    def way_to(file: str) -> str:
        if file == "-" or file.startswith(SHIPPED) or not (saved_in or Path(file).is_absolute()):
            return file
        if Path(file).parent == Path(scenarios.__file__).parent.resolve():
            return SHIPPED + Path(file).name
        return shareable(file, saved_in, may_climb=True) if saved_in else shareable(file)

    data = table.get("data", {})
    files = {key: way_to(data[key]) for key in ("file", "labels") if key in data}
    return table | {"data": data | files} if data else table


def shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(scenarios.__file__).parent.glob("*.toml"))}


def locate(source: str | Path) -> Path:
    """The file for a path, a shipped name, or the folder of a saved run."""
    path = Path(source)
    if path.is_file():
        return path
    if str(source) in (names := shipped()):
        return names[str(source)]
    if (path / "scenario.toml").is_file():
        return path / "scenario.toml"
    if path.suffix or len(path.parts) > 1 or path.is_dir():
        raise InputError(f"{source}: there is no such scenario file.")
    raise unknown("scenario", source, names)


def read_table(path: Path) -> Table:
    note_input(path)
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path}: a scenario file is at most {LARGEST_FILE // 2**20} MiB.")
    try:
        content = path.read_text("utf-8-sig")
        table = tomllib.loads(content, parse_float=read_decimal)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        # The line's repr shows what an editor hides, such as a no-break space.
        at = re.search(r"\(at line (\d+)", str(error))
        line = content.split("\n")[int(at[1]) - 1] if at else None
        shown = f" Fix {line!r:.80}" if at else ""
        if path.suffix.lower() in (".csv", ".tsv", ".arff"):
            shown = " For a table of data, use online-nn replay."
        raise InputError(f"{path} is not valid TOML: {error}.{shown}") from None
    if not table:
        raise InputError(f"{path} is empty. A scenario has [process] and [target], or [data].")
    return table


def overridden(table: Table, overrides: Mapping[str, object]) -> Table:
    """A copy with dotted keys replaced. A new kind sheds the parameters that it does not take."""
    result = {
        key: dict(value) if isinstance(value, dict) else value for key, value in table.items()
    }
    # Whole tables first, then kinds, then parameters.
    for key in sorted(overrides, key=lambda key: (key.count("."), not key.endswith(".kind"))):
        (head, _, name), value = key.partition("."), overrides[key]
        if not name:
            result[head] = dict(value) if isinstance(value, dict) else value
            continue
        if head not in _TABLES:
            raise unknown("table", head, _TABLES)
        if not isinstance(part := result.setdefault(head, {}), dict):
            raise InputError(f"{head} must be a table: [{head}].")
        if name == "kind" and head in kinds.PARTS:
            takes = parameters(kinds.lookup(head, value))
            part = result[head] = {key: old for key, old in part.items() if key in takes}
        outer, _, inner = name.partition(".")
        if inner and head in kinds.PARTS and isinstance(old := part.get(outer, {}), dict | str):
            nested = {"kind": old} if isinstance(old, str) else old  # As in learner.memory.size.
            name, value = outer, (nested if inner != "kind" else {}) | {inner: value}
        part[name] = value
    if "description" not in overrides and any(
        key not in (*_TOP, "statistics") for key in overrides
    ):
        result.pop("description", None)  # It spoke of another setting.
    return result


def kinds_named(table: Table) -> Iterator[tuple[str, str]]:
    """Each table and kind that a scenario names, nested ones too."""

    def within(key: str, given: object) -> Iterator[tuple[str, str]]:
        if isinstance(given, list | tuple):
            for item in given:
                yield from within(key, item)
        elif isinstance(given, str):
            yield key, kinds.name_of(given)
        elif isinstance(given, Mapping):
            yield from within(key, given.get("kind"))
            for name, inner in _NESTED.get(key, {}).items():
                yield from within(inner, given.get(name))

    for key in kinds.PARTS:
        yield from within(key, table.get(key))
    yield from within("statistic", table.get("statistics"))


def swept(table: object, prefix: str = "") -> Table:
    """A [sweep] table by dotted keys, whether or not they were written in quotes."""
    if not isinstance(table, Mapping):
        raise InputError('sweep must be a table: [sweep], then "process.sigma" = [0.1, 0.01].')
    flat: Table = {}
    for key, value in table.items():
        nested = isinstance(value, Mapping)
        part = swept(value, f"{prefix}{key}.") if nested else {prefix + key: value}
        if twice := flat.keys() & part.keys():
            raise InputError(f"[sweep] lists {min(twice)} twice. Keep one.")
        flat |= part
    return flat


def setting(assignment: str) -> tuple[str, object]:
    """KEY=VALUE from the command line. The value is TOML, in which text needs no quotes."""
    key, equals, value = (part.strip() for part in assignment.partition("="))
    if not (key and equals):
        raise InputError(f'--set takes KEY=VALUE, such as process.sigma=0.01, not "{assignment}".')
    if key in ("data.file", "data.labels"):  # A typed path starts where it was typed.
        return key, beside(Path(), _value(value))
    return key, _value(value)


def _value(written: str) -> object:
    try:
        return tomllib.loads(f"value = {written}", parse_float=read_decimal)["value"]
    except (ValueError, RecursionError):
        if re.fullmatch(r"-?\.[0-9]+", written):
            return read_decimal(written)
        # A shell strips the quotes from ["iid", "sticky"].
        if items := re.fullmatch(r"[\[(]([^\[\](){}]+)[\])]", written):
            return [_value(item.strip()) for item in items[1].split(",") if item.strip()]
        return written
