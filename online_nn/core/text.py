"""Numbers and tables in words."""

from collections.abc import Sequence


def percent(rate: float | None) -> str:
    return "n/a" if rate is None else f"{100 * rate:.3g}%"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}" + ("" if round(count) == 1 else "s")


def aligned(rows: Sequence[Sequence[str]], indent: str = "", right_from: int = -1) -> list[str]:
    """The lines of a table. Columns are set to the left, or from `right_from` on to the right."""
    from tabulate import tabulate

    sides = ["right" if 0 <= right_from <= i else "left" for i in range(len(rows[0]))]
    table = tabulate(rows, tablefmt="plain", disable_numparse=True, colalign=sides)
    return [(indent + line).rstrip() for line in table.split("\n")]
