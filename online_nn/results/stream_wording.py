"""What a summary says of a recorded stream alone."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from online_nn.catalog.files import SHIPPED
from online_nn.core.text import aligned, counted, percent
from online_nn.results.shapes import Baseline, Class, Group, Moment, Summary
from online_nn.results.statistics import show_loss

Said = Iterator[tuple[str, str]]
BASELINES = {
    "last_label": "repeat the last label",
    "majority": "majority so far",
    "mean": "mean so far",
}
_COLUMNS = {"loss": "learner", "last_label": "last label"}
_MOST_NAMES, _MOST_CLASSES, _MOST_CHANGES, _SMALL_MATRIX = 8, 10, 5, 5
_STALE = 3
"""Old rows are pointed out where they err this many times as much as young ones."""


def _listed(items: Sequence[str]) -> str:
    more = f", … ({len(items):,} in all)" if items[_MOST_NAMES:] else ""
    return ", ".join(items[:_MOST_NAMES]) + more


def _table(rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(aligned(rows, right_from=1))


def _show(s: Summary) -> Callable[[float], str]:
    return lambda loss: show_loss(loss, "squared_error" in s)


def data_rows(s: Summary) -> Said:
    data = s["scenario"]["data"]
    file = Path(data["file"].removeprefix(SHIPPED)).name
    timing = "".join(f", {key} {data[key]}" for key in ("horizon", "delay") if data[key])
    timing += f", scaled on the first {data['warmup']:,} rows" if data["scale"] != "none" else ""
    yield "Data", f"{file}: {s['label']} from {_listed(s['features'])}{timing}"
    if read_as := s.get("read_as"):
        kinds = {"number": [name for name in s["features"] if name not in read_as]}
        for name, kind in read_as.items():
            values = s["categories"].get(name)
            shown = f"{name} ({counted(values, 'value')})" if values else name
            kinds.setdefault(kind, []).append(shown)
        yield "Read as", "\n".join(f"{k}: {_listed(names)}" for k, names in kinds.items() if names)
    if (filled := s.get("filled")) is not None:
        where = _listed([f"{name} ({count:,})" for name, count in filled.items()])
        gaps = f"{counted(sum(filled.values()), 'gap')} in the rows read"
        yield "Filled", gaps + (f": {where}" if filled else "")
    if s.get("skipped"):
        yield "Skipped", f"{s['skipped']:,} incomplete rows"


def diagnosis_rows(s: Summary) -> Said:
    for part in (_standing, _advice, _course, _neighbors, _classes):
        yield from part(s)


def _lead(scores: Baseline) -> int | None:
    """1 where the learner clearly beats this baseline, and -1 where it clearly loses."""
    ends = scores["lead"]["interval"] if "lead" in scores else None
    return (ends[0] > 0) - (ends[1] < 0) if ends else None


def _baseline(name: str, scores: Baseline) -> str:
    if "squared_error" in scores:
        text = f"{scores['squared_error']:.4g}"
    else:
        text = f"{counted(scores['mistakes'], 'mistake')}, {percent(scores['mistake_rate'])}"
    if (lead := _lead(scores)) is not None:
        outcome = {1: "loses to", 0: "no clear difference from", -1: "beats"}[lead]
        text += f" ({outcome} the learner)"
    return f"{BASELINES[name]}: {text}"


def _standing(s: Summary) -> Said:
    if curve := s.get("ask_curve"):
        rows = [["radius", "asked", "answered", "wrong", "of the answers"]]
        for one in curve:
            counts = (f"{count:,}" for count in (one["asked"], one["answered"], one["wrong"]))
            share = one["wrong"] / one["answered"] if one["answered"] else None
            rows.append([f"{one['radius']:g}", *counts, percent(share)])
        yield "By radius", _table(rows)
    if "baselines" in s:
        yield "Baselines", "\n".join(_baseline(*entry) for entry in s["baselines"].items())
    if at_once := s.get("at_once"):
        leads = [set(map(_lead, run.values())) for run in (at_once["baselines"], s["baselines"])]
        lost = "Late labels cost the learner its lead. " * (leads[0] == {1} != leads[1])
        lines = [
            f"{lost}Had each come before the next row, the same rounds would give",
            f"the learner: {_show(s)(at_once['loss'])}",
            *(_baseline(*entry) for entry in at_once["baselines"].items()),
        ]
        yield "Labels at once", "\n".join(lines)
    kappas = {
        "guessing by chance": s.get("kappa"),
        "the last label (temporal)": s.get("temporal_kappa"),
    }
    if known := [f"{v:.3f} against {name}" for name, v in kappas.items() if v is not None]:
        yield "Kappa", f"{', '.join(known)}; 1 is perfect, and 0 no better"


def _advice(s: Summary) -> Said:
    learner = s["scenario"].get("learner", {})
    if learner.get("kind") != "knn" or "asked" in s or "chosen" in s:
        return
    if stale := _stale(s):
        yield "Stale rows", f"{stale}. If the labels drift, a shorter memory helps."
    if stale or -1 in map(_lead, s.get("baselines", {}).values()):
        yield "Try", "--set learner.k=auto --set learner.window=auto, to choose both as it goes"


def _stale(s: Summary) -> str | None:
    """The age that best tells low loss from high, if the contrast is stark."""
    groups = s.get("by_age", [])
    splits = [
        (_pooled(groups[:i]), _pooled(groups[i:]), groups[i]["least"])
        for i in range(1, len(groups))
    ]
    stark = [
        (few * (old - young) ** 2 * many, young, old, age, many * old)
        for (few, young), (many, old), age in splits
        if old > _STALE * young and min(few, many) >= 100 and many * old > few * young
    ]
    if not stark or ("squared_error" not in s and max(stark)[2] < 0.05):
        return None
    _, young, old, age, part = max(stark)
    rounds, loss = _pooled(groups)
    return (
        f"The error is {_show(s)(young)} where the nearest row is under {age:,} rows old, and "
        f"{_show(s)(old)} where it is older, which is {percent(part / (rounds * loss))} of it all"
    )


def _pooled(groups: Sequence[Group]) -> tuple[int, float]:
    rounds = sum(group["rounds"] for group in groups)
    return rounds, sum(group["rounds"] * group["loss"] for group in groups) / rounds


def _moment(moment: Moment) -> str:
    return str(moment["time"]).replace("T", " ") if "time" in moment else f"row {moment['row']:,}"


def _course(s: Summary) -> Said:
    show = _show(s)
    if len(stretches := s.get("stretches", [])) > 1:
        rows = [["from", *(_COLUMNS.get(name, name) for name in stretches[0]["means"])]]
        for one in stretches:
            means = (
                percent(mean) if name == "asked" or mean is None else show(mean)
                for name, mean in one["means"].items()
            )
            rows.append([_moment(one), *means])
        yield "Error over time", _table(rows)
    if (changes := s.get("changes")) is not None:
        largest = sorted(changes, key=lambda one: -abs(one["after"] - one["before"]))
        lines = [
            f"near {_moment(one)}, from {show(one['before'])} to {show(one['after'])}"
            for one in sorted(largest[:_MOST_CHANGES], key=lambda one: one["row"])
        ]
        if len(changes) > _MOST_CHANGES:
            lines.insert(0, f"the error shifts {len(changes):,} times, and most")
        yield "Changes", "\n".join(lines) or "no clear shift in the error"


def _neighbors(s: Summary) -> Said:
    for title, heading, groups, form in (
        ("By age", "nearest row's age", s.get("by_age", []), "{:,}"),
        ("By distance", "its distance", s.get("by_distance", []), "{:.3g}"),
    ):
        if len(groups) > 1:
            ends = [form.format(group["least"]) for group in groups[1:]]
            spans = [f"under {ends[0]}", *map(" to ".join, pairwise(ends)), f"{ends[-1]} or more"]
            rows = [[heading, "rounds", "error"]]
            for span, group in zip(spans, groups, strict=True):
                rows.append([span, f"{group['rounds']:,}", _show(s)(group["loss"])])
            yield title, _table(rows)


def _classes(s: Summary) -> Said:
    classes = s.get("classes", [])
    if "confusion" in s and 1 < len(classes) <= _SMALL_MATRIX:
        names = [f"{label!s:.12}" for label in s["confusion"]["labels"]]
        rows = [["", *(f"said {name}" for name in names)]]
        for name, counts in zip(names, s["confusion"]["counts"], strict=True):
            rows.append([f"was {name}", *(f"{count:,}" for count in counts)])
        yield "Confusion", _table(rows)
    elif mixups := s.get("mixups"):
        lines = [
            f"{one['label']} taken for {one['prediction']}: {counted(one['rounds'], 'round')}"
            for one in mixups
        ]
        yield "Most confused", "\n".join(lines)
    if classes:
        lines = list(map(_class, classes[:_MOST_CLASSES]))
        if len(classes) > _MOST_CLASSES:
            lines.append(f"… and {len(classes) - _MOST_CLASSES:,} more")
        yield "Classes", "\n".join(lines)


def _class(entry: Class) -> str:
    return (
        f"{entry['label']}: {counted(entry['rounds'], 'round')}, "
        f"recall {percent(entry['recall'])}, precision {percent(entry['precision'])}"
    )
