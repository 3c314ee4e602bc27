"""Scenarios: TOML to objects and back. A scenario is data, and opening one runs no code."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import evolve, field, frozen
from attrs.converters import optional

from online_nn import kinds, scenarios
from online_nn.errors import InputError, unknown
from online_nn.learners import KNN
from online_nn.parameters import parameter, read_decimal, text, whole
from online_nn.recorded import Recorded
from online_nn.runs import as_target, default_dim, replay, simulate
from online_nn.scorer import Progress
from online_nn.spaces import Cube, Space
from online_nn.trace import Trace
from online_nn.writing import note_input, shareable

if TYPE_CHECKING:
    from online_nn.data import Stream

Table = dict[str, Any]
STEPS = 10_000
SHIPPED = "shipped:"
"""Before the name of a data file that comes with the package."""
LARGEST_FILE = 64 * 2**20
_TOP = ("description", "steps", "trials", "seed")
_TABLES = (*kinds.KINDS, "data")


@frozen
class Scenario:
    """A process and a target, or else recorded `data`; and a learner, a space and a seed.

    >>> Scenario.open("worst-case", {"steps": 19}).trace()
    <Trace: 19 mistakes in 19 rounds>
    """

    process: Any = None
    target: Any = field(default=None, converter=optional(as_target))
    learner: Any = field(factory=KNN)
    space: Space | None = None
    data: Recorded | None = None
    steps: int | None = parameter(None, whole(1), "The number of scored rounds.")
    trials: int = parameter(1, whole(1, 1_000_000), "The number of independent runs.")
    seed: int = parameter(0, whole(0, 2**63 - 1), "With the scenario, it decides every result.")
    description: str = parameter("", text, "A sentence on what it shows.")
    name: str = field(default="scenario", eq=False)

    @classmethod
    def open(cls, source: str | Path, overrides: Mapping[str, Any] | None = None) -> Scenario:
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
    ) -> Scenario:
        """Files are found from `folder`. If the data is the same as `read`, its rows are reused."""
        for key, value in table.items():
            if key == "sweep":
                raise InputError(
                    "This scenario has a [sweep] table: run it with online-nn sweep, or choose one "
                    "cell with a --set for each swept key."
                )
            if key not in _TOP + _TABLES:
                raise unknown("scenario key", key, _TOP + _TABLES)
            if key in _TABLES and not isinstance(value, dict):
                raise InputError(f'{key} must be a table: [{key}], or {key}.kind = "…".')
        top = {key: table[key] for key in _TOP if key in table}
        learner, space = (
            {"kind": "knn"} | table.get("learner", {}),
            {"kind": "cube"} | table.get("space", {}),
        )
        if learner["kind"] == "knn" and str(learner.get("window")).lower() == "all":
            del learner["window"]  # TOML has no null.
        if "data" in table:
            if "process" in table or "target" in table:
                raise InputError("A scenario has [data], or else [process] and [target].")
            files = {
                key: beside(folder, value)
                for key, value in table["data"].items()
                if key in ("file", "labels")
            }
            for key, file in files.items():
                if (
                    isinstance(file, str)
                    and file != "-"
                    and folder != Path()
                    and not Path(file).exists()
                ):
                    raise InputError(f"{file}: there is no such file. Pass --set data.{key}=PATH.")
            data, rule = (
                kinds.construct(Recorded, table["data"] | files, "data"),
                kinds.build("learner", learner),
            )
            data = read if read and data == read else data
            try:
                stream = data.stream(getattr(rule, "task", ""))
            except InputError as error:
                if folder == Path() or " --" not in str(error):
                    raise
                raise InputError(f"{error} In a scenario, --NAME is data.NAME.") from None
            space["dim"] = stream.points.shape[1]
            if type(rule) is KNN and not {"task", "costs"} & learner.keys():
                _check_labels_are_classes(stream, data.labels or data.file)
            return cls(learner=rule, space=kinds.build("space", space), data=data, name=name, **top)
        process, target = (kinds.build(key, table.get(key, {})) for key in ("process", "target"))
        target = as_target(target)
        if kinds.lookup("space", space["kind"]) is Cube:
            space.setdefault("dim", default_dim(process, target))
        if kinds.lookup("learner", learner["kind"]) is KNN:
            learner.setdefault("task", target.task)
        built = cls(
            process,
            target,
            kinds.build("learner", learner),
            kinds.build("space", space),
            name=name,
            **top,
        )
        target.space_for(built.space or Cube())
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
        for key in kinds.KINDS:
            if getattr(self, key) is not None:
                table[key] = kinds.describe(key, getattr(self, key))
        return table | ({"data": kinds.values_of(self.data)} if self.data else {})

    @property
    def rounds(self) -> int:
        """The number of rounds in a trial; for recorded data, at most."""
        if self.data:
            rows = len(self.data.pairs(getattr(self.learner, "task", "")).labels)
            return min(self.steps or rows, rows - 1)
        return int(self.steps or getattr(self.process, "steps", STEPS))

    def trace(self, trial: int = 0, progress: Progress | None = None) -> Trace:
        """Run one trial."""
        common: dict[str, Any] = {"seed": self.seed, "trial": trial, "progress": progress}
        if not self.data:
            return simulate(
                self.process,
                self.target,
                self.learner,
                steps=self.rounds,
                space=self.space,
                **common,
            )
        if not isinstance(space := self.space or Cube(), Cube):
            raise InputError(
                "Recorded data lies in R^d: its [space] takes metric and weights alone."
            )
        pairs = self.data.pairs(getattr(self.learner, "task", "")).head(self.rounds + 1)
        common |= self.data.timing | {"metric": space.metric, "weights": space.weights}
        return replay(pairs, None, self.learner, **common)

    def traces(self) -> Iterator[Trace]:
        return map(self.trace, range(self.trials))


def _check_labels_are_classes(stream: Stream, file: str) -> None:
    from online_nn.data.suspects import suspect_label

    if reason := suspect_label(stream):
        raise InputError(
            f'{"standard input" if file == "-" else file}, column "{stream.label}": {reason}. Pass '
            "--task regression for measurements, or --task classification for classes; in a "
            "scenario, that is learner.task."
        )


def beside(folder: Path, file: Any) -> Any:
    if not isinstance(file, str) or file == "-":
        return file
    if file.startswith(SHIPPED):
        folder, file = Path(scenarios.__file__).parent, Path(file.removeprefix(SHIPPED)).name
    path = folder / Path(file).expanduser()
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


def overridden(table: Table, overrides: Mapping[str, Any]) -> Table:
    """A copy with dotted keys replaced. A new kind sheds the parameters that it does not take."""
    result = {
        key: dict(value) if isinstance(value, dict) else value for key, value in table.items()
    }
    # Whole tables first, then kinds, then parameters.
    for key in sorted(overrides, key=lambda key: ("." in key, not key.endswith(".kind"))):
        (head, _, name), value = key.partition("."), overrides[key]
        if not name:
            result[head] = dict(value) if isinstance(value, dict) else value
            continue
        if head not in _TABLES:
            raise unknown("table", head, _TABLES)
        if not isinstance(part := result.setdefault(head, {}), dict):
            raise InputError(f"{head} must be a table: [{head}].")
        if name == "kind" and head in kinds.KINDS:
            takes = kinds.parameters(kinds.lookup(head, value))
            part = result[head] = {key: old for key, old in part.items() if key in takes}
        part[name] = value
    if "description" not in overrides and any(key not in _TOP for key in overrides):
        result.pop("description", None)  # It spoke of another setting.
    return result


def swept(table: Any, prefix: str = "") -> dict[str, Any]:
    """A [sweep] table by dotted keys, whether or not they were written in quotes."""
    if not isinstance(table, Mapping):
        raise InputError('sweep must be a table: [sweep], then "process.sigma" = [0.1, 0.01].')
    flat: dict[str, Any] = {}
    for key, value in table.items():
        nested = isinstance(value, Mapping)
        part = swept(value, f"{prefix}{key}.") if nested else {prefix + key: value}
        if twice := flat.keys() & part.keys():
            raise InputError(f"[sweep] lists {min(twice)} twice. Keep one.")
        flat |= part
    return flat


def setting(assignment: str) -> tuple[str, Any]:
    """KEY=VALUE from the command line. The value is TOML, in which text needs no quotes."""
    key, equals, value = (part.strip() for part in assignment.partition("="))
    if not (key and equals):
        raise InputError(f'--set takes KEY=VALUE, such as process.sigma=0.01, not "{assignment}".')
    if key in ("data.file", "data.labels"):  # A typed path starts where it was typed.
        return key, beside(Path(), _value(value))
    return key, _value(value)


def _value(written: str) -> Any:
    try:
        return tomllib.loads(f"value = {written}", parse_float=read_decimal)["value"]
    except (ValueError, RecursionError):
        if re.fullmatch(r"-?\.[0-9]+", written):
            return read_decimal(written)
        # A shell strips the quotes from ["iid", "sticky"].
        if items := re.fullmatch(r"[\[(]([^\[\](){}]+)[\])]", written):
            return [_value(item.strip()) for item in items[1].split(",") if item.strip()]
        return written
