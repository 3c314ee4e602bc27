"""Scenarios: TOML to objects and back. A scenario is data, and opening one runs no code."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve, field, frozen
from attrs.converters import optional

from online_nn.catalog import kinds
from online_nn.catalog.files import beside, locate, read_table
from online_nn.catalog.recorded import Recorded
from online_nn.catalog.statistics import read_statistics
from online_nn.catalog.tables import SCALARS, TOP, check_keys, overridden, swept
from online_nn.core.description import Table, values_of
from online_nn.core.errors import InputError
from online_nn.core.parameters import parameter, text, whole
from online_nn.core.points import NEVER
from online_nn.learners import KNN
from online_nn.learners.base import AnyLearner, facts_of
from online_nn.processes.base import AnyProcess
from online_nn.simulation.games import MOST_STEPS, Trial, played_game, recorded_game
from online_nn.simulation.loop import Game, Source
from online_nn.simulation.parts import default_dim, resolve
from online_nn.simulation.referee import Watch
from online_nn.simulation.runs import Progress, trace_of, watching
from online_nn.simulation.statistic import Statistic
from online_nn.simulation.trace import Trace
from online_nn.spaces import Cube, Space, Torus
from online_nn.targets import Target, as_target

if TYPE_CHECKING:
    from online_nn.data import Stream

STEPS = 10_000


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
    steps: int | None = parameter(None, whole(1, MOST_STEPS), "The rounds after row 0.")
    trials: int = parameter(1, whole(1, 1_000_000), "The number of independent runs.")
    seed: int = parameter(0, whole(0, 2**63 - 1), "With the scenario, it decides every result.")
    description: str = parameter("", text, "A sentence on what it shows.")
    name: str = field(default="scenario", eq=False)
    statistics: tuple[Statistic, ...] = parameter((), read_statistics, "Further things to measure.")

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
        check_keys(table)
        top: Table = {key: table[key] for key in TOP if key in table} | {"name": name}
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
            space |= {"dim": len(head.features), "categories": head.categories}
            return cls(learner=rule, space=kinds.build("space", space), data=data, **top)
        process = kinds.build("process", table.get("process", {}))
        target = as_target(kinds.build("target", table.get("target", {})))
        if kinds.lookup("space", space["kind"]) in (Cube, Torus):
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
            key: getattr(self, key) for key in SCALARS if getattr(self, key) not in (None, "")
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
        reading, timing = self.data.reading(self.task), self.data.timing
        if (whole and not self.steps) or timing.by_the_clock:
            reading.whole()
        rows = min(self.rounds + 1, NEVER)
        timing.check(rows, reading.rows if reading.kept else rows)
        space, names = self.space_of_rows(), reading.head(in_parts=True).features
        pairs = reading.pairs(timing)
        return recorded_game(pairs, rows, self.learner, space, timing, wanted, names)

    def space_of_rows(self) -> Space:
        assert self.data
        if not isinstance(space := self.space or Cube(), Cube):
            raise InputError(
                "A file's rows lie in R^d or on the torus. For another space, use "
                "online_nn.replay(points, labels, space=…)."
            )
        head = self.data.reading(self.task).head(in_parts=True)
        return space.replace(dim=len(head.features), categories=head.categories, gap=0)

    def trace(self, trial: int = 0, progress: Progress | None = None) -> Trace:
        """Run one trial, and keep all its rows."""
        return trace_of(self.game(trial, watching(progress)))

    def traces(self) -> Iterator[Trace]:
        return map(self.trace, range(self.trials))


def _recorded(table: Table, folder: Path) -> Recorded:
    files = {key: beside(folder, table[key]) for key in ("file", "labels") if key in table}
    for key, file in files.items():
        if isinstance(file, str) and file != "-" and folder != Path() and not Path(file).exists():
            raise InputError(f"{file}: there is no such file. Pass --set data.{key}=PATH.")
    return kinds.construct(Recorded, table | files, "data")


def _head(data: Recorded, learner: AnyLearner, folder: Path, live: bool) -> Stream:
    facts, timed = facts_of(learner), data.timing.by_the_clock
    if live and timed:
        raise InputError(
            "--follow takes a delay in rows, as labels that come by the clock need every row."
        )
    try:
        return data.reading(facts.task).head((facts.forgets or live) and not timed, live)
    except InputError as error:
        if folder == Path() or " --" not in str(error):
            raise
        raise InputError(f"{error} In a scenario, --NAME is data.NAME.") from None


def _check_labels_are_classes(stream: Stream, file: str) -> None:
    from online_nn.data.opening import name_of
    from online_nn.data.suspects import suspect_label

    if reason := suspect_label(stream):
        raise InputError(
            f'{name_of(file)}, column "{stream.label}": {reason}. Pass '
            "--task regression for measurements, or --task classification for classes; in a "
            "scenario, that is learner.task."
        )
