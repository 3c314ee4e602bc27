"""Where 1-NN is consistent: each class of process against each class of target, measured."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import product
from types import SimpleNamespace

import numpy as np
from attrs import asdict, evolve, frozen

from online_nn import processes, targets
from online_nn.core.description import Table, kind_of
from online_nn.core.errors import InputError
from online_nn.core.limits import DEEP_ROUNDS
from online_nn.core.parameters import checked, whole
from online_nn.core.points import Floats, Ints
from online_nn.core.text import aligned
from online_nn.processes import Domination
from online_nn.processes.base import AnyProcess
from online_nn.simulation.runs import simulate
from online_nn.targets import AnyTarget, Boundary
from online_nn.theory.growth import FEWEST_ROUNDS, Growth, checkpoints, growth, interval, totals
from online_nn.theory.verdict import Verdict, verdict

COLUMNS = {
    Boundary.SEPARATED: "separated",
    Boundary.NEGLIGIBLE: "negligible boundary",
    Boundary.POSITIVE: "any measurable",
}
"""Each class of target lies within the next."""
PILOT_STEPS = 500
SOURCES = "Theorems and propositions are numbered as in Dasgupta and So (2024)."
_TARGETS = (
    targets.Separated(),
    targets.Threshold(),
    targets.Ball(),
    targets.Rational(),
    targets.FatCantor(depth=20),
)


@frozen
class Case:
    process: AnyProcess
    target: AnyTarget

    @property
    def name(self) -> str:
        return f"{kind_of(self.process)} on {kind_of(self.target)}"

    def within(self, row: Domination, column: Boundary) -> bool:
        order = list(COLUMNS)
        milder = order.index(self.target.boundary) <= order.index(column)
        return milder and bool(self.process.domination.within(row))

    @property
    def refutes(self) -> bool:
        return verdict(self.process, self.target).status == "inconsistent"


@frozen(eq=False)
class Cell:
    row: Domination
    column: Boundary
    verdict: Verdict
    """For the two whole classes. The case alone may be consistent where they are `unknown`."""
    case: Case
    rounds: Ints
    mistakes: Floats
    """M_n for each trial and each n in `rounds`."""

    @property
    def rates(self) -> Floats:
        return self.mistakes / self.rounds

    @property
    def growth(self) -> Growth:
        case = verdict(self.case.process, self.case.target)
        return growth(self.rounds, self.mistakes, verdict=case)

    @property
    def measured(self) -> str:
        fit = self.growth
        names = {"flat": "finitely many", "log": "log N", "linear": "linear"}
        law = f"N^{fit.exponent:.2f}" if fit.law == "power" else names.get(fit.law, "law unclear")
        return f"{self.mistakes[:, -1].mean():,.1f} mistakes, {law}"


def cases() -> list[Case]:
    """The shipped processes against each class of target; the harshest first, to win ties."""
    given: dict[type, Table] = {
        processes.UniformlyDominated: {"alpha": 0.25}
    }  # As in its scenario.
    kinds = [k(**given.get(k, {})) for k in processes.KINDS.values() if k is not processes.Points]
    on_its_line = Case(processes.BlanchardLine(), targets.RationalLine())
    return [*(Case(*pair) for pair in product(reversed(kinds), _TARGETS)), on_its_line]


def measure_map(
    steps: int | str = 2000,
    trials: int | str = 5,
    seed: int | str = 0,
    progress: Callable[[int], None] | None = None,
) -> list[Cell]:
    """The cells, row by row. Each shows the hardest case that lies in both of its classes.

    That is a witness of inconsistency if there is one, and else the case with the most mistakes in
    a short pilot run. The curves come from other trials, so that the choice does not bias them.
    `progress` is told how many pilots and cells are done.
    """
    steps = checked("steps", steps, whole(FEWEST_ROUNDS, DEEP_ROUNDS))
    trials = checked("trials", trials, whole(1, 10_000))
    seed = checked("seed", seed, whole(0, 2**63 - 1))

    def run(case: Case, steps: int, trial: int) -> Floats:
        trace = simulate(case.process, case.target, steps=steps, seed=seed, trial=trial)
        return totals(trace.mistake, trace.first, checkpoints(steps))

    @cache
    def curves(case: Case) -> tuple[Ints, Floats]:
        return checkpoints(steps), np.array([run(case, steps, 1 + t) for t in range(trials)])

    hardness, cells, report = {}, [], progress or (lambda done: None)
    for done, case in enumerate(offered := cases()):
        with suppress(InputError):  # The process does not play on this target or its space.
            hardness[case] = case.refutes, run(case, min(steps, PILOT_STEPS), 0)[-1]
        report(done + 1)
    for row, column in product(Domination, COLUMNS):
        case = max((c for c in hardness if c.within(row, column)), key=hardness.__getitem__)
        cells.append(Cell(row, column, _class_verdict(row, column, case), case, *curves(case)))
        report(len(offered) + len(cells))
    return cells


def work() -> int:
    """What `progress` counts up to."""
    return len(cases()) + len(Domination) * len(COLUMNS)


def _class_verdict(row: Domination, column: Boundary, hardest: Case) -> Verdict:
    """One witness refutes a class. To prove one, the theorems get nothing but its name."""
    if hardest.refutes:
        return evolve(verdict(hardest.process, hardest.target), missing=())
    return verdict(
        SimpleNamespace(domination=row), targets.Function(function=bool, boundary=column)
    )


def as_object(cells: Sequence[Cell]) -> Table:
    """What `--json` prints."""
    trials, rounds = len(cells[0].mistakes), cells[0].rounds
    listed = [
        {
            "process_class": str(cell.row),
            "target_class": COLUMNS[cell.column],
            "verdict": cell.verdict.status,
            "theorem": cell.verdict.theorem,
            "reason": cell.verdict.reason,
            "missing": list(cell.verdict.missing),
            "case": cell.case.name,
            "mistakes": cell.mistakes[:, -1].astype(int).tolist(),
            "interval": interval(cell.mistakes[:, -1]),
            "mistake_rate": float(cell.rates[:, -1].mean()),
            "growth": asdict(cell.growth),
            "curve": cell.rates.mean(axis=0).tolist(),
        }
        for cell in cells
    ]
    return {"steps": int(rounds[-1]), "trials": trials, "rounds": rounds.tolist(), "cells": listed}


def headline(found: Verdict) -> str:
    """The verdict with its source's number. `SOURCES` says whose that is."""
    source = re.search(r"\((Dasgupta and So, )?(.+)\)", found.theorem or "")
    return f"{found.status} ({source[2]})" if source else found.status


def caption(cells: Sequence[Cell]) -> str:
    trials = len(cells[0].mistakes)
    return (
        "1-NN on the hardest shipped case of each pair of classes: "
        f"{cells[0].rounds[-1]:,} rounds, {trials:,} trial{'s' * (trials > 1)}"
    )


def as_table(cells: Sequence[Cell]) -> str:
    lines = [["", *COLUMNS.values()]]
    for row in Domination:
        texts = [(headline(c.verdict), c.case.name, c.measured) for c in cells if c.row is row]
        side = [*row.split(), "", ""][:3]
        lines += [[""] * len(lines[0]), *map(list, zip(side, *texts, strict=True))]
    return "\n".join([caption(cells), "", *aligned(lines), "", SOURCES])
