"""What `online-nn verify` runs, and the tests too: known answers, theorems and the contract."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module

from online_nn.core.description import Table
from online_nn.core.errors import RoundError, unknown
from online_nn.verify.base import Check

GROUPS = ("contract", "streams", "claims", "answers", "theorems", "rates", "statistics")
"""Each is a module of this package with a list `CHECKS`."""
_LINE = "{:<5}{:<22} {:<50} {:>18} {:>10}"


def selected(names: Sequence[str] = ()) -> list[tuple[str, Check]]:
    """Each check with its group: all of them, or those with one of these names or groups."""
    checks = [(g, check) for g in GROUPS for check in import_module(f"{__name__}.{g}").CHECKS]
    known = [*GROUPS, *(check.name for _, check in checks)]
    for name in names:
        if name not in known:
            raise unknown("check", name, known)
    return [(g, check) for g, check in checks if not names or {g, check.name} & set(names)]


def result_of(check: Check) -> Table:
    """Run a check. A run that breaks down, or that measures no number, is a miss."""
    result = {"name": check.name, "claim": check.claim}
    try:
        outcome = check.measure()
    except RoundError as error:
        return result | {"passed": False, "error": str(error)}
    return result | {
        "passed": outcome.passed,
        "predicted": float(outcome.predicted),
        "relation": outcome.relation,
        "tolerance": float(outcome.tolerance),
        "measured": float(outcome.measured),
    }


def heading(group: str) -> str:
    return _LINE.format("", group.capitalize(), "", "predicted", "measured")


def as_line(result: Table) -> str:
    start = "ok" if result["passed"] else "MISS", result["name"], result["claim"]
    if "error" in result:
        return _LINE.format(*start, result["error"], "").rstrip()
    predicted = f"{result['relation']} {result['predicted']:.5g}".removeprefix("= ")
    if tolerance := result["tolerance"]:
        predicted += f" ± {float(f'{tolerance:.2g}'):g}"
    return _LINE.format(*start, predicted, f"{result['measured']:.5g}")
