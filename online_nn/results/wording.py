"""A summary in words, for the terminal, the report and notebooks alike."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

from online_nn.catalog.kinds import PARTS
from online_nn.core.description import phrase
from online_nn.core.text import as_lines, counted, percent, wrapped
from online_nn.results.shapes import Chosen, Fit, Interval, Predicted, Summary
from online_nn.results.statistics import EXCESS_RISK, RATE, SQUARED_ERROR
from online_nn.results.stream_wording import data_rows, diagnosis_rows

Rows = list[tuple[str, str]]
Show = Callable[[float], str]
_KINDS = {
    "exact": ("exactly ", ""),
    "on average": ("", " on average"),
    "asymptotic": ("about ", " once the run is long"),
    "at least": ("at least ", ""),
    "asymptotic bound": ("at most ", " once the run is long"),
    "at most": ("at most ", ""),
    "mean at most": ("at most ", " on average"),
    "if i.i.d.": ("about ", " if the points are independent, but that is not known here"),
}
"""What goes before a predicted value, and at the end of its sentence."""
_DETAILS = {
    *("Rate by round", "Most-hit cells", "Kappa", "Error over time", "By age", "By distance"),
    *("Confusion", "Most confused", "Classes", "Dimension"),
}
"""The rows of a result that are shown on request."""
_CLEAR_LAWS = ("flat", "log", "power", "linear")
_SIGNED = {"regret", "exponent", "excess_exponent"}
_MOST_CHOICES = 3
_FOUR_DIGITS = "{:.4g}".format


def setting_rows(summary: Summary) -> Rows:
    table = summary["scenario"]
    rows = [(key.capitalize(), phrase(table[key])) for key in PARTS if key in table]
    if "data" in table:
        rows = [*data_rows(summary), *rows]
    trials = f" × {summary['trials']:,} trials" if summary["trials"] > 1 else ""
    return [*rows, ("Rounds", f"{summary['steps']:,}{trials}, seed {summary['seed']}")]


def result_rows(summary: Summary, details: bool) -> Rows:
    rows = [*_losses(summary), *_details(summary), *summary.get("notes", {}).items()]
    return [(title, text) for title, text in rows if details or title not in _DETAILS]


def _mean(mean: float, late: float, ends: Interval, show: Show, least: float = 0) -> str:
    doubt = _between(ends, show, least, 1 if show is percent else math.inf)
    return f"{show(mean)}; {show(late)} in the second half{doubt}"


def _losses(s: Summary) -> Iterator[tuple[str, str]]:
    ends = s["intervals"]
    show: Show = _FOUR_DIGITS if "squared_error" in s else percent
    if s["partial"]:
        played = counted(s["finished_rounds"][-1], "round")
        yield "Partial", f"interrupted after {played} of trial {s['trials']:,}"
    if "squared_error" in s:
        means = s["squared_error"], s["late_squared_error"]
        yield SQUARED_ERROR.title, _mean(*means, ends["late_squared_error"], show)
    else:
        count = f"{s['mean_mistakes']:,.0f}"
        if doubt := _between(s["interval"], "{:,.2f}".format):
            count = f"{s['mean_mistakes']:,.2f} on average{doubt}"
        yield "Mistakes", f"{count} in {counted(s['steps'], 'round')}"
        yield RATE.title, _mean(s["mistake_rate"], s["late_rate"], ends["late_rate"], show)
        width = len(f"{s['steps']:,}")
        rates = (f"{int(n):>{width},}  {percent(rate)}" for n, rate in s["rates"].items())
        if "stretches" not in s:
            yield "Rate by round", "\n".join(rates)
    if "asked" in s:
        yield "Asked", _asked(s)
    if "excess_risk" in s:
        means = s["excess_risk"], s["late_excess_risk"]
        excess = _mean(*means, ends["late_excess_risk"], show)
        yield EXCESS_RISK.title, f"{excess}: the error above the lowest that is possible"
    for name, own in s.get("statistics", {}).items():
        yield name, _mean(own["mean"], own["late"], own["interval"], _FOUR_DIGITS, -math.inf)
    if "by_k" in s:
        yield "By k", "\n".join(f"k = {k}: {show(loss)}" for k, loss in s["by_k"].items())


def _asked(s: Summary) -> str:
    asked, steps = sum(s["asked"]), sum(s.get("finished_rounds", [s["steps"]] * s["trials"]))
    each = " a trial" * (s["trials"] > 1)
    labels = counted(asked / s["trials"], "label")
    text = f"for {labels}{each}, in {percent(asked / max(steps, 1))} of rounds"
    if asked == steps:
        return f"{text}, so it never answered"
    if "squared_error" in s:
        error = s["squared_error"] * steps / (steps - asked)
        return f"{text}; its answers have a squared error of {error:.4g}"
    return f"{text}; {percent(sum(s['mistakes']) / (steps - asked))} of its answers were wrong"


def _chosen(choice: Chosen, steps: int) -> str:
    parts = [f"k = {choice['k']}"] if "k" in choice else []
    if "window" in choice:
        parts.append(f"window {choice['window']:,}" if choice["window"] else "every row")
    return f"{', '.join(parts)}: {percent(choice['rounds'] / steps)} of rounds"


def _details(s: Summary) -> Iterator[tuple[str, str]]:
    if "regret" in s:
        doubt = _between(s["intervals"]["regret"], _amount, -math.inf)
        best = f"the best threshold in hindsight made {_amount(s['best_threshold'])} mistakes"
        yield "Regret", f"{_amount(s['regret'])}{doubt}: {best}"
    if "gave_up" in s:
        rounds = counted(s["gave_up"], "round")
        yield "Gave up", f"in {rounds} no mistake was found, and the point was drawn at random"
    if chosen := s.get("chosen"):
        steps = sum(choice["rounds"] for choice in chosen)
        yield "Most chosen", "\n".join(_chosen(one, steps) for one in chosen[:_MOST_CHOICES])
    yield from diagnosis_rows(s)
    if s["most_hit"]:
        cells = ", ".join(f"row {cell['row']:,} ({cell['hits']:,})" for cell in s["most_hit"])
        yield "Most-hit cells", f"{cells} in trial 1" if s["trials"] > 1 else cells
    if s.get("memory", s["steps"]) < s["steps"] - 1:
        yield "Memory", f"{counted(s['memory'], 'row')} at the end"


def theory_rows(summary: Summary, details: bool) -> Rows:
    """What the theorems say, and then what the run measured of it."""
    s = summary
    if "process" not in s["scenario"]:
        return []  # They are about processes, and a recorded stream declares none.
    by = f", by {s['theorem']}" if s["theorem"] else ""
    rows = [("Theory", s["reason"]), ("Verdict", f"{s['verdict']}{by}")]
    if s["missing"] and details:
        rows.append(("A proof needs", "\n".join(s["missing"])))
    possible = [
        one for one in s["predicted"] if one["quantity"] != "mistakes" or one["value"] <= s["steps"]
    ]
    if known := possible if details else possible[:1]:  # The first is the sharpest.
        rows.append(("Predicted", "\n".join(_prediction(one, s, details) for one in known)))
    if not s["steps"]:
        return rows
    fits = ("Growth", s["growth"], "mistakes"), ("Excess growth", s.get("excess_growth"), "excess")
    for title, fit, what in fits:
        if fit and (details or (fit["law"] in _CLEAR_LAWS and not known)):
            rows.append((title, _growth(fit, s, what)))
    # A rate that keeps coming back may happen to be low at the end.
    if s["tail_supremum"] and (details or (s["verdict"] == "inconsistent" and not known)):
        tails = [tail or 0 for tail in s["tail_supremum"]]
        each = ", ".join(map(percent, tails))
        if len(tails) > 5:
            each = f"{percent(min(tails))} to {percent(max(tails))}"
        each += " by trial" if len(tails) > 1 else ""
        text = f"{each}, from round {s['tail_from']:,} on (the tail supremum)"
        rows.append(("Highest rate", text))
    return rows


def _amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{round(value, 2) + 0:g}"


def _between(ends: list[float] | None, show: Show, least: float = 0, most: float = math.inf) -> str:
    """An interval over trials, cut to the values that the quantity can take."""
    return (
        f" (95% interval {show(max(ends[0], least))} to {show(min(ends[1], most))})" if ends else ""
    )


def _power(exponent: float) -> str:
    return f"N^{_amount(exponent)}"


def _prediction(known: Predicted, summary: Summary, details: bool) -> str:
    forms: dict[str, tuple[Show, str]] = {
        "mistakes": (_amount, "{} mistakes"),
        "asked": (_amount, "{} labels asked for"),
        "per_log": (lambda slope: f"{_amount(slope)}·ln N", "{} mistakes in N rounds"),
        "late_rate": (percent, "a mistake rate of {}"),
        "late_squared_error": (_FOUR_DIGITS, "a squared error of {}"),
        "regret": (_amount, "{} more mistakes than the best threshold (the regret)"),
        "exponent": (_power, "{} mistakes in N rounds, up to a constant factor,"),
        "excess_exponent": (_power, "{} of avoidable error in N rounds, up to a constant factor,"),
    }
    quantity, kind = known["quantity"], known["kind"]
    other = _FOUR_DIGITS, "a mean of {} for " + quantity.replace("{", "").replace("}", "")
    show, form = forms.get(quantity, other)
    before, after = _KINDS[kind]
    claim = form.format(before + show(known["value"])) + after
    if quantity == "mistakes" and kind == "asymptotic":
        claim = f"about {known['value']:,.0f} mistakes in these rounds, by a formula for long runs"
    if quantity == "mistakes" and known["value"] == 1:
        claim = claim.replace("mistakes", "mistake")
    if quantity == "exponent" and not known["value"]:
        claim = "mistakes to grow more slowly than any power of the number of rounds, N"
    claim = f"Theory expects {claim.removesuffix(',')}" + (
        f" ({known['formula']})." if details else "."
    )
    if known["measured"] is None:
        return claim
    least = 0 if quantity in forms.keys() - _SIGNED else -math.inf
    measured = show(known["measured"])
    measured += " in the second half" if quantity.startswith("late_") else ""
    measured += _between(known["interval"], show, least, 1 if show is percent else math.inf)
    if quantity in ("per_log", "exponent", "excess_exponent"):
        return f"{claim} The best fit is {measured}."
    if summary["trials"] > 1:
        return f"{claim} The trials averaged {measured}."
    advice = "; add --trials 100 to compare averages" if "average" in after else ""
    return f"{claim} This one run {'made' if quantity == 'mistakes' else 'had'} {measured}{advice}."


def _growth(fit: Fit, summary: Summary, what: str) -> str:
    law, exponent = fit["law"], fit["exponent"]
    silence = f"no {what} after round {summary['tail_from']:,}"
    fixed = {
        "flat": f"{silence}, and the theorem allows only finitely many",
        "paused": f"{silence}, but a slow growth such as log N can pause that long; add --trials",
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
        return f"too few mistakes to tell log N from other laws ({added}); add --trials"
    doubt = _between(fit["interval"], _amount, -math.inf)
    fitted = f"exponent {_amount(exponent)}{doubt}, fitted after round {fit['since']:,}"
    if law == "unclear":
        why = "that leaves the law open" if doubt else "with no interval, that names no law"
        return f"{fitted}; {why}; add --trials"
    slower = " or slower" if exponent < -0.1 else ""
    name = {
        "log": f"as log N{slower} in N rounds, about {_amount(fit['per_log'])}·ln N",
        "power": f"as {_power(exponent)} in N rounds",
    }.get(law, law)
    if what == "mistakes" and summary.get("excess_risk", 1) < summary["mistake_rate"] / 2:
        name += ", mostly from the noise"
    return f"{name}; {fitted}"


def blocks_of(summary: Summary, details: bool = False) -> list[Rows]:
    """The setting, the result and the theory. Without `details`, the rows that answer."""
    blocks = setting_rows(summary), result_rows(summary, details), theory_rows(summary, details)
    return [rows for rows in blocks if rows]


def as_text(summary: Summary, details: bool = False) -> str:
    description = summary["scenario"].get("description")
    blocks = [wrapped(summary["name"] + (f": {description}" if description else ""), 0)]
    blocks += map(as_lines, blocks_of(summary, details))
    return "\n\n".join(blocks if details else [*blocks, "  Add --details for more."])
