"""A summary in words, for the terminal, the report and notebooks alike."""

from __future__ import annotations

import math
import shutil
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from online_nn.kinds import KINDS, phrase
from online_nn.scenario import SHIPPED

Rows = list[tuple[str, str]]
Show = Callable[[float], str]
_KINDS = {
    "exact": "exactly {}",
    "on average": "{} on average",
    "asymptotic": "{} for large N",
    "at least": "at least {}",
    "asymptotic bound": "{} at most, for large N",
    "mean at most": "at most {} on average",
    "if i.i.d.": "{} for large N, if the points were i.i.d.",
}
_BASELINES = {
    "last_label": "repeat the last label",
    "majority": "majority so far",
    "mean": "mean so far",
}


def percent(rate: float | None) -> str:
    return "n/a" if rate is None else f"{100 * rate:.3g}%"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'s' * (round(count) != 1)}"


def aligned(rows: list[list[str]], indent: str = "") -> list[str]:
    """The lines of a table."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [(indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]


def setting_rows(summary: dict[str, Any]) -> Rows:
    table = summary["scenario"]
    rows = [(key.capitalize(), phrase(key, table[key])) for key in KINDS if key in table]
    if data := table.get("data"):
        names, file = summary["features"], Path(data["file"].removeprefix(SHIPPED)).name
        features = ", ".join(names[:8]) + (f", … ({len(names)} in all)" if names[8:] else "")
        timing = "".join(f", {key} {data[key]}" for key in ("horizon", "delay") if data[key])
        timing += f", scaled on the first {data['warmup']:,} rows" * (data["scale"] != "none")
        rows.insert(
            0,
            ("Data", f"{file}: {summary['label']} from {features}{timing}"),
        )
    if summary.get("skipped"):
        rows.insert(1, ("Skipped", f"{summary['skipped']:,} incomplete rows"))
    trials = f" × {summary['trials']:,} trials" * (summary["trials"] > 1)
    return [*rows, ("Rounds", f"{summary['steps']:,}{trials}, seed {summary['seed']}")]


def result_rows(summary: dict[str, Any]) -> Rows:
    s, rows = summary, Rows()
    regression = "squared_error" in s
    show = "{:.4g}".format if regression else percent
    if s["partial"]:
        rows.append(
            (
                "Partial",
                f"interrupted after {counted(s['finished_rounds'][-1], 'round')} "
                f"of trial {s['trials']:,}",
            )
        )
    if regression:
        rows.append(
            (
                "Squared error",
                f"{show(s['squared_error'])}; {show(s['late_squared_error'])} in the second half"
                + _between(s.get("intervals", {}).get("late_squared_error"), show),
            )
        )
    else:
        count = f"{s['mean_mistakes']:,.0f}"
        if s["interval"]:
            count = f"{s['mean_mistakes']:,.2f} on average" + _between(
                s["interval"], "{:,.2f}".format
            )
        rows.append(("Mistakes", f"{count} in {counted(s['steps'], 'round')}"))
        rows.append(
            (
                "Mistake rate",
                f"{percent(s['mistake_rate'])}; {percent(s['late_rate'])} in the second half"
                + _between(s.get("intervals", {}).get("late_rate"), percent, most=1),
            )
        )
        width = len(f"{s['steps']:,}")
        rows.append(
            (
                "Rate by round",
                "\n".join(f"{int(n):>{width},}  {percent(r)}" for n, r in s["rates"].items()),
            )
        )
    if "excess_risk" in s:
        rows.append(
            (
                "Excess risk",
                f"{show(s['excess_risk'])}; {show(s['late_excess_risk'])} in the second half"
                + _between(s.get("intervals", {}).get("late_excess_risk"), show),
            )
        )
    if "by_k" in s:
        rows.append(("By k", "\n".join(f"k = {k}: {show(loss)}" for k, loss in s["by_k"].items())))
    if "gave_up" in s:
        rows.append(
            (
                "Gave up",
                f"in {counted(s['gave_up'], 'round')} no mistake was found, "
                "and the point came from ν",
            )
        )
    if "baselines" in s:
        rows.append(
            (
                "Baselines",
                "\n".join(_baseline(name, scores) for name, scores in s["baselines"].items()),
            )
        )
    if classes := s.get("classes"):
        lines = [
            f"{c['label']}: {counted(c['rounds'], 'round')}, recall {percent(c['recall'])}, "
            f"precision {percent(c['precision'])}"
            for c in classes[:10]
        ]
        rows.append(
            (
                "Classes",
                "\n".join(lines + [f"… and {len(classes) - 10:,} more"] * (len(classes) > 10)),
            )
        )
    if s["most_hit"]:
        cells = ", ".join(f"row {cell['row']:,} ({cell['hits']:,})" for cell in s["most_hit"])
        rows.append(("Most-hit cells", cells + " in trial 1" * (s["trials"] > 1)))
    if s.get("memory", s["steps"]) < s["steps"] - 1:
        rows.append(("Memory", f"{counted(s['memory'], 'row')} at the end"))
    return rows + list(s.get("notes", {}).items())


def _baseline(name: str, scores: dict[str, Any]) -> str:
    if "squared_error" in scores:
        text = f"{scores['squared_error']:.4g}"
    else:
        text = f"{counted(scores['mistakes'], 'mistake')}, {percent(scores['mistake_rate'])}"
    if ends := scores.get("lead", {}).get("interval"):
        worse, better = ends[0] > 0, ends[1] < 0
        outcome = "loses to" if worse else "beats" if better else "cannot be told from"
        text += f" ({outcome} the learner)"
    return f"{_BASELINES[name]}: {text}"


def theory_rows(summary: dict[str, Any]) -> Rows:
    """What the theorems say, and then what the run measured of it."""
    s, rows = summary, Rows()
    if "verdict" not in s:
        return rows
    by = f", by {s['theorem']}" if s["theorem"] else ""
    rows.append(("Verdict", f"{s['verdict']}{by}. {s['reason']}"))
    if s["missing"]:
        rows.append(("Missing", "\n".join(s["missing"])))
    if s["predicted"]:
        rows.append(("Predicted", "\n".join(map(_prediction, s["predicted"]))))
    for title, key in (("Growth", "growth"), ("Excess growth", "excess_growth")):
        if s.get(key) and s["steps"]:
            rows.append((title, _growth(s[key], s, "mistakes" if key == "growth" else "excess")))
    if (tails := s["tail_supremum"]) and s["steps"]:
        each = ", ".join(map(percent, tails))
        if len(tails) > 5:
            each = f"{percent(min(tails))} to {percent(max(tails))}"
        each += " by trial" * (len(tails) > 1)
        text = f"{each}: the highest rate from round {s['tail_from']:,} on"
        rows.append(("Tail supremum", text))
    return rows


def _amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{round(value, 2) + 0:g}"


def _between(ends: list[float] | None, show: Show, least: float = 0, most: float = math.inf) -> str:
    """An interval over trials, cut to the values that the quantity can take."""
    return (
        f" (95% interval {show(max(ends[0], least))} to {show(min(ends[1], most))})" if ends else ""
    )


def _prediction(known: dict[str, Any]) -> str:
    forms: dict[str, tuple[Show, str]] = {
        "mistakes": (_amount, "{} mistakes"),
        "per_log": (_amount, "{} mistakes per unit of ln N"),
        "late_rate": (percent, "a late rate of {}"),
        "late_squared_error": ("{:.4g}".format, "a late squared error of {}"),
        "excess_exponent": (lambda a: f"N^{a:.2f}", "a total excess of order {}"),
    }
    show, form = forms[known["quantity"]]
    claim = (
        _KINDS[known["kind"]].format(form.format(show(known["value"]))) + f" ({known['formula']})"
    )
    if known["measured"] is None:
        return claim
    least = -math.inf if known["quantity"] == "excess_exponent" else 0
    ends = _between(known["interval"], show, least, 1 if show is percent else math.inf)
    return f"{claim}; measured {show(known['measured'])}{ends}"


def _growth(fit: dict[str, Any], summary: dict[str, Any], what: str) -> str:
    law, exponent = fit["law"], fit["exponent"]
    advice = "" if "data" in summary["scenario"] else "; add --trials"
    silence = f"no {what} after round {summary['tail_from']:,}"
    fixed = {
        "flat": f"{silence}, and the theorem allows only finitely many",
        "paused": f"{silence}, but a slow growth such as log N can pause that long{advice}",
        "saturated": "most rounds were mistakes until late in the run, so no law is fitted",
        "irregular": f"irregular: no one exponent fits the rounds after {fit['since']:,}",
    }
    if law in fixed:
        return fixed[law]
    if fit["per_log"] is None:
        return "unclear: too few rounds to tell"
    if exponent is None and law == "linear":
        return "linear: most rounds are mistakes"
    if exponent is None:
        each = " a trial" if summary["trials"] > 1 else ""
        added = f"{_amount(fit['added'])}{each} after round {fit['since']:,}"
        return f"too few mistakes to tell log N from other laws ({added}){advice}"
    doubt = _between(fit["interval"], _amount, -math.inf)
    fitted = f"exponent {_amount(exponent)}{doubt}, fitted after round {fit['since']:,}"
    if law == "unclear":
        why = "that leaves the law open" if doubt else "with no interval, that names no law"
        return f"{fitted}; {why}{advice}"
    slower = " or slower" if exponent < -0.1 else ""
    name = {
        "log": f"log N{slower}, at {_amount(fit['per_log'])} per unit of ln N",
        "power": "a power of N",
    }.get(law, law)
    if what == "mistakes" and summary.get("excess_risk", 1) < summary["mistake_rate"] / 2:
        name += ", mostly from the noise"
    return f"{name}; {fitted}"


def _wrapped(text: str, indent: int) -> str:
    """Text that starts at this column, as wide as the terminal. A broken line hangs by two."""
    room = max(min(shutil.get_terminal_size((100, 24)).columns, 100) - indent, 30)
    wrapper = textwrap.TextWrapper(
        room, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    lines = (part for line in text.split("\n") for part in wrapper.wrap(line))
    return ("\n" + " " * indent).join(lines)


def as_text(summary: dict[str, Any]) -> str:
    description = summary["scenario"].get("description")
    blocks = [_wrapped(summary["name"] + (f": {description}" if description else ""), 0)]
    for rows in (setting_rows(summary), result_rows(summary), theory_rows(summary)):
        blocks.append("\n".join(f"  {title:<15} {_wrapped(text, 18)}" for title, text in rows))
    return "\n\n".join(filter(None, blocks))
