"""A sweep's rates as a LaTeX table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from online_nn.core.errors import InputError
from online_nn.core.writing import File

if TYPE_CHECKING:
    import polars as pl

_OPENING = "% A sweep of online-nn, with 95% intervals. It needs \\usepackage{booktabs}.\n"


def check_latex(path: File) -> None:
    """A table may replace an earlier one, but never a paper."""
    if (path := Path(path)).is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Choose another name.")
    if path.is_file() and not path.read_bytes().startswith(_OPENING[:-1].encode()):
        raise InputError(f"{path} exists, and is not a sweep's table. Choose another file.")


def as_latex(keys: Sequence[str], rates: pl.DataFrame) -> str:
    from tabulate import tabulate

    quantities = rates["quantity"].unique().to_list()
    total = quantities[0].replace("_", " ") if len(quantities) == 1 else "total"
    header = [*map(_text, keys), "trials", "rounds", total, "exponent", "at most"]
    rows = [
        [
            *(_value(row[key]) for key in keys),
            _value(row["trials"]),
            _value(row["steps"]),
            _with_interval(row["total"], row["total_low"], row["total_high"], ",.1f"),
            _with_interval(row["exponent"], row["exponent_low"], row["exponent_high"], "z.2f"),
            _with_interval(row["predicted_exponent"], None, None, "z.2f"),
        ]
        for row in rates.iter_rows(named=True)
    ]
    sides = ["left"] * len(keys) + ["right"] * 5
    table = tabulate(rows, header, "latex_raw", disable_numparse=True, colalign=sides)
    for rule in ("toprule", "midrule", "bottomrule"):  # Its booktabs format would escape the math.
        table = table.replace("\n\\hline", f"\n\\{rule}", 1)
    return f"{_OPENING}{table}\n"


def _text(text: str) -> str:
    """A user's text, which stays text."""
    words = {"\\": "backslash", "^": "asciicircum", "~": "asciitilde", "<": "less", ">": "greater"}

    def escaped(found: re.Match[str]) -> str:
        sign = found[0]
        return f"\\text{words[sign]}{{}}" if sign in words else f"\\{sign}"

    # After the \\ that ends a row, a [ or a * would be read as part of it.
    return re.sub(r"^(?=[\[*])", "{}", re.sub(r"[\\^~<>&%$#_{}]", escaped, " ".join(text.split())))


def _value(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return _text(str(value))
    digits, _, power = (f"{value:,}" if isinstance(value, int) else f"{value:.6g}").partition("e")
    factor = "" if digits == "1" else f"{digits} \\times "
    return f"${factor}10^{{{int(power)}}}$" if power else f"${digits.replace(',', '{,}')}$"


def _with_interval(value: float | None, low: float | None, high: float | None, form: str) -> str:
    if value is None:
        return "--"
    middle, *ends = (
        format(x, form).replace(",", "{,}") for x in (value, low, high) if x is not None
    )
    return f"${middle}\\ ({ends[0]}, {ends[1]})$" if ends else f"${middle}$"
