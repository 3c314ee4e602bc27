"""Numbers and tables in words."""

import shutil
import textwrap
from collections.abc import Iterable, Sequence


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


def wrapped(text: str, indent: int) -> str:
    """Text that starts at this column, as wide as the terminal. A broken line hangs by two."""
    room = max(min(shutil.get_terminal_size((100, 24)).columns, 100) - indent, 30)
    wrapper = textwrap.TextWrapper(
        room, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    lines = (part for line in text.split("\n") for part in wrapper.wrap(line))
    return ("\n" + " " * indent).join(lines)


def as_lines(rows: Iterable[tuple[str, str]], width: int = 15) -> str:
    """Each text beside its title."""
    return "\n".join(f"  {title:<{width}} {wrapped(text, width + 3)}" for title, text in rows)
